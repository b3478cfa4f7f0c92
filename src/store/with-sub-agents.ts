import type { Store } from "./store.ts";

/** The ids of these sessions, and of their sub-agents. */
export async function withSubAgents(store: Store, sessionIds: string[]): Promise<string[]> {
  const all = (await store.sessions()).map(({ id }) => id);
  return [...new Set([...sessionIds, ...all.filter((id) => sessionIds.some((own) => id.startsWith(`${own}/`)))])];
}
