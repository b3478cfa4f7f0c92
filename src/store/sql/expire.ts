import { setImmediate as breathe } from "node:timers/promises";
import type { Config } from "../../base/config/schema.ts";
import { sum } from "../../base/lists.ts";
import { type Database, sql } from "./database.ts";
import { deleteSession } from "./forget.ts";
import { pickOverShare } from "./shares.ts";
import { deleteStrayBills } from "./stray-bills.ts";
import { Tenant } from "./tenant.ts";

const DAY_MS = 86_400_000;

export interface Expired {
  sessions: number;
  /** The store is still past its size, since the tenants that are over their share have only sessions in use. */
  oversize: boolean;
}

interface Row {
  tenant: string;
  key: string;
  used_at: number;
  renamed: number;
  bytes: number;
}

/**
 * Forgets every tenant's sessions that are too old. Then, while the store is too large, it forgets the least lately used
 * sessions of the tenants that are over their share. It stops between two sessions once `isTimeUp`.
 */
export async function expire(
  database: Database,
  { days, max_mb }: Config["retention"],
  now: number,
  isTimeUp = () => false,
): Promise<Expired> {
  const inUseSince = now - DAY_MS;
  const oldestFirst = () =>
    new Tenant(database, "").all(
      sql<Row>("SELECT tenant, key, used_at, renamed, bytes FROM sessions ORDER BY used_at, id"),
    );
  let sessions = 0;
  const forget = async (rows: Row[]) => {
    for (const { tenant, key, renamed } of rows) {
      if ((await deleteSession(new Tenant(database, tenant), key, inUseSince)) && !renamed) sessions++;
      if (isTimeUp()) break;
      await breathe();
    }
    if (rows.length) await database.reclaim();
  };

  // What a stopped process left behind must not count towards the size.
  if (await database.isReclaimDue()) await database.reclaim();
  if (days) {
    const keptSince = now - days * DAY_MS;
    await deleteStrayBills(database, keptSince);
    await forget((await oldestFirst()).filter(({ used_at }) => used_at < keptSince));
  }
  for (;;) {
    const partThatFits = max_mb ? (max_mb * 2 ** 20) / (await database.size()) : 1;
    if (partThatFits >= 1 || (sessions && isTimeUp())) return { sessions, oversize: false };
    // The size of one session in the file is not known, so each is taken to fill the store as its text does.
    const left = await oldestFirst();
    const room = partThatFits * sum(left, ({ bytes }) => bytes);
    const picked = pickOverShare({ sessions: left, room, isIdle: ({ used_at }) => used_at < inUseSince });
    if (!picked.length) return { sessions, oversize: true };
    await forget(picked);
  }
}
