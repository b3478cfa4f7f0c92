import { sum } from "../../util/lists.ts";
import type { Match, Probe, Store } from "../store.ts";
import { type Dialect, sql } from "./database.ts";
import { IN_THE_SESSION } from "./originals.ts";
import { keyOf, type Tenant, toText } from "./tenant.ts";

// The most matches of one probe, and the most originals whose text is read for a literal that the index cannot narrow.
const IN_A_SESSION = { most: 5000, scanned: 2 ** 24 };
const ACROSS_THE_STORE = { most: 200, scanned: 1000 };

function queryFor({ terms, literal }: Probe, dialect: Dialect, inSession: boolean): string {
  const within = (id: string) => (inSession ? `AND ${id} ${IN_THE_SESSION}` : "");
  // SQLite keeps the order of a CROSS JOIN.
  const indexed = `SELECT held.id, held.original FROM search CROSS JOIN session_originals held
    WHERE ${dialect.hasTerms} AND held.id = search.rowid AND held.tenant = @tenant ${within("search.rowid")}
    ${dialect.newestFirst}`;
  if (literal === undefined) return `${indexed} LIMIT @most`;
  const newest = `SELECT id, original FROM session_originals WHERE tenant = @tenant ${within("id")} ORDER BY id DESC`;
  return `SELECT id FROM (${terms.length ? indexed : newest} LIMIT @scanned) held
    WHERE (SELECT text ${dialect.like} @pattern ESCAPE '!' FROM originals WHERE id = held.original AND media_type IS NULL)
    LIMIT @most`;
}

export async function matchOriginals(
  tenant: Tenant,
  { sessionIds, probes }: Parameters<Store["match"]>[0],
): Promise<{ total: number; matches: Match[] }> {
  const scopes = sessionIds?.map(keyOf) ?? [undefined];
  const bounds = sessionIds ? IN_A_SESSION : ACROSS_THE_STORE;
  const count = sessionIds
    ? `SELECT count(*) AS id FROM session_originals WHERE id ${IN_THE_SESSION}`
    : "SELECT CAST(coalesce(sum(originals), 0) AS BIGINT) AS id FROM sessions WHERE tenant = @tenant";
  const queries = probes.map((probe) => ({
    text: queryFor(probe, tenant.dialect, Boolean(sessionIds)),
    terms: probe.terms.join(" "),
    pattern: `%${toText(probe.literal ?? "")
      .slice(1, -1)
      .replace(/[%_!]/g, "!$&")}%`,
  }));
  const found = await tenant.read(
    [{ text: count }, ...queries].flatMap(({ text, ...values }) =>
      scopes.map((session) => sql<{ id: number }>(text, { ...values, ...bounds, session })),
    ),
  );
  const answersTo = (query: number) => found.slice(query * scopes.length, (query + 1) * scopes.length);
  return {
    total: sum(answersTo(0).flat(), ({ id }) => id),
    matches: probes.map((_, index) => ({
      ids: answersTo(index + 1).flatMap((rows) => rows.map(({ id }) => id)),
      truncated: answersTo(index + 1).some(({ length }) => length === bounds.most),
    })),
  };
}
