import { isLoss, lessOrMore, money } from "../../base/figures.ts";
import { formatCount, plural } from "../../base/text.ts";
import { readsAlone } from "./describe-reads.ts";
import type { Saved, Stats } from "./stats.ts";

/**
 * The figures that every command and page shows, of live sessions or of replayed ones. A saving is against what the user
 * would have paid without leantail. A figure that is not known is unset, and a loss is negative.
 */
export type Savings = ReturnType<typeof computeSavings>;

export function computeSavings(stats: Stats) {
  const { calls, cuts, billed, directEstimate: direct, savedAgainstDirect: saved, untouchedEstimate: whole } = stats;
  const { unpriced, cacheHitRate, recalls, watched, played, bySession, unpricedInput: input } = stats;
  const hasBill = billed.replies > 0 && !readsAlone(stats);
  return {
    calls,
    cuts: cuts.length,
    tokens: { without: direct.promptTokens, sent: billed.promptTokens },
    dollars: billed.dollars ? { without: direct.dollars, sent: billed.dollars, saved: saved.dollars } : undefined,
    share: hasBill ? saved.share : undefined,
    /** How often the agent compacts without leantail. */
    agentCompactions: direct.compactions,
    /** Set where several sessions have a saving or a loss. */
    spread:
      bySession.shares.length > 1
        ? { sessions: bySession.shares.length, median: bySession.median, losing: bySession.losing }
        : undefined,
    /** The share saved against the whole history. Set where the agent would not have sent that. */
    againstWhole:
      hasBill && direct.compactions && whole.promptTokens > direct.promptTokens ? stats.savedEstimate.share : undefined,
    /** Set where every call went to a self-hosted server. It stands in place of the dollars and the share. */
    reads: readsAlone(stats),
    /** The models that the dollars leave out. */
    unpriced,
    /** The share saved on the input of those, where other models have a price. */
    unpricedShare: billed.dollars && input.direct ? 1 - input.billed / input.direct : undefined,
    /** The models whose price is that of an earlier version. */
    estimatedPrices: stats.estimatedPrices,
    cacheHitRate: billed.replies ? cacheHitRate : undefined,
    /** For live sessions. */
    recalls: played ? undefined : recalls,
    /** For played sessions, whose bills leave out the output. */
    facts: played && { needed: played.factsNeeded, inView: played.factsInView },
    outputDollars: played?.outputDollars,
    /** Set where calls went out under watch mode: what leantail would have done to those. */
    watched: watched.calls ? { ...watched.wouldSave, calls: watched.calls, cuts: watched.cuts.length } : undefined,
  };
}

/** For example `saving: $1.20, 41% less`, or `loss: $0.55, 4% more`. */
export function describeSaving({ dollars, share }: Pick<Saved, "dollars" | "share">): string {
  const amount = Math.abs(dollars) >= 0.005 ? `${money(Math.abs(dollars))}, ` : "";
  return `${isLoss(share) ? "loss" : "saving"}: ${amount}${lessOrMore(share)}`;
}

/** What stands beside a total, so that it does not mislead: a sentence for each thing. */
export function describeBesideTotal({ spread, dollars, outputDollars, againstWhole }: Savings): string[] {
  const [without, sent] = [dollars?.without, dollars?.sent].map((input = 0) => input + (outputDollars ?? 0)) as [
    number,
    number,
  ];
  return [
    spread &&
      `The median session cost ${lessOrMore(spread.median)}, and ${spread.losing ? formatCount(spread.losing) : "none"} of the ${plural(spread.sessions, "session")} cost more.`,
    outputDollars &&
      `With the model's output, which no cut changes, the bill is ${money(sent)} in place of ${money(without)}: ${lessOrMore(1 - sent / without)}.`,
    againstWhole !== undefined &&
      `Against the whole history on every call, which the agent would not have sent: ${lessOrMore(againstWhole)}.`,
  ].filter((sentence) => typeof sentence === "string");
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
