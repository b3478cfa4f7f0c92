import { indexPassages, isSaid } from "../index/passages.ts";
import { createTermReader } from "../index/terms.ts";
import type { StoredOriginal } from "../rows.ts";
import { type Dialect, type Statement, sql } from "./database.ts";
import { ORIGINAL_IDS, PASSAGE_IDS } from "./id-ranges.ts";
import { THE_SESSION, toText } from "./tenant.ts";

const PASSAGES_IN_ONE_STATEMENT = 2000;

/**
 * Indexes the passages of originals. Each stands at a `place` in its session's range of ids, counted from the SQL value
 * `placesFrom`. One that has no row there, because the session held it already, is passed over.
 */
export function writePassages(options: {
  dialect: Dialect;
  session: string;
  originals: { original: StoredOriginal; place: number }[];
  placesFrom: string;
}): Statement[] {
  const { dialect, session, originals, placesFrom } = options;
  const termsIn = createTermReader();
  const passages = originals.flatMap(({ original, place }) =>
    indexPassages(original, termsIn).map(({ start, length, shape, terms }) => ({
      row: [place, Number(isSaid(original)), start, length, shape],
      terms: terms.join(" "),
    })),
  );
  const field = (index: number) => `CAST(given.value ->> ${index} AS BIGINT)`;
  const id = `sessions.id * ${PASSAGE_IDS} + sessions.passages + ${field(0)}`;
  const holding = `sessions.id * ${ORIGINAL_IDS} + ${placesFrom} + ${field(1)}`;
  const from = `FROM sessions CROSS JOIN ${dialect.rows("@rows")}
    WHERE ${THE_SESSION} AND (SELECT 1 FROM session_originals held WHERE held.id = ${holding}) IS NOT NULL`;

  const batch: Statement[] = [];
  for (let first = 0; first < passages.length; first += PASSAGES_IN_ONE_STATEMENT) {
    const some = passages.slice(first, first + PASSAGES_IN_ONE_STATEMENT);
    batch.push(
      sql(
        `INSERT INTO passages (id, tenant, holding, said, start, length, shape)
         SELECT ${id}, @tenant, ${holding}, ${field(2)}, ${field(3)}, ${field(4)}, ${field(5)} ${from}`,
        { session, rows: toText(some.map(({ row }, index) => [first + index, ...row])) },
      ),
      sql(`INSERT INTO passage_search (rowid, terms) SELECT ${id}, ${dialect.terms("given.value ->> 2")} ${from}`, {
        session,
        rows: toText(some.map(({ row, terms }, index) => [first + index, row[0], terms])),
      }),
    );
  }
  const counted = `UPDATE sessions SET passages = passages + @count WHERE ${THE_SESSION}`;
  return [...batch, sql(counted, { session, count: passages.length })];
}
