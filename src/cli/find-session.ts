import type { Session, Store } from "../store/store.ts";
import { LeantailError } from "../util/errors.ts";

/** The session with this id, or the only one whose id starts with it. */
export async function findSession(store: Store, given: string, none = "no session"): Promise<Session> {
  // Every id starts with the empty string, so an unset variable in a script could otherwise select a session.
  if (!given) throw new LeantailError("invalid_input", "the session's id is empty");
  const matches = (await store.sessions()).filter(({ id }) => id.startsWith(given));
  const session = matches.length === 1 ? matches[0] : matches.find(({ id }) => id === given);
  if (session) return session;
  const why = matches.length ? `${matches.length} sessions start with` : `${none} is named`;
  throw new LeantailError("not_found", `${why} ${given}; "leantail sessions" lists them`);
}
