import { setImmediate as breathe } from "node:timers/promises";
import { forbid, sql } from "./database.ts";
import { inTheSession, ORIGINAL_IDS } from "./id-ranges.ts";
import { type OriginalRow, SELECT_ORIGINALS, toStoredOriginal } from "./originals.ts";
import { writePassages } from "./passages.ts";
import type { Tenant } from "./tenant.ts";

// An original that is stored but not yet indexed by passage stands on a list. It leaves the list in the transaction that
// indexes it. Each transaction is short, since on SQLite every other writer waits for it.

export const MOST_ORIGINALS = 100;
const MOST_BYTES = 100_000;

/** The size of the text of the session's original `held`. */
export const BYTES_HELD = "(SELECT octet_length(text) FROM originals WHERE id = held.original)";

/** The ids of as many of the first rows as make one step, and of one at least. */
export function takeOneStep(rows: { id: number; bytes: number }[]): number[] {
  const ids: number[] = [];
  let total = 0;
  for (const { id, bytes } of rows) {
    total += bytes;
    if (ids.length && total > MOST_BYTES) break;
    ids.push(id);
  }
  return ids;
}

/** Indexes these originals of a session, which follow each other on a list, and takes them off it. */
export async function indexListed(
  tenant: Tenant,
  { session, ids, list }: { session: string; ids: number[]; list: { table: string; id: string } },
): Promise<void> {
  const range = { session, first: Math.min(...ids), last: Math.max(...ids), count: ids.length };
  const inOrder = ids.toSorted((a, b) => a - b);
  const rows = await tenant.read(
    inOrder.map((id) => sql<OriginalRow>(`${SELECT_ORIGINALS} AND held.id = @id`, { id })),
  );
  const originals = inOrder.flatMap((id, index) =>
    (rows[index] ?? []).map((row) => ({ original: toStoredOriginal(row), place: id % ORIGINAL_IDS })),
  );
  const listed = `FROM ${list.table} WHERE ${list.id} BETWEEN @first AND @last`;
  await tenant.write(
    [
      // Another thread or process may have indexed them meanwhile, or forgotten them.
      forbid(
        `SELECT 1 WHERE (SELECT count(*) ${listed} AND ${list.id} ${inTheSession(ORIGINAL_IDS)}) <> @count`,
        range,
      ),
      ...writePassages({ dialect: tenant.dialect, session, originals, placesFrom: "0" }),
      sql(`DELETE ${listed}`, range),
    ],
    [session],
  );
}

/** Indexes all that a session has on the list `to_index`, oldest first. */
export async function indexWaiting(tenant: Tenant, session: string): Promise<void> {
  const oldest = sql<{ id: number; bytes: number }>(
    `SELECT held.id, ${BYTES_HELD} AS bytes
     FROM (SELECT id FROM to_index WHERE id ${inTheSession(ORIGINAL_IDS)} ORDER BY id LIMIT ${MOST_ORIGINALS}) oldest
     CROSS JOIN session_originals held WHERE held.id = oldest.id ORDER BY held.id`,
    { session },
  );
  for (let rows = await tenant.all(oldest); rows.length; rows = await tenant.all(oldest)) {
    const ids = takeOneStep(rows);
    await indexListed(tenant, { session, ids, list: { table: "to_index", id: "id" } });
    if (ids.length === rows.length && rows.length < MOST_ORIGINALS) return;
    await breathe();
  }
}

/** The keys of the tenant's sessions that have originals on the list `to_index`. */
export const SESSIONS_WAITING = `SELECT key FROM (
    SELECT (SELECT key FROM sessions WHERE sessions.id = waiting.session AND tenant = @tenant) AS key
    FROM (SELECT DISTINCT id / ${ORIGINAL_IDS} AS session FROM to_index) waiting) keys
  WHERE key IS NOT NULL`;
