import { type Database, sql } from "./database.ts";
import { BYTES_HELD, indexListed, MOST_ORIGINALS, takeOneStep } from "./index-waiting.ts";
import { Tenant } from "./tenant.ts";

// Format version 1 indexed whole originals, in the table `search`. That table is now a list of what is still to be
// indexed by passage, and a search finds each original in one index or the other.

/** Indexes a few of those originals, from the newest session that has any. False where none is left. */
export async function reindexSome(database: Database): Promise<boolean> {
  const waiting = await new Tenant(database, "").all(
    sql<{ id: number; tenant: string; session: string; bytes: number }>(
      `SELECT held.id, held.tenant, (SELECT key FROM sessions WHERE id = held.session) AS session, ${BYTES_HELD} AS bytes
       FROM (SELECT rowid AS id FROM search ORDER BY rowid DESC LIMIT ${MOST_ORIGINALS}) newest
       CROSS JOIN session_originals held WHERE held.id = newest.id ORDER BY held.id DESC`,
    ),
  );
  const [newest] = waiting;
  if (!newest) return false;
  const { session, tenant } = newest;
  const ids = takeOneStep(waiting.filter((row) => row.session === session && row.tenant === tenant));
  await indexListed(new Tenant(database, tenant), { session, ids, list: { table: "search", id: "rowid" } });
  return true;
}
