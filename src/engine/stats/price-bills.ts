import { isKnownModel, modelProfile } from "../../base/config/models.ts";
import type { Config } from "../../base/config/schema.ts";
import type { ViewFigures } from "../../core/policy/view-figures.ts";
import type { Usage } from "../../formats/codec.ts";
import type { Bill, SentView } from "../../store/rows.ts";
import { addCosts } from "./add-stats.ts";
import { type Cost, priceUsage, untouchedUsage, withLongWrites } from "./cost.ts";
import { createDirectAgent } from "./direct-usage.ts";
import { watchedUsage } from "./watched-usage.ts";

/** The part of a ledger that is counted. */
export interface Figures {
  views: Pick<SentView, "id" | "at" | "entry" | "played">[];
  bills: Bill[];
}

/** One bill, beside what the same call would have cost without leantail. */
export interface PricedBill {
  bill: Bill;
  view?: Figures["views"][number];
  billed: Cost;
  /** The further round that a played call is charged. `billed` includes it. */
  recall?: Cost;
  untouched: Cost;
  /** The baseline: what the agent would have sent by itself. Where there are two, the first is its own compaction. */
  direct: Cost[];
  /** For a watched call, what its view would have cost. */
  imagined?: Cost;
}

/** No agent can send more than the model's window. Nor does it compact at a size that it is seen to have sent. */
function findCompactionSize({ model, promptTokens }: Bill, { compactsAt }: ViewFigures, config: Config): number {
  const window = isKnownModel(model, config) ? modelProfile(model, config).contextLength : Infinity;
  return Math.max(compactsAt ?? window, promptTokens + 1);
}

export function priceBills({ views, bills }: Figures, config: Config): PricedBill[] {
  const viewsById = new Map(views.map((view) => [view.id, view]));
  const caches = bills.some(({ cacheReadTokens, cacheWriteTokens }) => cacheReadTokens || cacheWriteTokens);
  const sendDirectly = createDirectAgent();
  return bills.map((bill): PricedBill => {
    const view = viewsById.get(bill.view ?? "");
    // The bill's model, as only the reply may say which one a deployment's name stands for.
    const price = (usage: Usage) =>
      priceUsage({ ...usage, tier: bill.tier }, { model: bill.model, cacheWrite: view?.entry.cacheWrite }, config);
    const billed = price(view && !view.played && !bill.ping ? withLongWrites(bill, view.entry) : bill);
    if (bill.ping) return { bill, billed, untouched: addCosts([]), direct: [] };
    if (!view) return { bill, billed, untouched: billed, direct: [billed] };
    const { entry, played } = view;
    const playDirect = (whole: Usage) => sendDirectly(whole, entry, findCompactionSize(bill, entry, config));
    if (played) {
      const recall = played.recall && price(played.recall);
      const direct = (
        played.recorded ? [played.compaction ?? [], played.recorded].flat() : playDirect(played.untouched)
      ).map(price);
      const withRecall = recall ? addCosts([billed, recall]) : billed;
      return { bill, view, billed: withRecall, recall, untouched: price(played.untouched), direct };
    }
    if (entry.watched)
      return { bill, view, billed, untouched: billed, direct: [billed], imagined: price(watchedUsage(bill, entry)) };
    const whole = untouchedUsage(bill, entry, caches);
    return { bill, view, billed, untouched: price(whole), direct: playDirect(whole).map(price) };
  });
}
