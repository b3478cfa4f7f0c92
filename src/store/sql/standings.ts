import type { Standing } from "../rows.ts";
import type { HeldOriginal } from "../store.ts";
import { type Dialect, type Statement, sql } from "./database.ts";
import { inTheSession, ORIGINAL_IDS, SESSION_ID, type Tenant, toKey, toText } from "./tenant.ts";

/** That an id is one by which the session holds an original of `@hashes`. `test` finds the original for `given.value`. */
const amongHoldings = ({ among, list }: Dialect, test: string) =>
  among(`SELECT (SELECT id FROM session_originals WHERE session = ${SESSION_ID}
    AND original = (SELECT id FROM originals WHERE tenant = @tenant AND ${test})) FROM ${list("@hashes").table}`);

/** Marks the session's originals whose hashes start with these, or clears their marks. */
export function setStanding(
  dialect: Dialect,
  session: string,
  hashes: string[],
  standing: Standing | undefined,
): Statement[] {
  if (!hashes.length) return [];
  const holdings = amongHoldings(dialect, "hash >= given.value AND hash < given.value || 'g' ORDER BY hash LIMIT 1");
  return [
    sql(
      `UPDATE session_originals SET standing = @standing
       WHERE id ${holdings} AND standing IS DISTINCT FROM @standing`,
      { session, standing, hashes: toText([...new Set(hashes)]) },
    ),
  ];
}

export async function listHeld(tenant: Tenant, sessionId: string, hashes?: string[]): Promise<HeldOriginal[]> {
  const ids = hashes ? amongHoldings(tenant.dialect, "hash = given.value") : inTheSession(ORIGINAL_IDS);
  const rows = await tenant.all(
    sql<Omit<HeldOriginal, "standing"> & { standing: Standing | null }>(
      `SELECT (SELECT hash FROM originals WHERE id = held.original) AS hash, kind, standing, at FROM session_originals held
       WHERE id ${ids}`,
      { session: toKey(sessionId), hashes: toText(hashes ?? []) },
    ),
  );
  return rows.map((row) => ({ ...row, standing: row.standing ?? undefined }));
}
