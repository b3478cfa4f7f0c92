import { notFound, refuse } from "../../base/errors.ts";
import { oneLine } from "../../base/text.ts";
import type { Store } from "../../store/store.ts";
import { findNamed } from "../reach/reach.ts";
import { checkString } from "../recall/check.ts";

/** An unset variable must not open the sessions that have no user. */
export function checkUser(user: unknown): string {
  if (typeof user !== "string" || !user) throw refuse("user must be a string that is not empty");
  return user;
}

/** Turns the names that an app uses into the store's ids. With no user, the app may also name any user's session by its id. */
export function userSessions(store: Store, user: string | undefined) {
  async function findAll(name: string): Promise<string[]> {
    checkString("sessionId", name);
    const own = await findNamed(store, { user, name });
    const found = own.length || user !== undefined ? own : await store.findNamed({ name });
    return found.map(({ id }) => id);
  }
  async function requireAll(name: string): Promise<[string, ...string[]]> {
    const [first, ...rest] = await findAll(name);
    if (first === undefined) throw notFound(`no session is named ${oneLine(name, 100)}`);
    return [first, ...rest];
  }
  return {
    requireAll,
    require: async (name: string) => (await requireAll(name))[0],
    /** The ids behind these names, or else those of all the user's sessions. Undefined stands for the whole tenant. */
    async select(names: string | string[] | undefined): Promise<string[] | undefined> {
      if (names != null) return (await Promise.all([names].flat().map(findAll))).flatMap((ids) => ids.slice(0, 1));
      return user === undefined ? undefined : (await store.sessions({ user })).map(({ id }) => id);
    },
    /** In an end user's calls, a session goes by its label. */
    async rename<Item extends { sessionId: string }>(items: Item[]): Promise<Item[]> {
      if (user === undefined || !items.length) return items;
      const sessions = await store.readFamily([...new Set(items.map(({ sessionId }) => sessionId))]);
      const labels = new Map(sessions.map(({ id, label }) => [id, label]));
      return items.map((item) => ({ ...item, sessionId: labels.get(item.sessionId) ?? item.sessionId }));
    },
  };
}
