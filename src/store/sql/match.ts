import { setImmediate as breathe } from "node:timers/promises";
import { isUnavailable } from "../../base/errors.ts";
import { sum } from "../../base/lists.ts";
import { echoTerm } from "../index/terms.ts";
import type { Matches, Posting, Probe } from "../store.ts";
import { type Dialect, type Statement, sql } from "./database.ts";
import { indexWaiting, SESSIONS_WAITING } from "./index-waiting.ts";
import { inTheSession, ORIGINAL_IDS, PASSAGE_IDS, type Tenant, toKey, toText } from "./tenant.ts";

// The most matches of one probe, and the most originals whose text is read for a literal that the index cannot narrow.
const IN_A_SESSION = { most: 2000, scanned: 2 ** 24 };
const ACROSS_THE_STORE = { most: 200, scanned: 1000 };
const MOST_ECHOES = 50;
/** About how many passages there are for each one that was said. Across the store they are not counted. */
const PASSAGES_FOR_EACH_SAID = 15;

/** Adds what the session notes of each original. Given a join, PostgreSQL may choose to read the whole table. */
function withHoldings(query: string): string {
  const field = (name: string) => `(SELECT ${name} FROM session_originals WHERE id = matched.holding) AS ${name}`;
  return `SELECT matched.*, ${["kind", "message", "at", "standing"].map(field).join(", ")} FROM (${query}) matched`;
}

function queryFor({ terms, literal, among, oneOfEachShape }: Probe, dialect: Dialect, inSession: boolean): string {
  const within = (id: string, ids: number) => (inSession ? `AND ${id} ${inTheSession(ids)}` : "");
  // SQLite keeps the order of a CROSS JOIN.
  const passages = `FROM passage_search CROSS JOIN passages found
    WHERE ${dialect.hasTerms} AND found.id = passage_search.rowid AND found.tenant = @tenant
    ${within("passage_search.rowid", PASSAGE_IDS)} ${dialect.newestFirst}`;
  const indexed = `SELECT holding, said, start, length, shape ${passages}`;
  if (oneOfEachShape && among === "passages")
    return `SELECT holding, said, start, length, shape FROM passages WHERE id IN (
      SELECT max(id) FROM (SELECT found.id, shape ${passages} LIMIT @scanned) matching GROUP BY shape)
      ORDER BY id DESC LIMIT @most`;
  if (literal === undefined) return `${indexed} LIMIT @most`;
  const newest = `SELECT id AS holding, CASE WHEN kind IN ('user', 'assistant') THEN 1 ELSE 0 END AS said
    FROM session_originals WHERE tenant = @tenant ${within("id", ORIGINAL_IDS)} ORDER BY id DESC`;
  // The second LIMIT keeps the planner from reading an original's text once for each of its passages.
  return `SELECT holding, said FROM (
      SELECT DISTINCT holding, said FROM (${terms.length ? indexed : newest} LIMIT @scanned) some_rows
      ORDER BY holding DESC LIMIT @scanned) narrowed
    WHERE (SELECT text ${dialect.like} @pattern ESCAPE '!' FROM originals WHERE media_type IS NULL
      AND id = (SELECT original FROM session_originals WHERE id = narrowed.holding))
    LIMIT @most`;
}

function sizeQuery(inSession: boolean): string {
  const total = (value: string) => `CAST(coalesce(sum(${value}), 0) AS BIGINT)`;
  const [originals, passages, said, rows] = inSession
    ? [
        `(SELECT count(*) FROM session_originals WHERE id ${inTheSession(ORIGINAL_IDS)})`,
        "count(*)",
        total("said"),
        `passages WHERE id ${inTheSession(PASSAGE_IDS)}`,
      ]
    : [
        total("originals"),
        total("passages"),
        `${total("passages")} / ${PASSAGES_FOR_EACH_SAID}`,
        "sessions WHERE tenant = @tenant",
      ];
  return `SELECT ${originals} AS originals, ${passages} AS passages, ${said} AS said FROM ${rows}`;
}

export interface Matching {
  sessionIds?: string[];
  probes: Probe[];
  /** Text that waits for the index is indexed first. This is called between the steps of that work. */
  onIndexing?(): void;
}

export async function match(tenant: Tenant, { sessionIds, probes, onIndexing }: Matching): Promise<Matches> {
  const scopes = sessionIds?.map(toKey) ?? [undefined];
  const bounds = sessionIds ? IN_A_SESSION : ACROSS_THE_STORE;
  const queries = probes.map((probe) => ({
    ...bounds,
    text: withHoldings(queryFor(probe, tenant.dialect, Boolean(sessionIds))),
    terms: (probe.among === "echoes" ? probe.terms.map(echoTerm) : probe.terms).join(" "),
    pattern: `%${toText(probe.literal ?? "")
      .slice(1, -1)
      .replace(/[%_!]/g, "!$&")}%`,
    ...(probe.among === "echoes" && { most: MOST_ECHOES }),
  }));
  const batch = [{ text: sizeQuery(Boolean(sessionIds)) }, ...queries].flatMap(({ text, ...values }) =>
    scopes.map((session) => sql(text, { ...values, session })),
  );
  const found = await readWithAllIndexed(tenant, batch, scopes, onIndexing);
  const answersTo = <Row>(query: number) => found.slice(query * scopes.length, (query + 1) * scopes.length) as Row[][];
  const sizes = answersTo<{ originals: number; passages: number; said: number }>(0).flat();
  return {
    passages: sum(sizes, ({ originals, passages }) => Math.max(originals, passages)),
    said: sum(sizes, ({ said }) => said),
    matches: queries.map(({ most }, index) => ({
      postings: answersTo<Posting>(index + 1).flat(),
      truncated: answersTo(index + 1).some(({ length }) => length === most),
    })),
  };
}

/** Nearly always nothing waits for the index, and this is one round trip. */
async function readWithAllIndexed(
  tenant: Tenant,
  batch: Statement[],
  scopes: (string | undefined)[],
  onIndexing?: () => void,
) {
  const [waiting, ...found] = await tenant.read([sql<{ key: string }>(SESSIONS_WAITING), ...batch]);
  const behind = waiting.filter(({ key }) => scopes.includes(key) || scopes.includes(undefined));
  if (!behind.length) return found;
  try {
    for (const { key } of behind) await indexWaiting(tenant, key, () => breathe(onIndexing?.()));
  } catch (error) {
    // A store that cannot be written can still be searched, but for its newest texts.
    if (!isUnavailable(error)) throw error;
  }
  return tenant.read(batch);
}
