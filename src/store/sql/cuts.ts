import { deflateSync, inflateSync } from "node:zlib";
import type { Cut, Edits } from "../../core/policy/cut.ts";
import type { StoredCut } from "../rows.ts";
import { type Statement, sql } from "./database.ts";
import { type Tenant, toText } from "./tenant.ts";

export interface CutRow {
  id: string;
  extends: string | null;
  /** Null for the cut that the caller has. */
  body: Buffer | null;
}

export function insertCut({ id, extends: base, compaction, edits, pinned }: StoredCut): Statement {
  const insert =
    "INSERT INTO cuts (tenant, id, extends, body) VALUES (@tenant, @id, @base, @body) ON CONFLICT DO NOTHING";
  return sql(insert, { id, base, body: deflateSync(toText({ compaction, edits, pinned })) });
}

export function toStoredCut({ id, extends: base, body }: CutRow): StoredCut {
  const own: Edits = body ? JSON.parse(inflateSync(body).toString()) : { edits: [] };
  return { id, extends: base ?? undefined, ...own };
}

/** The cuts whose ids `start` selects, and those that they extend, as far back as `@known`. */
export const chainFrom = (start: string): string => `
  WITH RECURSIVE chain (id, extends) AS (
    SELECT id, extends FROM cuts WHERE tenant = @tenant AND id IN (${start})
    UNION
    SELECT cuts.id, cuts.extends FROM chain JOIN cuts ON cuts.tenant = @tenant AND cuts.id = chain.extends
    WHERE chain.id <> @known
  )
  SELECT id, extends, (SELECT body FROM cuts WHERE tenant = @tenant AND cuts.id = chain.id AND cuts.id <> @known) AS body
  FROM chain`;

export function joinChain(id: string, rows: CutRow[], known?: Cut): Cut | undefined {
  const unread = new Map(rows.map((row) => [row.id, row]));
  if (id === known?.id) return unread.has(id) ? known : undefined;
  const chain: Edits[] = [];
  for (let next: string | null = id; next !== null; ) {
    const row = unread.get(next);
    if (!row) return undefined;
    unread.delete(next);
    chain.push(row.id === known?.id ? known : toStoredCut(row));
    next = row.id === known?.id ? null : row.extends;
  }
  chain.reverse();
  return { id, compaction: chain[0]?.compaction, pinned: chain[0]?.pinned, edits: chain.flatMap(({ edits }) => edits) };
}

export async function readCut(tenant: Tenant, id: string): Promise<Cut | undefined> {
  return joinChain(id, await tenant.all(sql<CutRow>(chainFrom("@id"), { id, known: "" })));
}
