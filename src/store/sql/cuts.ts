import { deflateSync, inflateSync } from "node:zlib";
import { type Cut, plainIdOf } from "../../core/policy/cut.ts";
import type { StoredCut } from "../rows.ts";
import { type Statement, sql } from "./database.ts";
import { type Tenant, toText } from "./tenant.ts";

export interface CutRow {
  id: string;
  extends: string | null;
  /** Null for the cut that the caller has. */
  body: Buffer | null;
}

export function insertCut({ id, extends: base, compaction, edits, pinned, reminders }: StoredCut): Statement {
  const insert =
    "INSERT INTO cuts (tenant, id, extends, body) VALUES (@tenant, @id, @base, @body) ON CONFLICT DO NOTHING";
  return sql(insert, { id, base, body: deflateSync(toText({ compaction, edits, pinned, reminders })) });
}

/**
 * The rows that a cut adds to the one that it extends. Reminders have rows of their own, on which only further reminders
 * build, so no request reads those that a cut has dropped.
 */
export function splitIntoRows(cut: Cut, base?: Cut): StoredCut[] {
  const { compaction, edits, pinned, reminders } = cut;
  const [id, baseId] = [plainIdOf(cut), base && plainIdOf(base)];
  const plain = base
    ? { id, extends: baseId, edits: edits.slice(base.edits.length) }
    : { id, compaction, edits, pinned };
  const rows: StoredCut[] = id === baseId ? [] : [plain];
  if (!reminders) return rows;
  const held = base?.reminders ?? [];
  return base && id === baseId && held.every((one, index) => one === reminders[index])
    ? [{ id: cut.id, extends: base.id, edits: [], reminders: reminders.slice(held.length) }]
    : [...rows, { id: cut.id, extends: id, edits: [], reminders }];
}

export function toStoredCut({ id, extends: base, body }: CutRow): StoredCut {
  const own: Omit<StoredCut, "id"> = body ? JSON.parse(inflateSync(body).toString()) : { edits: [] };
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
  const chain: Cut[] = [];
  for (let next: string | null = id; next !== null; ) {
    const row = unread.get(next);
    if (!row) return undefined;
    unread.delete(next);
    chain.push(row.id === known?.id ? known : toStoredCut(row));
    next = row.id === known?.id ? null : row.extends;
  }
  chain.reverse();
  const { compaction, pinned } = chain[0] ?? {};
  const cut = { id, compaction, pinned, edits: chain.flatMap(({ edits }) => edits) };
  const reminders = chain.flatMap((one) => one.reminders ?? []);
  const plain = chain.findLast((one) => !one.reminders || one.plainId);
  return plain && reminders.length ? { ...cut, plainId: plainIdOf(plain), reminders } : cut;
}

export async function readCut(tenant: Tenant, id: string): Promise<Cut | undefined> {
  return joinChain(id, await tenant.all(sql<CutRow>(chainFrom("@id"), { id, known: "" })));
}
