import { clamp } from "../../base/lists.ts";
import type { Observed } from "./record.ts";
import { CLEAR_GROWTH, watchCounts } from "./silent-window.ts";

// On a short prompt the provider's fixed overhead would swamp the ratio, so it counts for less.
const TRUSTED_TOKENS = 2000;
const BOUNDS = { least: 0.4, most: 3 };
/** No provider leaves a prompt of this size uncached for being too short. */
const CACHEABLE_TOKENS = 5000;
/** A count under this is no prompt that a window has cut short. */
const SMALLEST_WINDOW = 500;
/** A second round inside one reply nearly doubles the count. New text of another kind cannot, unless there is much of it. */
const SUMMED = { jump: 1.8, growth: 1.5 };

type Count = NonNullable<Observed["count"]>;

export function calibrate({ estimated, reported }: Count): number {
  return clamp(1 + (reported - estimated) / Math.max(estimated, TRUSTED_TOKENS), BOUNDS.least, BOUNDS.most);
}

function findDoubt(count: Count, last: Count | undefined) {
  if (!last || count.reported < SMALLEST_WINDOW) return undefined;
  if (count.estimated >= last.estimated + CLEAR_GROWTH && count.reported <= last.reported) return "truncated";
  const growth = count.estimated / last.estimated;
  const isComparable = last.estimated >= TRUSTED_TOKENS && growth >= 1 && growth <= SUMMED.growth;
  return isComparable && count.reported >= last.reported * growth * SUMMED.jump ? "summed" : undefined;
}

/**
 * What one reply's usage teaches. A count that is not the size of the prompt calibrates nothing: the sum of a server's
 * own tool rounds, or what is left after it has silently dropped the prompt's start.
 */
export function learnFromUsage(options: {
  usage: { promptTokens: number; cacheReadTokens: number; cacheWriteTokens: number };
  /** The view's size before calibration, and the calibration that it was sent with. */
  estimated: number;
  calibration: number;
  before?: Observed;
  /** The usage itself says that it is a sum. */
  isSum?: boolean;
}): { calibration: number; observed: Observed; isTruncated: boolean } {
  const { usage, estimated, calibration, before, isSum } = options;
  const count = { estimated: Math.round(estimated), reported: usage.promptTokens };
  const doubt = isSum ? "summed" : findDoubt(count, before?.count);
  const showsCache = usage.cacheReadTokens + usage.cacheWriteTokens > 0;
  // One miss may be a cold cache. It takes a second large prompt to show that there is none.
  const shouldHit = Math.min(usage.promptTokens, before?.count?.reported ?? 0) >= CACHEABLE_TOKENS;
  const cached = showsCache || before?.cached || (shouldHit ? false : before?.cached);
  const stall = doubt === "summed" ? { recent: before?.recent } : watchCounts(before?.recent, count);
  if (!doubt)
    return {
      calibration: calibrate({ ...count, estimated }),
      observed: { count, cached, ...stall },
      isTruncated: false,
    };
  const isTruncated = doubt === "truncated";
  // A calibration at its floor came from a prompt that was truncated too.
  const kept = isTruncated && calibration <= BOUNDS.least ? 1 : calibration;
  return { calibration: kept, observed: { count: before?.count, cached, ...stall }, isTruncated };
}
