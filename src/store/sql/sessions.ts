import type { Controls } from "../../policy/mode.ts";
import type { SessionState } from "../rows.ts";
import type { Session } from "../store.ts";
import { type Statement, sql } from "./database.ts";
import { SESSION_ID, type Tenant, THE_SESSION, toKey, toText } from "./tenant.ts";

export interface SessionRow {
  name: string;
  title: string;
  about: string;
  head: string;
  frame: string;
  compress: string | null;
  controls: string | null;
  revision: number;
  created_at: number;
  updated_at: number;
}

export const SELECT_SESSIONS =
  "SELECT name, title, about, head, frame, compress, controls, revision, created_at, updated_at FROM sessions";

export function toSessionState(row: SessionRow): SessionState {
  const { name, title, about, head, frame, controls, created_at, updated_at } = row;
  const named = { id: JSON.parse(name), title: JSON.parse(title), ...JSON.parse(about) };
  return {
    ...named,
    head,
    frame,
    createdAt: created_at,
    updatedAt: updated_at,
    ...(controls && { controls: JSON.parse(controls) }),
  };
}

/** Makes the session's row if it has none, and notes that it is in use. `onlyIfNewer` spares a row that has moved on. */
export function writeSession(state: SessionState, { onlyIfNewer = false } = {}): Statement[] {
  const { id, title, format, model, messages, head, frame, agent, folder } = state;
  const values = {
    session: toKey(id),
    name: toText(id),
    title: toText(title),
    about: toText({ format, model, messages, agent, folder }),
    head,
    frame,
    created: Math.round(state.createdAt),
    updated: Math.round(state.updatedAt),
    // Retention goes by the clock, whatever time a caller or a log gives.
    now: Date.now(),
  };
  return [
    // An insert that conflicts would use up an id in PostgreSQL, on every request.
    sql(
      `INSERT INTO sessions (tenant, key, name, title, about, head, frame, created_at, updated_at, used_at)
       SELECT @tenant, @session, @name, @title, @about, @head, @frame, CAST(@created AS BIGINT), CAST(@updated AS BIGINT), 0
       WHERE ${SESSION_ID} IS NULL`,
      values,
    ),
    sql(
      `UPDATE sessions SET title = CASE title WHEN '""' THEN @title ELSE title END, about = @about, head = @head,
         frame = @frame, updated_at = @updated
       WHERE ${THE_SESSION} ${onlyIfNewer ? "AND updated_at <= @updated" : ""}`,
      values,
    ),
    sql(`UPDATE sessions SET used_at = @now, renamed = 0, revision = revision + 1 WHERE ${THE_SESSION}`, values),
  ];
}

export const joinRun = (run: string, session: string): Statement =>
  sql(`INSERT INTO run_sessions (tenant, run, session) VALUES (@tenant, @run, ${SESSION_ID}) ON CONFLICT DO NOTHING`, {
    run,
    session,
  });

export async function listSessions(tenant: Tenant): Promise<Session[]> {
  const rows = await tenant.all(
    sql<SessionRow>(`${SELECT_SESSIONS} WHERE tenant = @tenant AND renamed = 0 ORDER BY updated_at DESC, id DESC`),
  );
  return rows.map((row) => ({
    ...toSessionState(row),
    revision: row.revision,
    compressPending: row.compress !== null,
  }));
}

/** A sub-agent's id is its parent's, a slash and more. The index has only the start of each id, as an id can be very long. */
export async function listSubAgents(tenant: Tenant, sessionIds: string[]): Promise<string[]> {
  const withoutClosingQuote = (text: string) => toText(text).slice(0, -1);
  const found = await tenant.read(
    sessionIds.map((id) =>
      sql<{ name: string }>(
        `SELECT name FROM sessions WHERE tenant = @tenant AND renamed = 0
           AND substr(name, 1, 200) BETWEEN substr(@from, 1, 200) AND substr(@to, 1, 200) AND name >= @from AND name < @to`,
        // "0" is the character after "/".
        { from: withoutClosingQuote(`${id}/`), to: withoutClosingQuote(`${id}0`) },
      ),
    ),
  );
  return found.flat().map(({ name }) => JSON.parse(name));
}

export async function sessionsOfRun(tenant: Tenant, run: string): Promise<string[]> {
  const rows = await tenant.all(
    sql<{ name: string }>(
      `SELECT name FROM run_sessions JOIN sessions ON id = session
       WHERE run_sessions.tenant = @tenant AND run = @run ORDER BY id`,
      { run: toKey(run) },
    ),
  );
  return rows.map(({ name }) => JSON.parse(name));
}

export const setCompress = (session: string, flag: { focus?: string } | undefined): Statement =>
  sql(`UPDATE sessions SET compress = @flag WHERE ${THE_SESSION}`, { session, flag: flag && toText(flag) });

/** `onlyIfUnset` spares the controls that the session has here. */
export const setControls = (session: string, controls: Controls, { onlyIfUnset = false } = {}): Statement =>
  sql(`UPDATE sessions SET controls = @controls WHERE ${THE_SESSION} ${onlyIfUnset ? "AND controls IS NULL" : ""}`, {
    session,
    controls: toText(controls),
  });
