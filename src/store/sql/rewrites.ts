import { sql } from "./database.ts";
import { SESSION_ID, type Tenant, toKey, toText } from "./tenant.ts";

// What it takes to follow a client that rewrites its history.

const RECENT_BILLS = 4;

interface TurnRow {
  node: string;
  uncached: number | null;
}

export async function findTurn(tenant: Tenant, { keys, sessionId }: { keys: string[]; sessionId: string }) {
  const latest = (test: string) => `SELECT coalesce(last_reply_node, last_node) AS node,
      (SELECT min(prompt - cache_read) FROM (
        SELECT prompt, cache_read FROM bills WHERE tenant = @tenant AND session = @session AND view IS NOT NULL AND ping IS NULL
        ORDER BY bills.seq DESC LIMIT ${RECENT_BILLS}) recent) AS uncached
    FROM views WHERE session = ${SESSION_ID} ${test} ORDER BY seq DESC LIMIT 1`;
  const session = toKey(sessionId);
  const found = await tenant.read([
    ...keys.map((key) => sql<TurnRow>(latest("AND tenant = @tenant AND turn_key = @key"), { key, session })),
    sql<TurnRow>(latest(""), { session }),
  ]);
  const index = found.findIndex(({ length }) => length);
  const row = found[index]?.[0];
  if (!row) return undefined;
  return {
    /** Unset for the latest request, where no key matched. */
    key: keys[index],
    /** The node under which its newest reply is stored. */
    replyNode: row.node,
    /** The fewest prompt tokens that missed the cache in one of the session's last calls. */
    uncachedTokens: row.uncached ?? undefined,
  };
}

export async function findUnheld(tenant: Tenant, sessionId: string, hashes: string[]): Promise<string[]> {
  const rows = await tenant.all(
    sql<{ hash: string }>(
      `SELECT given.value AS hash FROM ${tenant.dialect.list("@hashes").table}
       WHERE (SELECT 1 FROM session_originals WHERE session = ${SESSION_ID}
         AND original = (SELECT id FROM originals WHERE tenant = @tenant AND originals.hash = given.value)) IS NULL`,
      { session: toKey(sessionId), hashes: toText([...new Set(hashes)]) },
    ),
  );
  return rows.map(({ hash }) => hash);
}
