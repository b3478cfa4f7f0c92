import { modelProfile } from "../../base/config/models.ts";
import { findPrices } from "../../base/config/prices.ts";
import type { Config } from "../../base/config/schema.ts";
import { sum } from "../../base/lists.ts";
import { sumLayers } from "../../core/policy/view-figures.ts";
import { type Figures, priceBills } from "../../engine/stats/price-bills.ts";
import { withSelfHosted } from "../../engine/stats/tally.ts";
import { type Amounts, addTo, type MissCause, type PaidCall } from "./spending.ts";

/** Providers cache in steps, so a prompt's last tokens may miss though nothing has changed. */
const LEAST_MISS_TOKENS = 1024;

type View = Figures["views"][number];

/** What the figures of a view do not say of its prompt. */
export interface Detail {
  /** The shares of its fixed part, where the system prompt and the tools are known. */
  fixed?: Amounts;
  instructionTokens: number;
}

function readLayers({ entry, played }: View, { fixed: shares, instructionTokens }: Detail): Amounts {
  const { fixed = 0, ...rest } = played || entry.watched ? entry.whole : entry.sent;
  const held: Amounts = new Map(Object.entries(rest));
  for (const [name, share] of shares ?? [["fixed", 1]]) held.set(name, fixed * share);
  let left = instructionTokens;
  // A cut moves the instructions into its summary.
  for (const layer of ["summary", "conversation"]) {
    const moved = Math.min(left, held.get(layer) ?? 0);
    addTo(addTo(held, layer, -moved), "instructions", moved);
    left -= moved;
  }
  return held;
}

/** A log has the whole history. After the agent's compaction, its prompt held what came since, and a summary. */
function followCompaction(dropped: Amounts, first: Amounts, promptTokens: number): (whole: Amounts) => Amounts {
  const since = (whole: Amounts): Amounts =>
    new Map(
      Array.from(whole, ([name, tokens]) => [
        name,
        name === "fixed" ? tokens : Math.max(0, tokens - (dropped.get(name) ?? 0)),
      ]),
    );
  const summary = Math.max(0, promptTokens - sum(since(first).values(), (tokens) => tokens));
  return (whole) => since(whole).set("summary", summary);
}

function scaleTo(held: Amounts, promptTokens: number): Amounts {
  const total = sum(held.values(), (tokens) => tokens);
  if (!total) return new Map([["conversation", promptTokens]]);
  return new Map(Array.from(held, ([name, tokens]) => [name, (tokens * promptTokens) / total]));
}

function findMiss(call: PaidCall, before: PaidCall, change?: MissCause): PaidCall["miss"] {
  const tokens = Math.min(before.cost.promptTokens, call.cost.promptTokens) - call.cost.cacheReadTokens;
  if (tokens < LEAST_MISS_TOKENS) return undefined;
  const idleMs = call.at - before.at;
  // After a pause the cache was gone, whatever else changed.
  const cause = idleMs > call.model.cacheTtlMs ? "pause" : (change ?? "other_miss");
  return { cause, tokens, idleMs, isSamePrompt: !change };
}

/** The calls that a ledger's session paid for. In a played one, those are the agent's own, without leantail. */
export function listPaidCalls(ledger: Figures, given: Config, detailOf: (view: View) => Detail): PaidCall[] {
  const config = withSelfHosted(given, ledger);
  const isPlayed = ledger.views.some(({ played }) => played);
  const calls: PaidCall[] = [];
  let last: { call: PaidCall; name: string; whole: Amounts; wholeTokens: number } | undefined;
  let asSent = (whole: Amounts) => whole;
  for (const { bill, view, billed, direct } of priceBills(ledger, config)) {
    const { longCache } = modelProfile(bill.model, config);
    const write = view?.entry.cacheWrite;
    const model = modelProfile(bill.model, config, write && longCache ? { ...longCache, write } : undefined);
    const costs = isPlayed ? direct : [billed];
    for (const cost of costs) {
      const { input: price = 0, output = 0 } = findPrices(bill.model, config, cost.promptTokens, bill.tier) ?? {};
      const kind = bill.ping ? "ping" : !view ? "side" : cost === costs.at(-1) ? "turn" : "agent_compaction";
      const outputTokens = cost.outputTokens + ((kind === "turn" && view?.played?.outputTokens) || 0);
      const call: PaidCall = {
        kind,
        at: bill.at,
        model,
        cost,
        price,
        outputTokens,
        outputDollars: outputTokens * output,
        held: new Map(),
      };
      calls.push(call);
      if (kind !== "turn" || !view) continue;
      const isCut = !isPlayed && view.entry.afterCut && !view.entry.watched;
      const hasCompacted = isPlayed ? costs.length > 1 : 2 * sumLayers(view.entry.whole) < (last?.wholeTokens ?? 0);
      const whole = readLayers(view, detailOf(view));
      if (hasCompacted && isPlayed && last) asSent = followCompaction(last.whole, whole, cost.promptTokens);
      call.held = scaleTo(asSent(whole), cost.promptTokens);
      call.isWatched = view.entry.watched;
      const change =
        last?.name !== bill.model ? "model_switch" : isCut ? "cut" : hasCompacted ? "agent_compaction" : undefined;
      call.miss = last && findMiss(call, last.call, change);
      last = { call, name: bill.model, whole, wholeTokens: sumLayers(view.entry.whole) };
    }
  }
  return calls;
}
