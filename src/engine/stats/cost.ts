import { modelProfile } from "../../base/config/models.ts";
import { findPrices } from "../../base/config/prices.ts";
import type { Config } from "../../base/config/schema.ts";
import { clamp } from "../../base/lists.ts";
import { type Layers, sumLayers, type ViewFigures } from "../../core/policy/view-figures.ts";
import type { Usage } from "../../formats/codec.ts";

export interface Cost extends Omit<Usage, "longWriteTokens" | "tier"> {
  /** What the prompts cost, net of cache reads and writes, in uncached input tokens. */
  inputUnits: number;
  /** Input and output at list prices. A model with no known price adds nothing. */
  dollars: number;
}

const NO_USAGE: Usage = { promptTokens: 0, cacheReadTokens: 0, cacheWriteTokens: 0, outputTokens: 0 };

/** A provider's framing of one turn, which eviction does not shrink. Recorded Claude Code sessions show about this. */
const FRAMING_TOKENS = 100;

/** Framing is more of a view than of the whole history, so it is counted before one is scaled to the other. */
export const withFraming = (layers: Layers, turns = 0): number => sumLayers(layers) + turns * FRAMING_TOKENS;

export function priceUsage(
  usage: Usage,
  { model, cacheWrite }: Pick<ViewFigures, "model" | "cacheWrite">,
  config: Config,
): Cost {
  const { promptTokens, cacheReadTokens, cacheWriteTokens, outputTokens } = usage;
  const profile = modelProfile(model, config);
  const uncached = promptTokens - cacheReadTokens - cacheWriteTokens;
  const { longWriteTokens: long } = usage;
  const writes =
    long === undefined
      ? cacheWriteTokens * (cacheWrite ?? profile.cacheWrite)
      : long * (profile.longCache?.write ?? cacheWrite ?? profile.cacheWrite) +
        (cacheWriteTokens - long) * profile.cacheWrite;
  const inputUnits = uncached + cacheReadTokens * profile.cacheRead + writes;
  const prices = findPrices(model, config, promptTokens, usage.tier);
  const dollars = prices ? inputUnits * prices.input + outputTokens * prices.output : 0;
  return { promptTokens, cacheReadTokens, cacheWriteTokens, outputTokens, inputUnits, dollars };
}

/** Where a provider does not say how much it wrote for the longer lifetime, that is the part so marked which it did not read. */
export function withLongWrites(usage: Usage, { longTokens }: ViewFigures): Usage {
  if (!longTokens || usage.longWriteTokens !== undefined) return usage;
  return { ...usage, longWriteTokens: clamp(longTokens - usage.cacheReadTokens, 0, usage.cacheWriteTokens) };
}

/**
 * What the provider would have reported for the whole history. It starts from what it did report, so a call that leantail
 * left alone shows neither a saving nor a loss. `caches` says that this session has used a prompt cache at all.
 */
export function untouchedUsage(reported: Usage, entry: ViewFigures, caches: boolean): Usage {
  // Without leantail the model would not have had to ask.
  if (entry.recallRound) return NO_USAGE;
  const { promptTokens: prompt, cacheReadTokens: read, cacheWriteTokens: written, outputTokens } = reported;
  const scale = prompt / Math.max(1, sumLayers(entry.sent));
  const framedScale = prompt / Math.max(1, withFraming(entry.sent, entry.turns?.sent));
  const framedWhole = withFraming(entry.whole, entry.turns?.whole) * framedScale;
  const whole = Math.round(Math.max(0, framedWhole - (entry.recallTokens ?? 0) * scale));
  const hadExpired = entry.keptWarm || entry.outlived;
  if (entry.directCache) {
    const fixed = entry.directCache === "fixed" ? Math.min(whole, Math.round((entry.whole.fixed ?? 0) * scale)) : 0;
    const cacheReadTokens = hadExpired || !read ? 0 : fixed;
    return { promptTokens: whole, cacheReadTokens, cacheWriteTokens: fixed - cacheReadTokens, outputTokens };
  }
  const added = entry.added * scale;
  // In doubt the whole history counts as cached, which understates the saving.
  const hit = read > (prompt - added) / 2 || Boolean(entry.afterCut && entry.warm && caches);
  // A new reminder misses the cache, and the whole history has none.
  const missed = prompt - read - (entry.reminded ?? 0) * scale;
  const cached = entry.afterCut ? Math.max(read, whole - added) : whole - missed;
  // With no pings and no longer lifetime, the cache would have expired.
  // A result that the client has shortened may not be in the view at all, so the real call does not show that miss.
  const intact =
    entry.intact !== undefined && caches ? (whole * entry.intact) / Math.max(1, sumLayers(entry.whole)) : undefined;
  const cacheReadTokens = hadExpired ? 0 : Math.round(clamp(intact ?? (hit ? cached : read), 0, whole));
  const cacheWriteTokens = Math.round(((whole - cacheReadTokens) * written) / Math.max(1, prompt - read));
  // A client may have asked for the longer lifetime itself, for a part of its prompt.
  const long = !entry.longTokens && !entry.cacheWrite && reported.longWriteTokens;
  const own = long && { longWriteTokens: Math.min(long, cacheWriteTokens) };
  return { promptTokens: whole, cacheReadTokens, cacheWriteTokens, ...own, outputTokens };
}
