import type { Store } from "../../store/store.ts";

const MOST_LISTED = 20;

export interface Forgotten {
  /** The ids of the sessions that were deleted. */
  sessions: string[];
  /** Other sessions whose clients sent some of the same texts, such as a fork. Those stay. The ones with most are listed. */
  stillHeldBy: { sessionId: string; texts: number }[];
}

/** Deletes these sessions with their sub-agents. `user` takes what that end user's requests left outside any session too. */
export async function forget(
  store: Store,
  { sessionIds, user, mayName = () => true }: { sessionIds: string[]; user?: string; mayName?(user?: string): boolean },
): Promise<Forgotten> {
  const sessions = await store.withSubAgents(sessionIds);
  const sharers = await store.findSharers(sessions);
  await store.forget(sessions, { user });
  const named = sharers.filter((sharer) => mayName(sharer.user)).slice(0, MOST_LISTED);
  return { sessions, stillHeldBy: named.map(({ sessionId, texts }) => ({ sessionId, texts })) };
}
