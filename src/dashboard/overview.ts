import { setImmediate as breathe } from "node:timers/promises";
import type { Config } from "../config/schema.ts";
import { savingsOf } from "../stats/savings.ts";
import { addStats, type Stats, tally } from "../stats/tally.ts";
import type { Store } from "../store/store.ts";
import type { Card, Overview } from "./model.ts";

/** An open page asks every two seconds, so a session is counted again only when it, or the settings, have changed. */
const counted = new WeakMap<Store, Map<string, { version: string; config: Config; stats: Stats }>>();

export async function overviewOf({ store, config }: { store: Store; config: Config }): Promise<Overview> {
  const [before, now] = [counted.get(store), new Map<string, { version: string; config: Config; stats: Stats }>()];
  const count = async (id: string | undefined) => {
    // Replies stream meanwhile.
    await breathe();
    return tally({ sessionId: id ?? "", ledger: await store.ledger(id), config });
  };
  const sessions: Card[] = [];
  for (const { id, title, model, createdAt, updatedAt: at, revision, compressPending } of await store.sessions()) {
    const version = `${createdAt} ${revision}`;
    const known = before?.get(id);
    const stats = known?.version === version && known.config === config ? known.stats : await count(id);
    now.set(id, { version, config, stats });
    sessions.push({ id, title, model, at, revision, compressPending, ...savingsOf(stats) });
  }
  counted.set(store, now);
  return {
    sessions,
    total: savingsOf(addStats([...Array.from(now.values(), ({ stats }) => stats), await count(undefined)])),
  };
}
