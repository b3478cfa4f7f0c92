import { modelProfile } from "../config/models.ts";
import { findPrices } from "../config/prices.ts";
import type { Config } from "../config/schema.ts";
import type { Usage } from "../formats/codec.ts";
import type { CutReason } from "../policy/timing.ts";
import { type Removal, sumLayers } from "../policy/view-figures.ts";
import type { Bill, SentView } from "../store/rows.ts";
import { groupBy, sum } from "../util/lists.ts";
import { type Cost, priceUsage, untouchedUsage } from "./cost.ts";
import { createDirectAgent } from "./direct-usage.ts";
import { watchedUsage } from "./watched-usage.ts";

/** Tokens that cuts took out of the view, each counted once. The largest come first. */
export interface Removed {
  tokens: number;
  /** By payload class. A summary also takes in `conversation`: words and calls. */
  byClass: Record<string, number>;
  byTool: Record<string, number>;
}

export interface CutMade {
  sessionId: string;
  /** The place of its call among the session's, from 1. */
  turn: number;
  at: number;
  kind: "evict" | "compact";
  reason: CutReason;
  tokensBefore: number;
  tokensAfter: number;
}

export interface Stats {
  sessions: number;
  /** The views that were made. */
  calls: number;
  cuts: CutMade[];
  evicted: Removed;
  summarised: Removed;
  /** How far eviction put off the threshold: each session's most, added up. */
  compressionDelay: { tokens: number; turns: number };
  /** Calls to the recall tools, and the model calls that only followed up on them. */
  recalls: number;
  recallRounds: number;
  /** The usage that the provider reported, and how many replies it came from. Side requests count too. */
  billed: Cost & { replies: number };
  /** The pings of keep-alive. `billed` includes them, and no estimate does. */
  pings: Cost & { count: number };
  /** The share of prompt tokens that came from the cache. */
  cacheHitRate: number;
  /** The same calls with the whole history, and without the recall rounds. */
  untouchedEstimate: Cost;
  /** A loss is negative. `share` is of the dollars, or of the input units where a model has no price. */
  savedEstimate: { tokens: number; dollars: number; share: number };
  /** The same as the agent would have sent them by itself: with its own compactions, where leantail knows when those come. */
  directEstimate: Cost & { compactions: number };
  /** The saving against that, measured as `savedEstimate` is. */
  savedAgainstDirect: { tokens: number; dollars: number; share: number };
  /** The calls that went out uncut because the client rewrites its history, and no cut would have paid. */
  steppedAside: number;
  /** The calls of watch mode, which went out as they came: what they were billed, and what leantail would have done. */
  watched: { calls: number; cuts: CutMade[]; billed: Cost; estimate: Cost; wouldSave: Stats["savedEstimate"] };
  /** The models that the dollars leave out. */
  unpriced: string[];
  /** The models whose price is that of an earlier version. */
  estimatedPrices: string[];
}

/** The part of a ledger that is counted. */
export interface Figures {
  views: Pick<SentView, "id" | "at" | "entry">[];
  bills: Bill[];
}

type Counted = Omit<Stats, "cacheHitRate" | "savedEstimate" | "savedAgainstDirect" | "watched"> & {
  watched: Omit<Stats["watched"], "wouldSave">;
};

