import { modelProfile } from "../../base/config/models.ts";
import { findPrices } from "../../base/config/prices.ts";
import type { Config } from "../../base/config/schema.ts";
import { withServed } from "../../base/config/with-windows.ts";
import { largest, sum } from "../../base/lists.ts";
import { type Removal, sumLayers } from "../../core/policy/view-figures.ts";
import { addByName, addCosts, type Counted, savedAgainst, withRatios } from "./add-stats.ts";
import { findCauses } from "./find-causes.ts";
import { type Figures, type PricedBill, priceBills } from "./price-bills.ts";
import { countServerReads } from "./server-reads.ts";
import type { Removed, Stats } from "./stats.ts";

/** One session's figures, from `since` on. Live and played sessions are both counted here, for every command and page. */
export function tally(options: { sessionId: string; ledger: Figures; config: Config; since?: number }): Stats {
  const { sessionId, ledger, since = -Infinity } = options;
  const config = withSelfHosted(options.config, ledger);
  const calls = ledger.views.map((view, index) => ({ ...view, turn: index + 1 })).filter(({ at }) => at >= since);
  const [views, watched] = [calls.filter(({ entry }) => !entry.watched), calls.filter(({ entry }) => entry.watched)];
  // What the agent would have sent depends on all its calls, so the earlier ones are left out only afterwards.
  const bills = priceBills(ledger, config).filter(({ bill }) => bill.at >= since);
  const pings = bills.flatMap(({ bill, billed }) => (bill.ping ? billed : []));
  const models = [...new Set(bills.map(({ bill }) => bill.model))];
  const unpriced = models.filter((model) => !findPrices(model, config, 0) && !config.models[model]?.self_hosted);
  const unpricedBills = bills.filter(({ bill }) => unpriced.includes(bill.model));
  const removals = views.flatMap(({ entry }) => entry.cut?.removed ?? []);
  const reminded = views.flatMap(({ entry }) => entry.reminded ?? []);
  const playedRecalls = views.filter(({ played }) => played?.recall).length;
  const delay = (key: "tokens" | "turns") => largest(views, ({ entry }) => entry.delay?.[key] ?? 0);
  const listCuts = (among: typeof calls) =>
    among.flatMap(({ turn, at, entry: { cut, sent } }) => {
      if (!cut) return [];
      const { kind, reason, tokensUncut: tokensBefore } = cut;
      return [{ sessionId, turn, at, kind, reason, tokensBefore, tokensAfter: sumLayers(sent) }];
    });
  const counted: Counted = {
    sessions: calls.length ? 1 : 0,
    calls: calls.length,
    cuts: listCuts(views),
    evicted: sumRemovals(removals, "evicted"),
    summarised: sumRemovals(removals, "summarised"),
    compressionDelay: { tokens: delay("tokens"), turns: delay("turns") },
    recalls: sum(views, ({ entry }) => entry.recalls ?? 0) + playedRecalls,
    recallRounds: views.filter(({ entry }) => entry.recallRound).length + playedRecalls,
    reminders: { count: reminded.length, tokens: sum(reminded, (tokens) => tokens) },
    billed: { ...addCosts(bills.map(({ billed }) => billed)), replies: bills.length - pings.length },
    pings: { ...addCosts(pings), count: pings.length },
    untouchedEstimate: addCosts(bills.map(({ untouched }) => untouched)),
    directEstimate: {
      ...addCosts(bills.flatMap(({ direct }) => direct)),
      compactions: bills.filter(({ direct }) => direct.length > 1).length,
    },
    steppedAside: views.filter(({ entry }) => entry.aside).length,
    causes: findCauses(calls, bills, config),
    ...(views.some(({ played }) => played) && { played: tallyPlayed(views, bills, config) }),
    watched: {
      calls: watched.length,
      cuts: listCuts(watched),
      billed: addCosts(bills.flatMap(({ billed, imagined }) => (imagined ? billed : []))),
      estimate: addCosts(bills.flatMap(({ imagined }) => imagined ?? [])),
    },
    selfHosted: countServerReads(calls, ledger.bills),
    unpriced,
    unpricedInput: {
      billed: sum(unpricedBills, ({ billed }) => billed.inputUnits),
      direct: addCosts(unpricedBills.flatMap(({ direct }) => direct)).inputUnits,
      untouched: sum(unpricedBills, ({ untouched }) => untouched.inputUnits),
    },
    estimatedPrices: models.filter((model) => modelProfile(model, config).isPriceEstimated),
  };
  const hasSaving = views.some(({ entry }) => !entry.selfHosted) && counted.billed.replies > 0;
  return withRatios(counted, hasSaving ? [savedAgainst(counted.directEstimate, counted.billed).share] : []);
}

/** No list price applies to a model that a session's own server ran. A side request goes where the session's views do. */
export function withSelfHosted(config: Config, { views, bills }: Figures): Config {
  const own = views.flatMap(({ entry }) => (entry.selfHosted ? entry : []));
  const models = new Set((own.length && own.length === views.length ? bills : own).map(({ model }) => model));
  return [...models].reduce((known, model) => withServed(known, model, { isSelfHosted: true }), config);
}

function sumRemovals(removals: Removal[], how: "evicted" | "summarised"): Removed {
  return {
    tokens: sum(removals, (one) => one[how]),
    byClass: addByName(removals.map((one) => [one.layer, one[how]])),
    byTool: addByName(removals.flatMap((one): [string, number][] => (one.tool ? [[one.tool, one[how]]] : []))),
  };
}

function tallyPlayed(views: Figures["views"], bills: PricedBill[], config: Config): Stats["played"] {
  return {
    factsNeeded: sum(views, ({ played }) => played?.factsNeeded ?? 0),
    factsInView: sum(views, ({ played }) => played?.factsInView ?? 0),
    outputDollars: sum(
      bills,
      ({ view, bill: { model, promptTokens, tier } }) =>
        (view?.played?.outputTokens ?? 0) * (findPrices(model, config, promptTokens, tier)?.output ?? 0),
    ),
  };
}
