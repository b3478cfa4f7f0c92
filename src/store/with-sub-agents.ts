import type { Store } from "./store.ts";

/** The ids of these sessions, and of their sub-agents. */
export async function withSubAgents(store: Store, sessionIds: string[]): Promise<string[]> {
  return [...new Set([...sessionIds, ...(await store.subAgents(sessionIds))])];
}
