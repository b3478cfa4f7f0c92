import type { SessionState, Trail } from "../rows.ts";
import { type Statement, sql } from "./database.ts";
import { SESSION_ID, THE_SESSION, toKey, toText, toUserKey } from "./tenant.ts";

// A trail's sketches are stored in pieces, so that a request which only adds messages writes only theirs.

/** Unlabelled sessions are looked up among those of one user and one system prompt. */
export const toScope = (user: string | undefined, system: string): string => toKey(`${toUserKey(user)} ${system}`);

/** The sketches are those from `start` on. It is written only while the session stands at `state`, so an older export does not set it back. */
export function writeTrail(state: SessionState, { sketches, ...ending }: Trail, start = 0): Statement[] {
  const standing = `FROM sessions WHERE ${THE_SESSION} AND head = @head`;
  const { tip, node, length } = ending;
  const [scope, own] = state.label === undefined ? [toScope(state.user, ending.system), ending.own] : [];
  const row = { scope, tip, node, length, own, kin: toText(ending.kin), ending: toText(ending) };
  const values = { ...row, session: toKey(state.id), head: state.head, start, sketches };
  return [
    `INSERT INTO trails (session, tenant, scope, tip, node, length, own, kin, ending)
     SELECT id, @tenant, @scope, @tip, @node, CAST(@length AS BIGINT), @own, @kin, @ending ${standing}
     ON CONFLICT (session) DO UPDATE SET scope = excluded.scope, tip = excluded.tip, node = excluded.node,
       length = excluded.length, own = excluded.own, ending = excluded.ending`,
    !start && `DELETE FROM sketches WHERE session = (SELECT id ${standing})`,
    sketches && `INSERT INTO sketches (session, start, body) SELECT id, CAST(@start AS BIGINT), @sketches ${standing}`,
  ].flatMap((text) => (text ? [sql(text, values)] : []));
}

export const selectSketches = (session: string): Statement<{ body: string }> =>
  sql(`SELECT body FROM sketches WHERE session = ${SESSION_ID} ORDER BY start`, { session });

export const joinSketches = (rows: { body: string }[]): string => rows.map(({ body }) => body).join(" ");
