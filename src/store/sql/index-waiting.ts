import { setImmediate as breathe } from "node:timers/promises";
import { createTermReader } from "../index/terms.ts";
import { forbid, sql } from "./database.ts";
import { readOriginals } from "./originals.ts";
import { countPassages, placePassages, writePassages } from "./passages.ts";
import { inTheSession, ORIGINAL_IDS, type Tenant, THE_SESSION } from "./tenant.ts";

// An original that is stored but not yet indexed stands on the list `to_index`, until the transaction that indexes its
// last passage. Each transaction is short, since on SQLite every other writer waits for it. So a long original takes many.
// The first sets aside the ids of all its passages, which must follow each other, and the list notes how far it has come.

const MOST_ORIGINALS = 400;
const MOST_BYTES = 500_000;
const MOST_PASSAGES = 700;

interface Waiting {
  id: number;
  bytes: number;
  /** How many of its passages are in the index. */
  indexed: number;
}

/** As many of the first rows as make one step, and one at least. One that is too long for a step comes alone. */
function takeOneStep(rows: Waiting[]): Waiting[] {
  let total = 0;
  return rows.filter(({ bytes }, index) => {
    total += bytes;
    return !index || total <= MOST_BYTES;
  });
}

/**
 * Indexes all that a session has on the list, oldest first. Between two steps it awaits `rest`, which is told if the
 * last was in vain, as another thread or process had indexed those originals meanwhile, or forgotten them.
 */
export async function indexWaiting(
  tenant: Tenant,
  session: string,
  rest: (wasInVain: boolean) => Promise<unknown> = () => breathe(),
): Promise<void> {
  const termsIn = createTermReader();
  const oldest = sql<Waiting>(
    `SELECT id, indexed, coalesce((SELECT octet_length(text) FROM originals
       WHERE id = (SELECT original FROM session_originals WHERE id = oldest.id)), 0) AS bytes
     FROM (SELECT * FROM to_index WHERE id ${inTheSession(ORIGINAL_IDS)} ORDER BY id LIMIT ${MOST_ORIGINALS}) oldest ORDER BY id`,
    { session },
  );

  async function indexSome(rows: Waiting[]): Promise<boolean> {
    const ids = rows.map(({ id }) => id);
    const originals = await readOriginals(tenant, ids);
    const passages = originals.flatMap((one, index) =>
      one ? placePassages(one, (ids[index] ?? 0) % ORIGINAL_IDS) : [],
    );
    const listed = `id BETWEEN @first AND @last AND id ${inTheSession(ORIGINAL_IDS)}`;
    const size = (rows[0]?.bytes ?? 0) > MOST_BYTES ? MOST_PASSAGES : passages.length;
    for (let indexed = rows[0]?.indexed ?? 0; ; indexed += size) {
      const values = { session, first: ids[0], last: ids.at(-1), count: ids.length, indexed, size };
      const setAside = `UPDATE to_index SET first_passage = (SELECT passages FROM sessions WHERE ${THE_SESSION}) WHERE ${listed}`;
      const idsFrom = "(SELECT first_passage + indexed FROM to_index WHERE id = @first)";
      const step = passages.slice(indexed, indexed + size);
      const isLast = indexed + size >= passages.length;
      const batch = [
        forbid(
          `SELECT 1 WHERE (SELECT count(*) FROM to_index WHERE ${listed} AND indexed = @indexed) <> @count`,
          values,
        ),
        ...(indexed ? [] : [sql(setAside, values), countPassages(session, passages.length)]),
        ...writePassages(tenant.dialect, step, { idsFrom, placesFrom: "0", values }, termsIn),
        sql(
          `${isLast ? "DELETE FROM to_index" : "UPDATE to_index SET indexed = indexed + @size"} WHERE ${listed}`,
          values,
        ),
      ];
      if (!(await tenant.write(batch, [session]))) return false;
      if (isLast) return true;
      await rest(false);
    }
  }

  for (let rows = await tenant.all(oldest); rows.length; rows = await tenant.all(oldest)) {
    const some = takeOneStep(rows);
    const isDone = await indexSome(some);
    if (isDone && some.length === rows.length && rows.length < MOST_ORIGINALS) return;
    await rest(!isDone);
  }
}

/** The keys of the tenant's sessions that have originals on the list `to_index`. */
export const SESSIONS_WAITING = `SELECT key FROM (
    SELECT (SELECT key FROM sessions WHERE sessions.id = waiting.session AND tenant = @tenant) AS key
    FROM (SELECT DISTINCT id / ${ORIGINAL_IDS} AS session FROM to_index) waiting) keys
  WHERE key IS NOT NULL`;