function addCosts(costs: Cost[]): Cost {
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

function addByName(pairs: [string, number][]): Record<string, number> {
  const totals = Array.from(
    groupBy(pairs, ([name]) => name),
    ([name, group]): [string, number] => [name, sum(group, ([, tokens]) => tokens)],
  );
  return Object.fromEntries(totals.filter(([, tokens]) => tokens).sort(([, a], [, b]) => b - a));
}

function sumRemovals(removals: Removal[], how: "evicted" | "summarised"): Removed {
  return {
    tokens: sum(removals, (one) => one[how]),
    byClass: addByName(removals.map((one) => [one.layer, one[how]])),
    byTool: addByName(removals.flatMap((one): [string, number][] => (one.tool ? [[one.tool, one[how]]] : []))),
  };
}

function withRatios(counted: Counted): Stats {
  const { billed, untouchedEstimate: untouched, watched, unpriced } = counted;
  const measure = unpriced.length || !untouched.dollars ? "inputUnits" : "dollars";
  const savedAgainst = (other: Cost, ours: Cost = billed) => ({
    tokens: other.promptTokens - ours.promptTokens,
    dollars: other.dollars - ours.dollars,
    share: other[measure] ? 1 - ours[measure] / other[measure] : 0,
  });
  return {
    ...counted,
    cacheHitRate: billed.cacheReadTokens / billed.promptTokens || 0,
    savedEstimate: savedAgainst(untouched),
    savedAgainstDirect: savedAgainst(counted.directEstimate),
    watched: { ...watched, wouldSave: savedAgainst(watched.billed, watched.estimate) },
  };
}

/** One session's figures, from `since` on. */
export function tally(options: { sessionId: string; ledger: Figures; config: Config; since?: number }): Stats {
  const { sessionId, ledger, config, since = -Infinity } = options;
  const entries = new Map(ledger.views.map(({ id, entry }) => [id, entry]));
  const calls = ledger.views.map((view, index) => ({ ...view, turn: index + 1 })).filter(({ at }) => at >= since);
  const [views, watched] = [calls.filter(({ entry }) => !entry.watched), calls.filter(({ entry }) => entry.watched)];
  const bills = ledger.bills.filter(({ at }) => at >= since);
  const caches = ledger.bills.some(({ cacheReadTokens, cacheWriteTokens }) => cacheReadTokens || cacheWriteTokens);
  const sendDirectly = createDirectAgent();
  // What the agent would have sent depends on all its calls, so the earlier ones are left out only afterwards.
  const costs = ledger.bills
    .map((bill) => {
      const entry = entries.get(bill.view ?? "");
      const price = (usage: Usage) => priceUsage(usage, entry ?? bill, config);
      if (bill.ping) return { at: bill.at, isPing: true, billed: price(bill), untouched: addCosts([]), direct: [] };
      const real = entry?.watched ? undefined : entry;
      const whole = real ? untouchedUsage(bill, real, caches) : bill;
      const direct = real ? sendDirectly(whole, real) : [bill];
      const imagined = entry?.watched ? price(watchedUsage(bill, entry)) : undefined;
      return { at: bill.at, billed: price(bill), untouched: price(whole), direct: direct.map(price), imagined };
    })
    .filter(({ at }) => at >= since);
  const pings = costs.flatMap(({ isPing, billed }) => (isPing ? billed : []));
  const models = [...new Set(bills.map(({ model }) => model))];
  const removals = views.flatMap(({ entry }) => entry.cut?.removed ?? []);
  const most = (key: "tokens" | "turns") => views.reduce((max, { entry }) => Math.max(max, entry.delay?.[key] ?? 0), 0);
  const listCuts = (among: typeof calls) =>
    among.flatMap(({ turn, at, entry: { cut, sent } }) => {
      if (!cut) return [];
      const { kind, reason, tokensUncut: tokensBefore } = cut;
      return [{ sessionId, turn, at, kind, reason, tokensBefore, tokensAfter: sumLayers(sent) }];
    });
  return withRatios({
    sessions: calls.length ? 1 : 0,
    calls: calls.length,
    cuts: listCuts(views),
    evicted: sumRemovals(removals, "evicted"),
    summarised: sumRemovals(removals, "summarised"),
    compressionDelay: { tokens: most("tokens"), turns: most("turns") },
    recalls: sum(views, ({ entry }) => entry.recalls ?? 0),
    recallRounds: views.filter(({ entry }) => entry.recallRound).length,
    billed: { ...addCosts(costs.map(({ billed }) => billed)), replies: bills.length - pings.length },
    pings: { ...addCosts(pings), count: pings.length },
    untouchedEstimate: addCosts(costs.map(({ untouched }) => untouched)),
    directEstimate: {
      ...addCosts(costs.flatMap(({ direct }) => direct)),
      compactions: costs.filter(({ direct }) => direct.length > 1).length,
    },
    steppedAside: views.filter(({ entry }) => entry.aside).length,
    watched: {
      calls: watched.length,
      cuts: listCuts(watched),
      billed: addCosts(costs.flatMap(({ billed, imagined }) => (imagined ? billed : []))),
      estimate: addCosts(costs.flatMap(({ imagined }) => imagined ?? [])),
    },
    unpriced: models.filter((model) => !findPrices(model, config, 0)),
    estimatedPrices: models.filter((model) => modelProfile(model, config).isPriceEstimated),
  });
}

export function addStats(all: Stats[]): Stats {
  const addRemoved = (how: "evicted" | "summarised"): Removed => ({
    tokens: sum(all, (one) => one[how].tokens),
    byClass: addByName(all.flatMap((one) => Object.entries(one[how].byClass))),
    byTool: addByName(all.flatMap((one) => Object.entries(one[how].byTool))),
  });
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
    watched: {
      calls: sum(all, (one) => one.watched.calls),
      cuts: all.flatMap((one) => one.watched.cuts).sort((a, b) => a.at - b.at),
      billed: addCosts(all.map((one) => one.watched.billed)),
      estimate: addCosts(all.map((one) => one.watched.estimate)),
    },
    unpriced: [...new Set(all.flatMap((one) => one.unpriced))],
    estimatedPrices: [...new Set(all.flatMap((one) => one.estimatedPrices))],
  });
}
