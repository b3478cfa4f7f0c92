import type { Controls } from "../../core/policy/mode.ts";
import type { SessionState } from "../rows.ts";
import type { Session } from "../store.ts";
import { forbid, type Statement, sql } from "./database.ts";
import { SESSION_ID, type Tenant, THE_SESSION, toKey, toText, toUserKey } from "./tenant.ts";

export interface SessionRow {
  name: string;
  title: string;
  about: string;
  head: string;
  frame: string;
  compress: string | null;
  controls: string | null;
  label: string | null;
  parent: string | null;
  revision: number;
  created_at: number;
  updated_at: number;
}

export const SELECT_SESSIONS = `SELECT name, title, about, head, frame, compress, controls, label, revision, created_at, updated_at,
  (SELECT name FROM sessions above WHERE above.tenant = sessions.tenant AND above.key = sessions.parent) AS parent
  FROM sessions`;

export function toSessionState(row: SessionRow): SessionState {
  const { name, title, about, head, frame, controls, label, parent, created_at, updated_at } = row;
  const named = { id: JSON.parse(name), title: JSON.parse(title), ...JSON.parse(about) };
  return {
    ...named,
    head,
    frame,
    createdAt: created_at,
    updatedAt: updated_at,
    ...(label && { label: named.label ?? named.id }),
    ...(parent && { parent: JSON.parse(parent) }),
    ...(controls && { controls: JSON.parse(controls) }),
  };
}

/** Makes the session's row if it has none, and notes that it is in use. `onlyIfNewer` spares a row that has moved on. */
export function writeSession(state: SessionState, { onlyIfNewer = false } = {}): Statement[] {
  const {
    id,
    title,
    format,
    model,
    messages,
    head,
    frame,
    agent,
    folder,
    label,
    user,
    parent,
    compared,
    answerTokens,
  } = state;
  const values = {
    session: toKey(id),
    name: toText(id),
    title: toText(title),
    about: toText({
      format,
      model,
      messages,
      agent,
      folder,
      user,
      compared,
      answerTokens,
      label: label === id ? undefined : label,
    }),
    label: label && toKey(label),
    user: toUserKey(user),
    parent: parent && toKey(parent),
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
      `INSERT INTO sessions (tenant, key, name, title, about, head, frame, label, end_user, parent, created_at, updated_at, used_at)
       SELECT @tenant, @session, @name, @title, @about, @head, @frame, @label, @user, @parent,
         CAST(@created AS BIGINT), CAST(@updated AS BIGINT), 0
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

export async function listSessions(tenant: Tenant, of?: { user: string }): Promise<Session[]> {
  const ofUser = of ? "AND end_user = @user AND end_user <> ''" : "";
  const rows = await tenant.all(
    sql<SessionRow>(
      `${SELECT_SESSIONS} WHERE tenant = @tenant ${ofUser} AND renamed = 0 ORDER BY updated_at DESC, id DESC`,
      { user: toUserKey(of?.user) },
    ),
  );
  return rows.map((row) => ({
    ...toSessionState(row),
    revision: row.revision,
    compressPending: row.compress !== null,
  }));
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

export const flagCompress = async (tenant: Tenant, { sessionId, focus }: { sessionId: string; focus?: string }) =>
  void (await tenant.write([setCompress(toKey(sessionId), { focus })], [toKey(sessionId)]));

/** `onlyIfUnset` spares the controls that the session has here. */
export const setControls = (session: string, controls: Controls, { onlyIfUnset = false } = {}): Statement =>
  sql(`UPDATE sessions SET controls = @controls WHERE ${THE_SESSION} ${onlyIfUnset ? "AND controls IS NULL" : ""}`, {
    session,
    controls: toText(controls),
  });

/** Of two changes that start from the same controls, one is refused, so that neither is lost. */
export function swapControls(
  tenant: Tenant,
  sessionId: string,
  { from, to }: { from?: Controls; to: Controls },
): Promise<boolean> {
  const session = toKey(sessionId);
  const unchanged = `SELECT 1 FROM sessions WHERE ${THE_SESSION} AND controls IS NOT DISTINCT FROM @from`;
  const check = forbid(`SELECT 1 WHERE NOT EXISTS (${unchanged})`, { session, from: from && toText(from) });
  return tenant.write([check, setControls(session, to)], [session]);
}
