import type { Config } from "../config/schema.ts";
import type { Store } from "../store/store.ts";
import { addStats, type Stats, tally } from "./tally.ts";

export interface StatsOptions {
  /** One session or several. Without it, the whole store. */
  sessionId?: string | string[];
  /** In milliseconds since 1970. */
  since?: number;
}

export async function readStats(
  { store, config }: { store: Store; config: Config },
  { sessionId, since }: StatsOptions = {},
): Promise<Stats> {
  // `undefined` stands for the side requests that belong to no session.
  const ids = sessionId == null ? [...(await store.sessions()).map(({ id }) => id), undefined] : [sessionId].flat();
  const all: Stats[] = [];
  for (const id of ids) all.push(tally({ sessionId: id ?? "", ledger: await store.ledger(id), config, since }));
  return addStats(all);
}
