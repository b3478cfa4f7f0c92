import { groupBy, largest, sum } from "../../base/lists.ts";
import type { Cost } from "./cost.ts";
import type { Amount, Causes, Removed, Stats } from "./stats.ts";

// An HTML report adds up sessions in the browser, so this file imports nothing of Node's.

type Counted = Omit<Stats, "cacheHitRate" | "savedEstimate" | "savedAgainstDirect" | "watched"> & {
  watched: Omit<Stats["watched"], "wouldSave">;
};

export function addCosts(costs: Cost[]): Cost {
  const total = (key: keyof Cost) => sum(costs, (cost) => cost[key]);
  return {
    promptTokens: total("promptTokens"),
    cacheReadTokens: total("cacheReadTokens"),
    cacheWriteTokens: total("cacheWriteTokens"),
    outputTokens: total("outputTokens"),
    inputUnits: total("inputUnits"),
    dollars: total("dollars"),
  };
}

export function addByName(pairs: [string, number][]): Record<string, number> {
  const totals = Array.from(
    groupBy(pairs, ([name]) => name),
    ([name, group]): [string, number] => [name, sum(group, ([, tokens]) => tokens)],
  );
  return Object.fromEntries(totals.filter(([, tokens]) => tokens).sort(([, a], [, b]) => b - a));
}

export const addAmounts = (amounts: Amount[]): Amount => ({
  inputUnits: sum(amounts, (one) => one.inputUnits),
  dollars: sum(amounts, (one) => one.dollars),
  calls: sum(amounts, (one) => one.calls),
});

const addPlayed = (all: NonNullable<Stats["played"]>[]): Stats["played"] => ({
  factsNeeded: sum(all, (one) => one.factsNeeded),
  factsInView: sum(all, (one) => one.factsInView),
  recorded: addCosts(all.map((one) => one.recorded)),
  billed: addCosts(all.map((one) => one.billed)),
});

/** The share always belongs to the dollars beside it. Only where there are none is it measured in input units. */
export function savedAgainst(other: Cost, ours: Cost): Stats["savedEstimate"] {
  const measure = other.dollars ? "dollars" : "inputUnits";
  return {
    tokens: other.promptTokens - ours.promptTokens,
    dollars: other.dollars - ours.dollars,
    share: other[measure] ? 1 - ours[measure] / other[measure] : 0,
  };
}

export function withRatios(counted: Counted): Stats {
  const { billed, untouchedEstimate, directEstimate, watched } = counted;
  return {
    ...counted,
    cacheHitRate: billed.cacheReadTokens / billed.promptTokens || 0,
    savedEstimate: savedAgainst(untouchedEstimate, billed),
    savedAgainstDirect: savedAgainst(directEstimate, billed),
    watched: { ...watched, wouldSave: savedAgainst(watched.billed, watched.estimate) },
  };
}

export function addStats(all: Stats[]): Stats {
  const addRemoved = (how: "evicted" | "summarised"): Removed => ({
    tokens: sum(all, (one) => one[how].tokens),
    byClass: addByName(all.flatMap((one) => Object.entries(one[how].byClass))),
    byTool: addByName(all.flatMap((one) => Object.entries(one[how].byTool))),
  });
  const addCause = (key: Exclude<keyof Causes, "outputDollars" | "peakHistory" | "sessionsCut">) =>
    addAmounts(all.map(({ causes }) => causes[key]));
  const played = all.flatMap((one) => one.played ?? []);
  return withRatios({
    sessions: sum(all, (one) => one.sessions),
    calls: sum(all, (one) => one.calls),
    cuts: all.flatMap((one) => one.cuts).sort((a, b) => a.at - b.at),
    evicted: addRemoved("evicted"),
    summarised: addRemoved("summarised"),
    compressionDelay: {
      tokens: sum(all, (one) => one.compressionDelay.tokens),
      turns: sum(all, (one) => one.compressionDelay.turns),
    },
    recalls: sum(all, (one) => one.recalls),
    recallRounds: sum(all, (one) => one.recallRounds),
    billed: { ...addCosts(all.map((one) => one.billed)), replies: sum(all, (one) => one.billed.replies) },
    pings: { ...addCosts(all.map((one) => one.pings)), count: sum(all, (one) => one.pings.count) },
    untouchedEstimate: addCosts(all.map((one) => one.untouchedEstimate)),
    directEstimate: {
      ...addCosts(all.map((one) => one.directEstimate)),
      compactions: sum(all, (one) => one.directEstimate.compactions),
    },
    steppedAside: sum(all, (one) => one.steppedAside),
    causes: {
      tools: addCause("tools"),
      recallRounds: addCause("recallRounds"),
      cuts: addCause("cuts"),
      pauses: addCause("pauses"),
      changes: addCause("changes"),
      shortPauses: addCause("shortPauses"),
      fixed: addCause("fixed"),
      outputDollars: sum(all, ({ causes }) => causes.outputDollars),
      peakHistory: largest(all, ({ causes }) => causes.peakHistory),
      sessionsCut: sum(all, ({ causes }) => causes.sessionsCut),
    },
    ...(played.length > 0 && { played: addPlayed(played) }),
    watched: {
      calls: sum(all, (one) => one.watched.calls),
      cuts: all.flatMap((one) => one.watched.cuts).sort((a, b) => a.at - b.at),
      billed: addCosts(all.map((one) => one.watched.billed)),
      estimate: addCosts(all.map((one) => one.watched.estimate)),
    },
    unpriced: [...new Set(all.flatMap((one) => one.unpriced))],
    unpricedInput: {
      billed: sum(all, (one) => one.unpricedInput.billed),
      untouched: sum(all, (one) => one.unpricedInput.untouched),
    },
    estimatedPrices: [...new Set(all.flatMap((one) => one.estimatedPrices))],
  });
}
