import { hashesIn, unpackBody } from "../node-body.ts";
import type { StoredNode } from "../rows.ts";
import type { Outline, Store } from "../store.ts";
import { type Dialect, type Statement, sql } from "./database.ts";
import { SELECT_SESSIONS, type SessionRow, toSessionState } from "./sessions.ts";
import { amongSessions, SESSION_ID, type Tenant, THE_SESSION, toKey, toText } from "./tenant.ts";

export function writeNodes(dialect: Dialect, nodes: StoredNode[], session: string): Statement[] {
  if (!nodes.length) return [];
  // Each is looked up by itself. Given a join, PostgreSQL may choose to read the whole table.
  const given = dialect.list("@hashes").table;
  const itsRow = "FROM nodes WHERE nodes.tenant = @tenant AND hash = given.value";
  const newBytes = `SELECT octet_length(body) ${itsRow}
    AND (SELECT 1 FROM session_nodes WHERE session = sessions.id AND node = nodes.id) IS NULL`;
  const values = { session, hashes: toText(nodes.map(({ hash }) => hash)) };
  return [
    ...nodes.map(({ hash, parent, at, body }) =>
      sql(
        "INSERT INTO nodes (tenant, hash, parent, at, body) VALUES (@tenant, @hash, @parent, @at, @body) ON CONFLICT DO NOTHING",
        { hash, parent, at: Math.round(at), body },
      ),
    ),
    sql(
      `UPDATE sessions SET bytes = bytes + (SELECT coalesce(sum((${newBytes})), 0) FROM ${given}) WHERE ${THE_SESSION}`,
      values,
    ),
    // Without a WHERE, SQLite reads ON as the start of a join.
    sql(
      `INSERT INTO session_nodes (session, node) SELECT ${SESSION_ID}, (SELECT id ${itsRow}) FROM ${given}
       WHERE true ON CONFLICT DO NOTHING`,
      values,
    ),
  ];
}

/** The rows of a table whose `hash` is among these. */
function byHash<Row>(tenant: Tenant, select: string, hashes: string[]): Promise<({ hash: string } & Row)[]> {
  const given = `SELECT given.value FROM ${tenant.dialect.list("@hashes").table}`;
  return tenant.all(sql(`${select} WHERE tenant = @tenant AND hash IN (${given})`, { hashes: toText(hashes) }));
}

export async function readFirstSeen(tenant: Tenant, nodes: string[]): Promise<Map<string, number>> {
  const rows = await byHash<{ at: number }>(tenant, "SELECT hash, at FROM nodes", nodes);
  return new Map(rows.map(({ hash, at }) => [hash, at]));
}

export async function readBranch(tenant: Tenant, node: string): Promise<unknown[][]> {
  const rows = await tenant.all(
    sql<{ body: string }>(
      `WITH RECURSIVE branch (parent, body, depth) AS (
         SELECT parent, body, 0 FROM nodes WHERE tenant = @tenant AND hash = @node
         UNION ALL
         SELECT n.parent, n.body, depth + 1 FROM branch JOIN nodes n ON n.tenant = @tenant AND n.hash = branch.parent
       ) SELECT body FROM branch ORDER BY depth DESC`,
      { node },
    ),
  );
  return unpackNodes(tenant, rows);
}

export async function unpackNodes(tenant: Tenant, rows: { body: string }[]): Promise<unknown[][]> {
  const wanted = rows.flatMap(({ body }) => hashesIn(body));
  const found = await byHash<{ text: string }>(tenant, "SELECT hash, text FROM originals", wanted);
  const texts = new Map(found.map(({ hash, text }): [string, string] => [hash, JSON.parse(text)]));
  return rows.map(({ body }) => unpackBody(body, texts));
}

export const OWN_NODES = `FROM session_nodes JOIN nodes ON nodes.id = session_nodes.node WHERE session = ${SESSION_ID}`;

type NodeRow = Omit<StoredNode, "parent"> & { parent: string | null };

export const selectNodes = (session: string): Statement<NodeRow> =>
  sql(`SELECT hash, parent, at, body ${OWN_NODES} ORDER BY nodes.id`, { session });

export const toStoredNode = (row: NodeRow): StoredNode => ({ ...row, parent: row.parent ?? undefined });

export async function readOutline(tenant: Tenant, of: Parameters<Store["outline"]>[0]): Promise<Outline | undefined> {
  const session = "sessionId" in of ? toKey(of.sessionId) : await sessionHolding(tenant, of.nodePrefix, of.sessionIds);
  if (!session) return undefined;
  const [[row], nodes] = await tenant.read([
    sql<SessionRow>(`${SELECT_SESSIONS} WHERE ${THE_SESSION}`, { session }),
    selectNodes(session),
  ]);
  return row && { session: toSessionState(row), nodes: nodes.map(toStoredNode) };
}

async function sessionHolding(tenant: Tenant, prefix: string, sessionIds?: string[]): Promise<string | undefined> {
  const [row] = await tenant.all(
    sql<{ key: string }>(
      `SELECT key FROM nodes JOIN session_nodes ON node = nodes.id JOIN sessions ON sessions.id = session
       WHERE nodes.tenant = @tenant AND hash >= @prefix AND hash < @past ${amongSessions(tenant.dialect, "sessions", sessionIds)}
       ORDER BY hash, renamed, sessions.id LIMIT 1`,
      { prefix, past: `${prefix}g`, keys: toText(sessionIds?.map(toKey) ?? []) },
    ),
  );
  return row?.key;
}
