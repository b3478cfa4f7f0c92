import { percent, short } from "../base/figures.ts";
import { sum } from "../base/lists.ts";
import { formatCount, plural } from "../base/text.ts";
import { table } from "./output.ts";
import { comparePolicies, type Evaluation } from "./replay/evaluate.ts";

export function describeEvaluation(sessions: Evaluation[]): string {
  const standings = comparePolicies(sessions);
  const rows = standings.map((one) => [
    one.policy,
    one.billRatio.toFixed(2),
    one.worstBillRatio.toFixed(2),
    short(one.meanTokens),
    short(one.peakTokens),
    formatCount(one.cuts),
    percent(one.factsInView, one.factsNeeded),
    percent(one.searchesThatFound, one.searches),
    percent(one.lettersInView, one.lettersSaid),
  ]);
  const calls = sum(sessions, ({ modelCalls }) => modelCalls);
  return [
    `${plural(sessions.length, "session")}, ${plural(calls, "model call")}, ${plural(standings[0]?.factsNeeded ?? 0, "needed fact")}`,
    "",
    table([
      ["policy", "bill", "worst", "mean prompt", "peak", "cuts", "facts in view", "one search", "conversation"],
      ...rows,
    ]),
    "",
    "The bill is the input cost over the untouched history's, net of cache writes, with a recall charged to each call",
    'that lacks a fact. A fact is a name, path or line that a reply took from its history. "one search" is how often a',
    'search by nearby words brought a missing one back. "conversation" is how much of what the user and the assistant',
    "said, sentence by sentence, still stands in the last view. The replies are as recorded, and the cache is modelled.",
  ].join("\n");
}
