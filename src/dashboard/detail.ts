import { tally } from "../engine/stats/tally.ts";

export function buildDetail(options: Parameters<typeof tally>[0]) {
  const { cuts, evicted, summarised, compressionDelay, watched } = tally(options);
  return {
    cuts: [...watched.cuts, ...cuts].sort((a, b) => a.turn - b.turn),
    evicted,
    summarised,
    compressionDelay,
    /** One for each turn. */
    points: options.ledger.views.map(({ entry: { whole, sent, threshold } }) => ({ whole, sent, threshold })),
  };
}
