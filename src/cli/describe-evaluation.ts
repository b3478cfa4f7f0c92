import { percent, short } from "../base/figures.ts";
import { sum } from "../base/lists.ts";
import { formatCount, plural } from "../base/text.ts";
import { table } from "./output.ts";
import { comparePolicies, type Evaluation, REMINDED, type Standing } from "./replay/evaluate.ts";

const signed = (amount: number, write: (size: number) => string) =>
  `${amount < 0 ? "-" : "+"}${write(Math.abs(amount))}`;

function describeReminders(standings: Standing[]): string[] {
  const [reminded, plain] = [REMINDED.with, REMINDED.without].map((name) =>
    standings.find(({ policy }) => policy === name),
  );
  if (!reminded || !plain) return [];
  const facts = signed(reminded.factsInView - plain.factsInView, formatCount);
  const tokens = signed(reminded.meanTokens - plain.meanTokens, formatCount);
  const bill = signed(reminded.billRatio - plain.billRatio, (size) => size.toFixed(3));
  return [`Reminders: ${facts} facts in view, ${tokens} tokens in the mean prompt, and ${bill} on the bill.`, ""];
}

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
    ...describeReminders(standings),
    "The bill is the input cost over the untouched history's, net of cache writes, with a recall charged to each call",
    'that lacks a fact. A fact is a name, path or line that a reply took from its history. "one search" is how often a',
    'search by nearby words brought a missing one back. "conversation" is how much of what the user and the assistant',
    "said, sentence by sentence, still stands in the last view. The replies are as recorded, and the cache is modelled.",
  ].join("\n");
}
