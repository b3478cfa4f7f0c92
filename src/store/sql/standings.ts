import type { Standing } from "../rows.ts";
import type { HeldOriginal } from "../store.ts";
import { type Dialect, type Statement, sql } from "./database.ts";
import { inTheSession, ORIGINAL_IDS } from "./id-ranges.ts";
import { SESSION_ID, type Tenant, toKey, toText } from "./tenant.ts";

/** Marks the session's originals whose hashes start with these, or clears their marks. */
export function setStanding(
  dialect: Dialect,
  session: string,
  hashes: string[],
  standing: Standing | undefined,
): Statement[] {
  if (!hashes.length) return [];
  const original = `SELECT id FROM originals WHERE tenant = @tenant AND hash >= given.value AND hash < given.value || 'g'
    ORDER BY hash LIMIT 1`;
  const holdings = `SELECT (SELECT id FROM session_originals WHERE session = ${SESSION_ID} AND original = (${original}))
    FROM ${dialect.list("@hashes").table}`;
  return [
    sql(
      `UPDATE session_originals SET standing = @standing
       WHERE id ${dialect.among(holdings)} AND standing IS DISTINCT FROM @standing`,
      { session, standing, hashes: toText([...new Set(hashes)]) },
    ),
  ];
}

export async function listHeld(tenant: Tenant, sessionId: string): Promise<HeldOriginal[]> {
  const rows = await tenant.all(
    sql<Omit<HeldOriginal, "standing"> & { standing: Standing | null }>(
      `SELECT (SELECT hash FROM originals WHERE id = held.original) AS hash, kind, standing FROM session_originals held
       WHERE id ${inTheSession(ORIGINAL_IDS)}`,
      { session: toKey(sessionId) },
    ),
  );
  return rows.map((row) => ({ ...row, standing: row.standing ?? undefined }));
}
