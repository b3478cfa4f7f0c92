import { setImmediate as breathe } from "node:timers/promises";
import type { Config } from "../../config/schema.ts";
import { sum } from "../../util/lists.ts";
import { type Database, sql } from "./database.ts";
import { deleteSession } from "./forget.ts";
import { Tenant } from "./tenant.ts";

const DAY_MS = 86_400_000;

export interface Expired {
  sessions: number;
  /** The store is still past its size, since all that is left is in use. */
  oversize: boolean;
}

interface Row {
  tenant: string;
  key: string;
  used_at: number;
  renamed: number;
  bytes: number;
}

/** Forgets every tenant's sessions that are too old, then the least lately used while the store is too large. */
export async function expire(database: Database, { days, max_mb }: Config["retention"], now: number): Promise<Expired> {
  const inUseSince = now - DAY_MS;
  const keptSince = days ? now - days * DAY_MS : 0;
  const left = await new Tenant(database, "").all(
    sql<Row>("SELECT tenant, key, used_at, renamed, bytes FROM sessions ORDER BY used_at, id"),
  );
  let sessions = 0;
  const forgetOldest = async (count: number) => {
    for (const { tenant, key, renamed } of left.splice(0, count)) {
      if ((await deleteSession(new Tenant(database, tenant), key, inUseSince)) && !renamed) sessions++;
      await breathe();
    }
    if (count) await database.reclaim();
  };
  const idleSince = (time: number) => left.filter(({ used_at }) => used_at < time);

  // A side request leaves a bill though its session never begins.
  const strays = `DELETE FROM bills WHERE at < @keptSince
    AND NOT EXISTS (SELECT 1 FROM sessions WHERE sessions.tenant = bills.tenant AND sessions.key = bills.session)`;
  await database.write([sql(strays, { keptSince })], { exclusive: [] });
  await forgetOldest(idleSince(keptSince).length);
  for (;;) {
    const excessShare = max_mb ? 1 - (max_mb * 2 ** 20) / (await database.size()) : 0;
    const idle = idleSince(inUseSince);
    if (excessShare <= 0 || !idle.length) return { sessions, oversize: excessShare > 0 };
    // The size falls only once the index is merged, so each session is taken to fill the store as its text does.
    let excess = excessShare * sum(left, ({ bytes }) => bytes);
    let count = 0;
    do excess -= idle[count++]?.bytes ?? 0;
    while (excess > 0 && count < idle.length);
    await forgetOldest(count);
  }
}
