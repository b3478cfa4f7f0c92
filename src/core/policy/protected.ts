import { isRequest } from "../transcript/speaker.ts";
import type { RequestState } from "./request-state.ts";

/**
 * The index of the first message that is protected from this kind of edit. All later ones are too.
 * Compaction protects whatever eviction does, and the `compression` settings can add to that.
 */
export function firstProtected(
  { transcript: { messages, turnStarts }, config }: RequestState,
  from: "eviction" | "early compaction" | "compaction",
): number {
  const fromEviction = Math.min(messages.length - config.eviction.protect_last_n, turnStarts.at(-1) ?? 0);
  if (from === "eviction") return fromEviction;

  const { protect_last_n = 0, min_tail_user_messages } = config.compression;
  const byCount = Math.min(fromEviction, messages.length - protect_last_n);
  // An agent may work for hundreds of turns on one user message, so this floor is not allowed to hold off early compaction.
  if (!min_tail_user_messages || from === "early compaction") return byCount;
  const spoken = messages.filter(isRequest);
  return Math.min(byCount, spoken.at(-min_tail_user_messages)?.index ?? 0);
}
