import { type Database, forbid, sql } from "./database.ts";
import { ORIGINAL_IDS } from "./id-ranges.ts";
import { type OriginalRow, originalOf, SELECT_ORIGINALS } from "./originals.ts";
import { writePassages } from "./passages.ts";
import { Tenant } from "./tenant.ts";

// Format version 1 indexed whole originals, in the table `search`. That table is now the list of what is still to be
// indexed by passage. An original leaves it in the transaction that indexes it, so a search finds it in one or the other.

const MOST_ORIGINALS = 100;
const MOST_BYTES = 100_000;

/** Indexes a few of those originals, from the newest session that has any. False where none is left. */
export async function reindexSome(database: Database): Promise<boolean> {
  const waiting = await new Tenant(database, "").all(
    sql<{ id: number; tenant: string; session: string; bytes: number }>(
      `SELECT held.id, held.tenant, (SELECT key FROM sessions WHERE id = held.session) AS session,
         (SELECT octet_length(text) FROM originals WHERE id = held.original) AS bytes
       FROM (SELECT rowid AS id FROM search ORDER BY rowid DESC LIMIT ${MOST_ORIGINALS}) newest
       CROSS JOIN session_originals held WHERE held.id = newest.id ORDER BY held.id DESC`,
    ),
  );
  const [newest] = waiting;
  if (!newest) return false;
  const { session } = newest;
  const ids: number[] = [];
  let bytes = 0;
  for (const row of waiting) {
    bytes += row.bytes;
    if (row !== newest && (row.session !== session || row.tenant !== newest.tenant || bytes > MOST_BYTES)) break;
    ids.unshift(row.id);
  }

  const tenant = new Tenant(database, newest.tenant);
  const rows = await tenant.read(ids.map((id) => sql<OriginalRow>(`${SELECT_ORIGINALS} AND held.id = @id`, { id })));
  const originals = ids.flatMap((id, index) =>
    (rows[index] ?? []).map((row) => ({ original: originalOf(row), place: id % ORIGINAL_IDS })),
  );
  const range = { first: ids[0], last: newest.id, count: ids.length };
  const inRange = "FROM search WHERE rowid BETWEEN @first AND @last";
  await tenant.write(
    [
      // Another process may have indexed them meanwhile, or forgotten them.
      forbid(`SELECT 1 WHERE (SELECT count(*) ${inRange}) <> @count`, range),
      ...writePassages({ dialect: database.dialect, session, originals, placesFrom: "0" }),
      sql(`DELETE ${inRange}`, range),
    ],
    [session],
  );
  return true;
}
