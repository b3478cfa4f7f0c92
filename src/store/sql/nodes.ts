import { hashesIn, unpackBody } from "../node-body.ts";
import type { StoredNode } from "../rows.ts";
import { type Statement, sql } from "./database.ts";
import { SESSION_ID, type Tenant, toText } from "./tenant.ts";

export function writeNodes(nodes: StoredNode[], session: string): Statement[] {
  return nodes.flatMap(({ hash, parent, at, body }) => [
    sql(
      "INSERT INTO nodes (tenant, hash, parent, at, body) VALUES (@tenant, @hash, @parent, @at, @body) ON CONFLICT DO NOTHING",
      { hash, parent, at: Math.round(at), body },
    ),
    sql(
      `INSERT INTO session_nodes (session, node)
       VALUES (${SESSION_ID}, (SELECT id FROM nodes WHERE tenant = @tenant AND hash = @hash)) ON CONFLICT DO NOTHING`,
      { session, hash },
    ),
  ]);
}

/** The rows of a table whose `hash` is among these. */
function byHash<Row>(tenant: Tenant, select: string, hashes: string[]): Promise<({ hash: string } & Row)[]> {
  const given = `SELECT given.value FROM ${tenant.dialect.list("@hashes").table}`;
  return tenant.all(sql(`${select} WHERE tenant = @tenant AND hash IN (${given})`, { hashes: toText(hashes) }));
}

export async function timesOf(tenant: Tenant, nodes: string[]): Promise<Map<string, number>> {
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
  const wanted = rows.flatMap(({ body }) => hashesIn(body));
  const found = await byHash<{ text: string }>(tenant, "SELECT hash, text FROM originals", wanted);
  const texts = new Map(found.map(({ hash, text }): [string, string] => [hash, JSON.parse(text)]));
  return rows.map(({ body }) => unpackBody(body, texts));
}
