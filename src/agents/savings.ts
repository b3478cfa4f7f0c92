import { modelProfile } from "../config/models.ts";
import type { Config } from "../config/schema.ts";
import { Meter, type Prefix, type Totals } from "../replay/meter.ts";
import type { Store } from "../store/store.ts";

export interface Savings {
  calls: number;
  untouched: Totals;
  leantail: Totals;
}

/** Both bills come from one model of the cache, in which a cut loses all of the history. */
export async function savingsOfRun(options: {
  store: Store;
  config: Config;
  run: string;
  since: number;
}): Promise<Savings> {
  const { store, config, run, since } = options;
  const [untouched, leantail] = [new Meter(), new Meter()];
  let calls = 0;
  for (const sessionId of await store.sessionsOfRun(run)) {
    let before: { whole: Prefix; lean?: Prefix } | undefined;
    for (const { at, model: name, stats, replies } of (await store.views(sessionId)).filter(
      (view) => view.at >= since,
    )) {
      // The proxy answers a compress command itself, so the next call is the one that pays for the cut.
      if (stats.reason === "compress" && !replies) {
        before &&= { whole: before.whole };
        continue;
      }
      const key = String(++calls);
      const now = { whole: { key, tokens: stats.tokensBefore }, lean: { key, tokens: stats.tokensAfter } };
      const charge = (meter: Meter, cached: Prefix | undefined, end: Prefix) => {
        const fixed = { key: sessionId, tokens: stats.tokensFixed };
        const prefixes = cached && cached.tokens <= end.tokens ? [fixed, cached, end] : [fixed, end];
        meter.charge({ prefixes, at, name, model: modelProfile(name, config) });
      };
      charge(untouched, before?.whole, now.whole);
      charge(leantail, stats.cut === "none" ? before?.lean : undefined, now.lean);
      before = now;
    }
  }
  return { calls, untouched: untouched.totals, leantail: leantail.totals };
}
