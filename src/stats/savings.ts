import type { Stats } from "./tally.ts";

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
  /** The models whose price is that of an earlier version. */
  estimatedPrices: string[];
  /** These two are for live sessions. */
  cacheHitRate?: number;
  recalls?: number;
  /** Set where calls went out under watch mode: what leantail would have done to those. */
  watched?: { calls: number; cuts: number; share: number; dollars: number };
  /** These two are for replays. The first is the share saved of what the agent sent, with its own compactions. */
  againstRecorded?: number;
  facts?: { needed: number; inView: number };
}

export function computeSavings(stats: Stats): Savings {
  const { calls, cuts, billed, untouchedEstimate: untouched, savedEstimate, unpriced, cacheHitRate, recalls } = stats;
  const { watched } = stats;
  return {
    calls,
    cuts: cuts.length,
    tokens: { untouched: untouched.promptTokens, sent: billed.promptTokens },
    dollars: billed.dollars ? { untouched: untouched.dollars, sent: billed.dollars } : undefined,
    share: billed.replies ? savedEstimate.share : undefined,
    unpriced,
    estimatedPrices: stats.estimatedPrices,
    cacheHitRate: billed.replies ? cacheHitRate : undefined,
    recalls,
    watched: watched.calls ? { ...watched.wouldSave, calls: watched.calls, cuts: watched.cuts.length } : undefined,
  };
}

/** What the reader must know about the dollars, a sentence for each thing. */
export function describePrices({ unpriced, estimatedPrices }: Pick<Savings, "unpriced" | "estimatedPrices">): string[] {
  const missing = unpriced.map((model) => model || "calls that name no model").join(", ");
  return [
    missing &&
      `The dollars leave out ${missing}, for which no price is known. Set models.NAME.input_price and output_price.`,
    estimatedPrices.length ? `The price of ${estimatedPrices.join(", ")} is an estimate, from an earlier version.` : "",
  ].filter(Boolean);
}
