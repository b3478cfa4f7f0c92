import type { Ancestor } from "../../policy/record.ts";
import type { Commit, Past, Store } from "../store.ts";
import type { Connection } from "./connection.ts";
import { readCut, writeCut } from "./cuts.ts";
import { writeOriginals } from "./originals.ts";
import { sessionRow, writeSession } from "./sessions.ts";

function recordAt(db: Connection, node: string): { cut: string | null; contested: number; body: string } | undefined {
  return db.get("SELECT cut, contested, body FROM records WHERE tenant = @tenant AND node = @node", { node });
}

export function findRecord(db: Connection, nodes: string[]): Omit<Ancestor, "cut"> | undefined {
  for (let index = nodes.length - 1; index >= 0; index--) {
    const row = recordAt(db, nodes[index] ?? "");
    if (row) return { index, record: JSON.parse(row.body), contested: row.contested === 1 };
  }
  return undefined;
}

function findAncestor(db: Connection, nodes: string[]): Ancestor | undefined {
  const found = findRecord(db, nodes);
  return found?.record.cut ? { ...found, cut: readCut(db, found.record.cut) } : found;
}

export function findPast(db: Connection, { sessionId, nodes }: Parameters<Store["findPast"]>[0]): Past {
  const session = sessionRow(db, sessionId);
  const holds = (node: string) =>
    db.get("SELECT 1 FROM session_nodes WHERE tenant = @tenant AND node = @node AND session = @session", {
      node,
      session: session?.id,
    });
  return {
    ancestor: findAncestor(db, nodes),
    held: session ? nodes.findLastIndex(holds) + 1 : 0,
    sessionHead: session?.head,
    compress: session?.compress ? JSON.parse(session.compress) : undefined,
  };
}

export function timesOf(db: Connection, nodes: string[]): Map<string, number> {
  const rows = db.all<{ hash: string; at: number }>(
    "SELECT hash, at FROM json_each(@nodes) CROSS JOIN nodes ON tenant = @tenant AND hash = value",
    { nodes: JSON.stringify(nodes) },
  );
  return new Map(rows.map(({ hash, at }) => [hash, at]));
}

export function writeRequest(db: Connection, commit: Commit): boolean {
  const { record, lastNode, lastReplyNode, replaces, view } = commit;
  const standing = recordAt(db, lastNode);
  if (standing && (!replaces || (standing.cut ?? undefined) !== replaces.cut)) return false;

  const session = writeSession(db, commit);
  const { run } = commit;
  if (run) db.run("INSERT OR IGNORE INTO run_sessions VALUES (@tenant, @run, @session)", { run, session });
  for (const node of commit.nodes) {
    db.run(
      "INSERT OR IGNORE INTO nodes (tenant, hash, parent, at, body) VALUES (@tenant, @hash, @parent, @at, @body)",
      { ...node },
    );
    db.run("INSERT OR IGNORE INTO session_nodes (tenant, node, session) VALUES (@tenant, @node, @session)", {
      node: node.hash,
      session,
    });
  }
  writeOriginals(db, session, commit.originals);
  for (const node of commit.contests)
    db.run("UPDATE records SET contested = 1 WHERE tenant = @tenant AND node = @node", { node });
  if (commit.cut) writeCut(db, commit.cut);
  for (const node of lastReplyNode ? [lastNode, lastReplyNode] : [lastNode]) {
    db.run(
      `INSERT INTO records (tenant, node, cut, body) VALUES (@tenant, @node, @cut, @body)
       ON CONFLICT DO UPDATE SET contested = contested OR cut IS NOT @cut, cut = @cut, body = @body`,
      { node, cut: record.cut, body: JSON.stringify(record) },
    );
  }
  db.run(
    `INSERT OR IGNORE INTO views (tenant, id, session, last_node, last_reply_node, cut, model, at, stats)
     VALUES (@tenant, @id, @session, @lastNode, @lastReplyNode, @cut, @model, @at, @stats)`,
    {
      id: view.id,
      session,
      lastNode,
      lastReplyNode,
      cut: record.cut,
      model: record.model,
      at: record.at,
      stats: JSON.stringify(view.stats),
    },
  );
  return true;
}

export function writeUsage(db: Connection, { viewId, usage, calibration }: Parameters<Store["observe"]>[0]): void {
  const view = db.get<{ last: string; reply: string | null; model: string }>(
    `UPDATE views SET replies = replies + 1, prompt_tokens = prompt_tokens + @promptTokens,
       cache_read_tokens = cache_read_tokens + @cacheReadTokens, cache_write_tokens = cache_write_tokens + @cacheWriteTokens,
       output_tokens = output_tokens + @outputTokens
     WHERE tenant = @tenant AND id = @viewId RETURNING last_node AS last, last_reply_node AS reply, model`,
    { viewId, ...usage },
  );
  if (!view) return;
  db.run(
    `UPDATE records SET body = json_set(body, '$.calibration', @calibration)
     WHERE tenant = @tenant AND node IN (@last, @reply) AND body ->> '$.model' = @model`,
    { ...view, calibration },
  );
}
