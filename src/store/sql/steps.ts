import { usualId } from "../session-id.ts";
import type { Commit, SessionStep } from "../store.ts";
import { type Dialect, forbid, type Statement, sql } from "./database.ts";
import { setControls } from "./sessions.ts";
import { setStanding } from "./standings.ts";
import { SESSION_ID, THE_SESSION, toKey, toText, toUserKey } from "./tenant.ts";
import { writeTrail } from "./trails.ts";

// What a request changes about its session, beside adding to its text.

export function checkStep({ follows }: SessionStep, session: string): Statement[] {
  if (follows === undefined) return [];
  if (follows === null) return [forbid(`SELECT 1 FROM sessions WHERE ${THE_SESSION}`, { session })];
  const standing = `SELECT 1 FROM trails WHERE session = ${SESSION_ID} AND node = @follows`;
  return [forbid(`SELECT 1 WHERE NOT EXISTS (${standing})`, { session, follows })];
}

export function changeId(formerId: string, id: string): Statement[] {
  return [
    "UPDATE sessions SET key = @session, name = @name WHERE tenant = @tenant AND key = @former",
    "UPDATE bills SET session = @session WHERE tenant = @tenant AND session = @former",
    "UPDATE rounds SET session = @session WHERE tenant = @tenant AND session = @former",
  ].map((text) => sql(text, { former: toKey(formerId), session: toKey(id), name: toText(id) }));
}

export function writeStep(dialect: Dialect, commit: Commit): Statement[] {
  const { session: state, step, caller } = commit;
  const session = toKey(state.id);
  const { trail, controls, left = [], regained = [] } = step;
  const hashesThatAre = (wanted: string) => left.filter(({ standing }) => standing === wanted).map(({ hash }) => hash);
  const noteCaller = `UPDATE sessions SET credential = @credential WHERE ${THE_SESSION} AND credential IS DISTINCT FROM @credential`;
  return [
    ...(trail ? writeTrail(state, trail, step.sketchedFrom) : []),
    ...(controls ? [setControls(session, controls)] : []),
    ...setStanding(dialect, session, hashesThatAre("earlier"), "earlier"),
    ...setStanding(dialect, session, hashesThatAre("undone"), "undone"),
    ...setStanding(dialect, session, regained, undefined),
    sql(noteCaller, { session, credential: caller.credential }),
    ...linkFamily(commit, session),
  ];
}

/** Any program could name a parent, so two sessions are linked only if one caller could open both by their labels. */
function linkFamily({ session: { label, user }, step, caller, isOwner }: Commit, session: string): Statement[] {
  if (label === undefined) return [];
  const parent = caller.parent ?? "";
  const values = {
    session,
    credential: caller.credential,
    user: toUserKey(user),
    parentLabel: toKey(parent),
    parent: toKey(usualId({ user, label: parent })),
  };
  const disown = "UPDATE sessions SET parent = NULL WHERE tenant = @tenant AND parent = @session";
  const stored = `SELECT key FROM sessions above WHERE above.tenant = @tenant AND above.label = @parentLabel
    AND above.end_user = @user AND above.key <> @session ${isOwner ? "" : "AND above.credential = @credential"}
    ORDER BY above.id LIMIT 1`;
  const stillToCome = `SELECT CAST(@parent AS TEXT)
    WHERE NOT EXISTS (SELECT 1 FROM sessions above WHERE above.tenant = @tenant AND above.key = @parent)`;
  return [
    step.follows === null && `${disown} AND (credential IS DISTINCT FROM @credential OR end_user <> @user)`,
    step.detaches && disown,
    step.detaches && `UPDATE sessions SET parent = NULL WHERE ${THE_SESSION}`,
    step.detaches && `DELETE FROM run_sessions WHERE session = ${SESSION_ID}`,
    parent &&
      `UPDATE sessions SET parent = coalesce((${stored}), (${stillToCome})) WHERE ${THE_SESSION} AND parent IS NULL`,
  ].flatMap((text) => (text ? [sql(text, values)] : []));
}
