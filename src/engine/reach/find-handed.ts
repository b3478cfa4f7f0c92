import type { KnownSession, Store } from "../../store/store.ts";

/**
 * The sessions that were handed to these, with their sub-agents, by their ids. Only what one held before `until` was handed
 * over. So a later session that takes a forgotten one's id adds nothing.
 */
export async function findHanded(store: Store, own: KnownSession[]) {
  const handed = new Map<string, { session: KnownSession; until: number }>();
  const isOwn = new Set(own.map(({ id }) => id));
  for (const { user, controls } of own)
    for (const { id, until } of controls?.handover?.from ?? [])
      for (const session of await store.readFamily([id])) {
        const isLater = until > (handed.get(session.id)?.until ?? 0);
        if (session.user === user && !isOwn.has(session.id) && isLater) handed.set(session.id, { session, until });
      }
  return handed;
}
