import { lessOrMore } from "../../base/figures.ts";
import { savedAgainst } from "./add-stats.ts";
import type { Stats } from "./stats.ts";

interface Pair {
  /** An estimate. */
  untouched: number;
  sent: number;
}

/** The headline figures of live sessions or of replayed ones. A figure that is not known is unset, and a loss is negative. */
export interface Savings {
  calls: number;
  cuts: number;
  tokens: Pair;
  dollars?: Pair;
  /** The share of the untouched bill that was saved. */
  share?: number;
  /** The models that the dollars leave out. */
  unpriced: string[];
  /** The share saved on the input of those, where other models have a price. */
  unpricedShare?: number;
  /** The models whose price is that of an earlier version. */
  estimatedPrices: string[];
  cacheHitRate?: number;
  /** For live sessions. */
  recalls?: number;
  /** Set where calls went out under watch mode: what leantail would have done to those. */
  watched?: { calls: number; cuts: number; share: number; dollars: number };
  /** The share saved against the agent with its own compactions: as a log shows them, or else by estimate. */
  againstAgent?: number;
  /** For played sessions. */
  facts?: { needed: number; inView: number };
}

export function computeSavings(stats: Stats): Savings {
  const { calls, cuts, billed, untouchedEstimate: untouched, savedEstimate, unpriced, cacheHitRate, recalls } = stats;
  const { watched, played, unpricedInput: input } = stats;
  const againstRecorded = played?.recorded.promptTokens ? savedAgainst(played.recorded, played.billed) : undefined;
  return {
    calls,
    cuts: cuts.length,
    tokens: { untouched: untouched.promptTokens, sent: billed.promptTokens },
    dollars: billed.dollars ? { untouched: untouched.dollars, sent: billed.dollars } : undefined,
    share: billed.replies ? savedEstimate.share : undefined,
    unpriced,
    unpricedShare: billed.dollars && input.untouched ? 1 - input.billed / input.untouched : undefined,
    estimatedPrices: stats.estimatedPrices,
    cacheHitRate: billed.replies ? cacheHitRate : undefined,
    recalls: played ? undefined : recalls,
    againstAgent: (stats.directEstimate.compactions ? stats.savedAgainstDirect : againstRecorded)?.share,
    facts: played && { needed: played.factsNeeded, inView: played.factsInView },
    watched: watched.calls ? { ...watched.wouldSave, calls: watched.calls, cuts: watched.cuts.length } : undefined,
  };
}

/** What the reader must know about the dollars, a sentence for each thing. */
export function describePrices({ unpriced, unpricedShare, estimatedPrices }: Savings): string[] {
  const missing = unpriced.map((model) => model || "calls that name no model").join(", ");
  const leftOut =
    unpricedShare === undefined
      ? `The dollars leave out ${missing}, for which no price is known.`
      : `The dollars and their percentages leave out ${missing}, for which no price is known. That input cost ${lessOrMore(unpricedShare)}, in uncached tokens.`;
  return [
    missing && `${leftOut} Set models.NAME.input_price and output_price.`,
    estimatedPrices.length ? `The price of ${estimatedPrices.join(", ")} is an estimate, from an earlier version.` : "",
  ].filter(Boolean);
}
