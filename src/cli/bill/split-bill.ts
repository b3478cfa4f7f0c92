import { sum } from "../../base/lists.ts";
import { type Amounts, addTo, type PaidCall, priceOfMiss, type Spending, surcharge } from "./spending.ts";

/** A prompt's old tokens cost what a hit does, and its new ones what a miss does. */
function weighParts(call: PaidCall, before: Amounts): Amounts {
  const { cacheRead } = call.model;
  const grown = new Map(
    Array.from(call.held, ([name, tokens]) => [name, Math.max(0, tokens - (before.get(name) ?? 0))]),
  );
  const fresh = call.cost.promptTokens - call.cost.cacheReadTokens - (call.miss?.tokens ?? 0);
  const perGrown =
    (fresh * (priceOfMiss(call) - cacheRead)) /
    Math.max(
      1,
      sum(grown.values(), (tokens) => tokens),
    );
  return new Map(
    Array.from(call.held, ([name, tokens]) => [name, tokens * cacheRead + (grown.get(name) ?? 0) * perGrown]),
  );
}

function splitCalls(calls: PaidCall[], parts: Amounts): void {
  let before: Amounts = new Map();
  for (const call of calls) {
    const input = call.cost.inputUnits * call.price;
    if (call.kind !== "turn") {
      addTo(parts, call.kind, input + call.outputDollars);
      continue;
    }
    addTo(parts, "output", call.outputDollars);
    if (call.miss) addTo(parts, call.miss.cause, surcharge(call));
    const weights = weighParts(call, before);
    const total = sum(weights.values(), (weight) => weight);
    for (const [name, weight] of weights) addTo(parts, name, total && ((input - surcharge(call)) * weight) / total);
    before = call.held;
  }
}

export const totalOf = ({ calls }: Spending): number =>
  sum(calls, ({ cost, price, outputDollars }) => cost.inputUnits * price + outputDollars);

/** The dollars of each part. Every dollar is in exactly one, so sub-agents are one part beside the sessions that they served. */
export function splitBill(all: Spending[]): Amounts {
  const parts: Amounts = new Map();
  const withMain = new Set(
    all.filter(({ isSubAgent, calls }) => !isSubAgent && calls.length).map(({ agent }) => agent),
  );
  for (const spending of all) {
    if (spending.isSubAgent && withMain.has(spending.agent)) addTo(parts, "sub_agents", totalOf(spending));
    else splitCalls(spending.calls, parts);
  }
  return parts;
}
