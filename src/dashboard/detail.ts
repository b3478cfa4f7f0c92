import { tally } from "../engine/stats/tally.ts";

export function buildDetail(options: Parameters<typeof tally>[0]) {
  const { cuts, evicted, summarised, compressionDelay, watched } = tally(options);
  return {
    cuts: [
      ...watched.cuts.map((cut) => ({ ...cut, watched: true })),
      ...cuts.map((cut) => ({ ...cut, watched: false })),
    ].sort((a, b) => a.turn - b.turn),
    evicted,
    summarised,
    compressionDelay,
    /** One for each turn. In a watched one, `sent` is what would have been sent. */
    points: options.ledger.views.map(({ entry: { whole, sent, threshold, watched } }) => ({
      whole,
      sent,
      threshold,
      watched,
    })),
  };
}
