import { lessOrMore } from "../../base/figures.ts";
import { savedAgainst } from "./add-stats.ts";
import { readsAlone } from "./describe-reads.ts";
import type { Stats } from "./stats.ts";

/** The headline figures of live sessions or of replayed ones. A figure that is not known is unset, and a loss is negative. */
export type Savings = ReturnType<typeof computeSavings>;

export function computeSavings(stats: Stats) {
  const { calls, cuts, billed, untouchedEstimate: untouched, savedEstimate, unpriced, cacheHitRate, recalls } = stats;
  const { watched, played, unpricedInput: input } = stats;
  const againstRecorded = played?.recorded.promptTokens ? savedAgainst(played.recorded, played.billed) : undefined;
  return {
    calls,
    cuts: cuts.length,
    /** The untouched figure of each pair is an estimate. */
    tokens: { untouched: untouched.promptTokens, sent: billed.promptTokens },
    dollars: billed.dollars ? { untouched: untouched.dollars, sent: billed.dollars } : undefined,
    /** The share of the untouched bill that was saved. */
    share: billed.replies && !readsAlone(stats) ? savedEstimate.share : undefined,
    /** Set where every call went to a self-hosted server. It stands in place of the dollars and the share. */
    reads: readsAlone(stats),
    /** The models that the dollars leave out. */
    unpriced,
    /** The share saved on the input of those, where other models have a price. */
    unpricedShare: billed.dollars && input.untouched ? 1 - input.billed / input.untouched : undefined,
    /** The models whose price is that of an earlier version. */
    estimatedPrices: stats.estimatedPrices,
    cacheHitRate: billed.replies ? cacheHitRate : undefined,
    /** For live sessions. */
    recalls: played ? undefined : recalls,
    /** The share saved against the agent with its own compactions: as a log shows them, or else by estimate. */
    againstAgent: (stats.directEstimate.compactions ? stats.savedAgainstDirect : againstRecorded)?.share,
    /** For played sessions. */
    facts: played && { needed: played.factsNeeded, inView: played.factsInView },
    /** Set where calls went out under watch mode: what leantail would have done to those. */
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
