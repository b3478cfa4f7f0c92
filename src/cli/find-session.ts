import { notFound, refuse } from "../base/errors.ts";
import type { Session, Store } from "../store/store.ts";

/** The id of the session that was used last, if `given` is "latest" and no session has that id. A sub-agent's does not count. */
export function resolveLatest(sessions: Session[], given: string): string {
  if (given !== "latest" || sessions.some(({ id }) => id === given)) return given;
  return sessions.find(({ parent }) => parent === undefined)?.id ?? given;
}

/** The session with this id, the only one whose id starts with it, or the latest. */
export async function findSession(store: Store, given: string, none = "no session"): Promise<Session> {
  // Every id starts with the empty string, so an unset variable in a script could otherwise select a session.
  if (!given) throw refuse("the session's id is empty");
  const sessions = await store.sessions();
  const wanted = resolveLatest(sessions, given);
  const matches = sessions.filter(({ id }) => id.startsWith(wanted));
  const session = matches.length === 1 ? matches[0] : matches.find(({ id }) => id === wanted);
  if (session) return session;
  const why = matches.length ? `${matches.length} sessions start with` : `${none} is named`;
  throw notFound(`${why} ${given}; "leantail sessions" lists them`);
}
