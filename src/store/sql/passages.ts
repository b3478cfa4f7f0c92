import { isSaid, type Passage, shapeOfPassage, splitIntoPassages, termsOfPassage } from "../index/passages.ts";
import { createTermReader } from "../index/terms.ts";
import type { StoredOriginal } from "../rows.ts";
import { type Dialect, type Statement, sql, type Values } from "./database.ts";
import { ORIGINAL_IDS, PASSAGE_IDS, THE_SESSION, toText } from "./tenant.ts";

/** A passage with its original, which stands at a `place` in its session's range of ids. */
export interface PlacedPassage extends Passage {
  original: StoredOriginal;
  place: number;
}

export const placePassages = (original: StoredOriginal, place: number): PlacedPassage[] =>
  splitIntoPassages(original).map((passage) => ({ ...passage, original, place }));

/**
 * Indexes passages. Their ids count from the SQL value `idsFrom`, and their originals' places from `placesFrom`. One
 * whose original has no row there, because the session held it already, is passed over.
 */
export function writePassages(
  dialect: Dialect,
  passages: PlacedPassage[],
  { idsFrom, placesFrom, values }: { idsFrom: string; placesFrom: string; values: Values & { session: string } },
  termsIn = createTermReader(),
): Statement[] {
  if (!passages.length) return [];
  const field = (index: number) => `CAST(given.value ->> ${index} AS BIGINT)`;
  const id = `sessions.id * ${PASSAGE_IDS} + ${idsFrom} + ${field(0)}`;
  const holding = `sessions.id * ${ORIGINAL_IDS} + ${placesFrom} + ${field(1)}`;
  const from = `FROM sessions CROSS JOIN ${dialect.rows("@rows")}
    WHERE ${THE_SESSION} AND (SELECT 1 FROM session_originals held WHERE held.id = ${holding}) IS NOT NULL`;
  const valuesWith = (fields: (passage: PlacedPassage) => unknown[]) => ({
    ...values,
    rows: toText(passages.map((passage, index) => [index, passage.place, ...fields(passage)])),
  });
  return [
    sql(
      `INSERT INTO passages (id, tenant, holding, said, start, length, shape)
       SELECT ${id}, @tenant, ${holding}, ${field(2)}, ${field(3)}, ${field(4)}, ${field(5)} ${from}`,
      valuesWith((one) => [Number(isSaid(one.original)), one.start, one.length, shapeOfPassage(one.original, one)]),
    ),
    sql(
      `INSERT INTO passage_search (rowid, terms) SELECT ${id}, ${dialect.terms("given.value ->> 2")} ${from}`,
      valuesWith((one) => [termsOfPassage(one.original, one, termsIn).join(" ")]),
    ),
  ];
}

/** Uses up this many of the session's passage ids. */
export const countPassages = (session: string, count: number): Statement =>
  sql(`UPDATE sessions SET passages = passages + @count WHERE ${THE_SESSION}`, { session, count });
