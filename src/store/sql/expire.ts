import { setImmediate as breathe } from "node:timers/promises";
import type { Config } from "../../config/schema.ts";
import { type Database, sql } from "./database.ts";
import { deleteSession } from "./forget.ts";
import { Tenant } from "./tenant.ts";

const DAY_MS = 86_400_000;

export interface Expired {
  sessions: number;
  /** The store is still past its size, since all that is left is in use. */
  oversize: boolean;
}

/** Forgets every tenant's sessions that are too old, then the least lately used while the store is too large. */
export async function expire(database: Database, { days, max_mb }: Config["retention"], now: number): Promise<Expired> {
  const inUseSince = now - DAY_MS;
  const keptSince = days ? now - days * DAY_MS : 0;
  const tooLarge = async () => max_mb > 0 && (await database.size()) > max_mb * 2 ** 20;
  const idle = await new Tenant(database, "").all(
    sql<{ tenant: string; key: string; used_at: number; renamed: number }>(
      "SELECT tenant, key, used_at, renamed FROM sessions WHERE used_at < @inUseSince ORDER BY used_at, id",
      { inUseSince },
    ),
  );
  const gone = [];
  for (const session of idle) {
    if (session.used_at >= keptSince && !(await tooLarge())) break;
    if (await deleteSession(new Tenant(database, session.tenant), session.key, inUseSince)) gone.push(session);
    await breathe();
  }
  // A side request leaves a bill though its session never begins.
  const strays = ["bills", "rounds"].map((table) =>
    sql(
      `DELETE FROM ${table} WHERE at < @keptSince
         AND NOT EXISTS (SELECT 1 FROM sessions WHERE sessions.tenant = ${table}.tenant AND sessions.key = ${table}.session)`,
      { keptSince },
    ),
  );
  await database.write(strays, { exclusive: [] });
  if (gone.length) await database.reclaim();
  return { sessions: gone.filter(({ renamed }) => !renamed).length, oversize: await tooLarge() };
}
