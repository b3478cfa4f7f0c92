import type { Store } from "../../store/store.ts";

const MOST_LISTED = 20;

export interface Forgotten {
  /** The ids of the sessions that were deleted. */
  sessions: string[];
  /** Other sessions whose clients sent some of the same texts, such as a fork. Those stay. The ones with most are listed. */
  stillHeldBy: { sessionId: string; texts: number }[];
  /** Sessions that began with a hand-over of one of them. They can no longer fetch its originals, but keep that text. */
  stillQuotedBy?: string[];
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
  const gone = new Set(sessions);
  const quoting = (await store.findHandedTo()).filter(
    ({ user, controls }) => mayName(user) && controls?.handover?.from.some(({ id }) => gone.has(id)),
  );
  return {
    sessions,
    stillHeldBy: named.map(({ sessionId, texts }) => ({ sessionId, texts })),
    ...(quoting.length > 0 && { stillQuotedBy: quoting.map(({ id }) => id) }),
  };
}
