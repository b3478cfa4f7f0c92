import { sum } from "../../util/lists.ts";
import type { Match, Probe, Store } from "../store.ts";
import type { Connection } from "./connection.ts";
import { idRange } from "./originals.ts";
import { sessionRow } from "./sessions.ts";

// The most matches of one probe, and the most originals whose text is read for a literal that the index cannot narrow.
const IN_A_SESSION = { most: 5000, scanned: 2 ** 24 };
const ACROSS_THE_STORE = { most: 200, scanned: 1000 };
const EVERY_ID = { first: 0n, last: 2n ** 53n };

const INDEXED = `
  SELECT held.id, held.original FROM search CROSS JOIN session_originals held ON held.id = search.rowid
  WHERE search MATCH @terms AND search.rowid BETWEEN @first AND @last AND held.tenant = @tenant
  ORDER BY search.rowid DESC`;
const NEWEST =
  "SELECT id, original FROM session_originals WHERE id BETWEEN @first AND @last AND tenant = @tenant ORDER BY id DESC";

function sqlOf({ terms, literal }: Probe): string {
  if (literal === undefined) return `${INDEXED} LIMIT @most`;
  return `SELECT held.id FROM (${terms.length ? INDEXED : NEWEST} LIMIT @scanned) held CROSS JOIN originals o ON o.id = held.original
    WHERE o.media_type IS NULL AND o.text LIKE @pattern ESCAPE '!' LIMIT @most`;
}

export function matchOriginals(db: Connection, { sessionIds, probes }: Parameters<Store["match"]>[0]) {
  // No session has the id 0, so an unknown one matches nothing.
  const ranges = sessionIds?.map((name) => idRange(sessionRow(db, name)?.id ?? 0));
  const bounds = ranges ? IN_A_SESSION : ACROSS_THE_STORE;
  const match = (probe: Probe): Match => {
    const terms = probe.terms.map((term) => `"${term}"`).join(" ");
    // Text is stored as a JSON string.
    const pattern = `%${JSON.stringify(probe.literal ?? "")
      .slice(1, -1)
      .replace(/[%_!]/g, "!$&")}%`;
    const rows = (ranges ?? [EVERY_ID]).map((range) =>
      db.all<{ id: number }>(sqlOf(probe), { ...range, ...bounds, terms, pattern }),
    );
    return { ids: rows.flat().map(({ id }) => id), truncated: rows.some(({ length }) => length === bounds.most) };
  };
  const count = (sql: string, range = EVERY_ID) => db.get<{ n: number | null }>(sql, range)?.n ?? 0;
  const total = ranges
    ? sum(ranges, (range) => count("SELECT count(*) n FROM session_originals WHERE id BETWEEN @first AND @last", range))
    : count("SELECT max(id) n FROM originals");
  return { total, matches: probes.map(match) };
}
