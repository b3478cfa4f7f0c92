import { asArray } from "../../base/json.ts";
import { hashesIn, unpackBody } from "../node-body.ts";
import type { StoredNode } from "../rows.ts";
import type { Outline, OutlineQuery } from "../store.ts";
import { type Dialect, type Statement, sql } from "./database.ts";
import { SELECT_SESSIONS, type SessionRow, toSessionState } from "./sessions.ts";
import { amongSessions, SESSION_ID, type Tenant, THE_SESSION, toKey, toText } from "./tenant.ts";

const INSERT_NODE =
  "INSERT INTO nodes (tenant, hash, parent, at, body) VALUES (@tenant, @hash, @parent, @at, @body) ON CONFLICT DO NOTHING";

const idOfNode = (hash: string) => `(SELECT id FROM nodes named WHERE named.tenant = @tenant AND named.hash = ${hash})`;

/** Each node's hash, the nearest ancestor that is not among these, and how many items lie between that and the node's start and end. */
function countItems(nodes: StoredNode[]): unknown[] {
  const counted = new Map<string | undefined, [string, string, number, number]>();
  for (const { hash, parent, body } of nodes) {
    const [, base = parent ?? "", , before = 0] = counted.get(parent) ?? [];
    counted.set(hash, [hash, base, before, before + asArray(JSON.parse(body)).length]);
  }
  return [...counted.values()];
}

export function writeNodes(dialect: Dialect, nodes: StoredNode[], session: string): Statement[] {
  if (!nodes.length) return [];
  // Each is looked up by itself. Given a join, PostgreSQL may choose to read the whole table.
  const given = dialect.rows("@rows");
  const newBytes = `SELECT octet_length(body) FROM nodes WHERE nodes.tenant = @tenant AND hash = given.value ->> 0
    AND (SELECT 1 FROM session_nodes WHERE session = sessions.id AND node = nodes.id) IS NULL`;
  const items = (field: number) => `CAST(given.value ->> ${field} AS BIGINT) + coalesce(
    (SELECT items_through FROM session_nodes WHERE session = ${SESSION_ID} AND node = ${idOfNode("given.value ->> 1")}), 0)`;
  const values = { session, rows: toText(countItems(nodes)) };
  return [
    ...nodes.map(({ hash, parent, at, body }) => sql(INSERT_NODE, { hash, parent, at: Math.round(at), body })),
    sql(
      `UPDATE sessions SET bytes = bytes + (SELECT coalesce(sum((${newBytes})), 0) FROM ${given}) WHERE ${THE_SESSION}`,
      values,
    ),
    // Without a WHERE, SQLite reads ON as the start of a join.
    sql(
      `INSERT INTO session_nodes (session, node, items_before, items_through)
       SELECT ${SESSION_ID}, ${idOfNode("given.value ->> 0")}, ${items(2)}, ${items(3)} FROM ${given}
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

export type NodeRow = Omit<StoredNode, "parent"> & { parent: string | null };

export const toStoredNode = <Row extends NodeRow>(row: Row) => ({ ...row, parent: row.parent ?? undefined });

/** The nodes that start from item `@first` to item `@last`, with their parents, and the session's last node and envelope. */
function nearItem({ among }: Dialect): string {
  // Envelopes start at 0, and a session may have thousands. A first message comes in as a parent, or as the last node.
  const near = `FROM session_nodes near WHERE near.session = ${SESSION_ID} AND near.items_before BETWEEN @first AND @last`;
  const ofSession = (column: string) => `SELECT ${idOfNode(`sessions.${column}`)} FROM sessions WHERE ${THE_SESSION}`;
  return `AND session_nodes.node ${among(`SELECT near.node ${near}
    UNION SELECT ${idOfNode("(SELECT parent FROM nodes child WHERE child.id = near.node)")} ${near}
    UNION ${ofSession("head")} UNION ${ofSession("frame")}`)}`;
}

export async function readOutline(tenant: Tenant, of: OutlineQuery): Promise<Outline | undefined> {
  const place = "sessionId" in of ? { key: toKey(of.sessionId), item: of.item ?? 0 } : await findNode(tenant, of);
  if (!place) return undefined;
  const { within = 0 } = of;
  const values = { session: place.key, first: Math.max(1, place.item - within), last: place.item + within };
  const [[row], nodes] = await tenant.read([
    sql<SessionRow>(`${SELECT_SESSIONS} WHERE ${THE_SESSION}`, values),
    sql<NodeRow & { items: number }>(
      `SELECT hash, parent, at, body, items_through AS items ${OWN_NODES} ${within ? nearItem(tenant.dialect) : ""} ORDER BY nodes.id`,
      values,
    ),
  ]);
  return row && { session: toSessionState(row), nodes: nodes.map(toStoredNode) };
}

async function findNode(tenant: Tenant, { nodePrefix, sessionIds }: { nodePrefix: string; sessionIds?: string[] }) {
  const [row] = await tenant.all(
    sql<{ key: string; item: number }>(
      `SELECT key, items_before AS item FROM nodes JOIN session_nodes ON node = nodes.id JOIN sessions ON sessions.id = session
       WHERE nodes.tenant = @tenant AND hash >= @prefix AND hash < @past ${amongSessions(tenant.dialect, "sessions", sessionIds)}
       ORDER BY hash, renamed, sessions.id LIMIT 1`,
      { prefix: nodePrefix, past: `${nodePrefix}g`, keys: toText(sessionIds?.map(toKey) ?? []) },
    ),
  );
  return row;
}
