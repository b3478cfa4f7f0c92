import type { Config } from "../../base/config/schema.ts";
import type { Store } from "../../store/store.ts";
import { addStats } from "./add-stats.ts";
import type { Stats } from "./stats.ts";
import { STRAYS, tallySessions } from "./tally-sessions.ts";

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
  // The whole store also has the side requests that belong to no session.
  const sessions =
    sessionId == null ? [...(await store.sessions()), { id: STRAYS }] : [sessionId].flat().map((id) => ({ id }));
  const all = await tallySessions({ store, sessions, config, since });
  return addStats(Array.from(all.values(), ({ stats }) => stats));
}
