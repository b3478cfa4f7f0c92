import type { Config } from "../base/config/schema.ts";
import type { Figures } from "../engine/stats/price-bills.ts";
import { tally } from "../engine/stats/tally.ts";
import type { Detail } from "./model.ts";

export function buildDetail(options: { sessionId: string; ledger: Figures; config: Config }): Detail {
  const { cuts, evicted, summarised, compressionDelay, watched } = tally(options);
  const points = options.ledger.views.map(({ at, entry: { whole, sent, threshold } }) => ({
    at,
    whole,
    sent,
    threshold,
  }));
  return {
    cuts: [...watched.cuts, ...cuts].sort((a, b) => a.turn - b.turn),
    evicted,
    summarised,
    compressionDelay,
    points,
  };
}
