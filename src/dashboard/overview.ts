import { setImmediate as breathe } from "node:timers/promises";
import type { Config } from "../config/schema.ts";
import { savingsOf } from "../stats/savings.ts";
import { addStats, type Stats, tally } from "../stats/tally.ts";
import type { Store } from "../store/store.ts";
import type { Card, Overview } from "./model.ts";

/** The bills of no session have no revision, so they are counted again this often. */
const STRAYS_MS = 30_000;

type Counts = Map<string | undefined, { version: string; config: Config; stats: Stats }>;

/** An open page asks every two seconds, so a session is counted again only when it, or the settings, have changed. */
const counted = new WeakMap<Store, Counts>();

export async function overviewOf({ store, config }: { store: Store; config: Config }): Promise<Overview> {
  const before = counted.get(store);
  const now: Counts = new Map();
  const count = async (id: string | undefined, version: string) => {
    const known = before?.get(id);
    const current = known?.version === version && known.config === config ? known.stats : undefined;
    // Replies stream between one session and the next.
    const stats =
      current ?? tally({ sessionId: id ?? "", ledger: await breathe().then(() => store.ledger(id)), config });
    now.set(id, { version, config, stats });
    return stats;
  };
  const sessions: Card[] = [];
  for (const { id, title, model, createdAt, updatedAt: at, revision, compressPending } of await store.sessions()) {
    const stats = await count(id, `${createdAt} ${revision}`);
    sessions.push({ id, title, model, at, revision, compressPending, ...savingsOf(stats) });
  }
  await count(undefined, `${sessions.length} ${Math.floor(Date.now() / STRAYS_MS)}`);
  counted.set(store, now);
  return { sessions, total: savingsOf(addStats(Array.from(now.values(), ({ stats }) => stats))) };
}
