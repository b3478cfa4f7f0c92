import { isLoss } from "../../base/figures.ts";
import { groupBy, largest, median, sum } from "../../base/lists.ts";
import type { Cost } from "./cost.ts";
import type { Amount, Removed, Saved, Stats } from "./stats.ts";

// An HTML report adds up sessions in the browser, so this file imports nothing of Node's.

export type Counted = Omit<Stats, "cacheHitRate" | "savedEstimate" | "savedAgainstDirect" | "bySession" | "watched"> & {
  watched: Omit<Stats["watched"], "wouldSave">;
};

/** The total of each of these fields. */
const addFields = <Key extends string>(items: Record<NoInfer<Key>, number>[], ...keys: Key[]) =>
  Object.fromEntries(keys.map((key) => [key, sum(items, (item) => item[key])])) as Record<Key, number>;

const CAUSES = ["tools", "recallRounds", "reminders", "cuts", "pauses", "changes", "shortPauses", "fixed"] as const;
type Cause = (typeof CAUSES)[number];
const COST = ["promptTokens", "cacheReadTokens", "cacheWriteTokens", "outputTokens", "inputUnits", "dollars"] as const;

export const addCosts = (costs: Cost[]): Cost => addFields(costs, ...COST);

export function addByName(pairs: [string, number][]): Record<string, number> {
  const totals = Array.from(
    groupBy(pairs, ([name]) => name),
    ([name, group]): [string, number] => [name, sum(group, ([, tokens]) => tokens)],
  );
  return Object.fromEntries(totals.filter(([, tokens]) => tokens).sort(([, a], [, b]) => b - a));
}

export const addAmounts = (amounts: Amount[]): Amount => addFields(amounts, "inputUnits", "dollars", "calls");

const addRemoved = (all: Removed[]): Removed => ({
  ...addFields(all, "tokens"),
  byClass: addByName(all.flatMap((one) => Object.entries(one.byClass))),
  byTool: addByName(all.flatMap((one) => Object.entries(one.byTool))),
});

/** An amount for each cause. */
export const byCause = (amountOf: (cause: Cause) => Amount) =>
  Object.fromEntries(CAUSES.map((cause) => [cause, amountOf(cause)])) as Record<Cause, Amount>;

/** The share always belongs to the dollars beside it. Only where there are none is it measured in input units. */
export function savedAgainst(other: Cost, ours: Cost): Saved {
  const measure = other.dollars ? "dollars" : "inputUnits";
  return {
    tokens: other.promptTokens - ours.promptTokens,
    dollars: other.dollars - ours.dollars,
    share: other[measure] ? 1 - ours[measure] / other[measure] : 0,
  };
}

/** `shares` has the saving of each session that is counted. */
export function withRatios(counted: Counted, shares: number[]): Stats {
  const { billed, untouchedEstimate, directEstimate, watched } = counted;
  return {
    ...counted,
    cacheHitRate: billed.cacheReadTokens / billed.promptTokens || 0,
    savedEstimate: savedAgainst(untouchedEstimate, billed),
    savedAgainstDirect: savedAgainst(directEstimate, billed),
    bySession: { shares, median: median(shares), losing: shares.filter(isLoss).length },
    watched: { ...watched, wouldSave: savedAgainst(watched.billed, watched.estimate) },
  };
}

export function addStats(all: Stats[]): Stats {
  const each = <Key extends keyof Stats>(key: Key) => all.map((one) => one[key]);
  const joinCuts = (among: Pick<Stats, "cuts">[]) => among.flatMap(({ cuts }) => cuts).sort((a, b) => a.at - b.at);
  const [causes, watched, played] = [each("causes"), each("watched"), all.flatMap((one) => one.played ?? [])];
  const counted: Counted = {
    ...addFields(all, "sessions", "calls", "recalls", "recallRounds", "steppedAside"),
    cuts: joinCuts(all),
    evicted: addRemoved(each("evicted")),
    summarised: addRemoved(each("summarised")),
    compressionDelay: addFields(each("compressionDelay"), "tokens", "turns"),
    reminders: addFields(each("reminders"), "count", "tokens"),
    billed: addFields(each("billed"), ...COST, "replies"),
    pings: addFields(each("pings"), ...COST, "count"),
    untouchedEstimate: addCosts(each("untouchedEstimate")),
    directEstimate: addFields(each("directEstimate"), ...COST, "compactions"),
    causes: {
      ...byCause((cause) => addAmounts(causes.map((one) => one[cause]))),
      ...addFields(causes, "outputDollars", "sessionsCut"),
      peakHistory: largest(causes, (one) => one.peakHistory),
    },
    ...(played.length > 0 && { played: addFields(played, "factsNeeded", "factsInView", "outputDollars") }),
    watched: {
      ...addFields(watched, "calls"),
      cuts: joinCuts(watched),
      billed: addCosts(watched.map((one) => one.billed)),
      estimate: addCosts(watched.map((one) => one.estimate)),
    },
    selfHosted: addFields(
      each("selfHosted"),
      "calls",
      "promptTokens",
      "notRead",
      "readAgain",
      "pastWindow",
      "estimated",
    ),
    unpriced: [...new Set(each("unpriced").flat())],
    unpricedInput: addFields(each("unpricedInput"), "billed", "direct", "untouched"),
    estimatedPrices: [...new Set(each("estimatedPrices").flat())],
  };
  return withRatios(
    counted,
    all.flatMap(({ bySession }) => bySession.shares),
  );
}
