import { idleSince } from "./cache-habits.ts";
import { tokensInFront } from "./front.ts";
import { tokensInOpening } from "./layout.ts";
import type { RequestState } from "./request-state.ts";

/** Whether a cache can serve the opening of the last view to one that differs further on. */
export function isFrontCached({ model, record, ancestor }: RequestState): boolean {
  const before = ancestor?.record;
  if (before?.model !== record.model || before.preamble !== record.preamble) return false;
  const isMarked = Boolean(record.habits?.depth);
  if (model.cacheRead >= model.cacheWrite || (model.needsCacheMarks && !isMarked)) return false;
  const lifetime = Math.max(model.cacheTtlMs, (isMarked && model.longCache?.ttlMs) || 0);
  return idleSince(before, record.at) <= lifetime;
}

/** How many tokens of the summary a cut would not write again: its front, or all of it where the cut only evicts. */
export function tokensStillCached(state: RequestState, kind: "evict" | "compact"): number {
  const { compaction } = state.layout;
  if (!compaction || !isFrontCached(state)) return 0;
  return kind === "compact" ? tokensInFront(compaction) : tokensInOpening({ compaction });
}
