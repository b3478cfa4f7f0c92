import { modelProfile } from "../../base/config/models.ts";
import { findPrices } from "../../base/config/prices.ts";
import type { Config } from "../../base/config/schema.ts";
import { largest } from "../../base/lists.ts";
import { planPings } from "../../core/policy/keep-alive.ts";
import { RECALL_TOOLS_TOKENS, sumLayers } from "../../core/policy/view-figures.ts";
import { addAmounts, byCause } from "./add-stats.ts";
import type { Figures, PricedBill } from "./price-bills.ts";
import type { Amount, Causes } from "./stats.ts";

/** Splits one session's bill by what caused it. */
export function findCauses(views: Figures["views"], bills: PricedBill[], config: Config): Causes {
  const causes = byCause(() => addAmounts([]));
  let outputDollars = 0;
  let lastAt: number | undefined;

  for (const { bill, view, billed, recall } of bills) {
    const { model, promptTokens: prompt, cacheReadTokens: read, cacheWriteTokens: written } = bill;
    const prices = findPrices(model, config, prompt, bill.tier);
    const charge = (cause: Amount, inputUnits: number, dollars = inputUnits * (prices?.input ?? 0)) =>
      inputUnits > 0 && Object.assign(cause, addAmounts([cause, { inputUnits, dollars, calls: 1 }]));
    const entry = view?.entry;
    const round = entry?.recallRound && !entry.watched ? billed : recall;
    if (round) charge(causes.recallRounds, round.inputUnits, round.dollars);
    if (round === billed) continue;
    outputDollars += bill.outputTokens * (prices?.output ?? 0);
    if (!view || !entry) continue;

    const profile = modelProfile(model, config);
    const missPrice = written ? (entry.cacheWrite ?? profile.cacheWrite) : 1;
    // What stands at the start of a prompt is cached if anything is.
    const priceAtStart = read ? profile.cacheRead : missPrice;
    const scale = prompt / Math.max(1, sumLayers(entry.watched ? entry.whole : entry.sent));
    const tools = view.played ? RECALL_TOOLS_TOKENS : entry.watched ? 0 : (entry.recallTokens ?? 0);
    charge(causes.tools, tools * priceAtStart);
    charge(causes.fixed, (entry.sent.fixed ?? 0) * scale * priceAtStart);
    const { reminded = 0, sent }: Partial<typeof entry> = entry.watched ? {} : entry;
    charge(causes.reminders, (reminded * missPrice + ((sent?.reminders ?? 0) - reminded) * priceAtStart) * scale);

    const old = prompt - (entry.added + reminded) * scale;
    const idleMs = bill.at - (lastAt ?? bill.at);
    const cause = lastAt === undefined ? undefined : blame(entry, idleMs > profile.cacheTtlMs);
    if (cause && (cause === "cuts" || read < old / 2)) {
      const extra = (old - read) * (missPrice - profile.cacheRead);
      charge(causes[cause], extra);
      const { most, intervalMs, lifetimeMs } = planPings(profile, Infinity);
      // A request with a price of its own has asked for a longer cache, which is never pinged.
      if (cause === "pauses" && !entry.cacheWrite && idleMs <= most * intervalMs + lifetimeMs)
        charge(causes.shortPauses, extra);
    }
    lastAt = bill.at;
  }
  return {
    ...causes,
    outputDollars,
    peakHistory: largest(views, ({ entry: { whole } }) => sumLayers(whole) - (whole.fixed ?? 0)),
    sessionsCut: Number(views.some(({ entry }) => entry.cut && !entry.watched)),
  };
}

/** Why a call would have missed the cache. A cut is to blame only where the cache was still there to lose. */
function blame({ warm, keptWarm, afterCut, watched }: Figures["views"][number]["entry"], paused: boolean) {
  if (warm || keptWarm) return afterCut && !watched ? "cuts" : undefined;
  return paused ? "pauses" : "changes";
}
