import { unpackBody } from "../node-body.ts";
import type { Commit, SentView, Session, Store } from "../store.ts";
import type { Connection } from "./connection.ts";

export function sessionRow(
  db: Connection,
  name: string,
): { id: number; head: string; compress: string | null } | undefined {
  return db.get("SELECT id, head, compress FROM sessions WHERE tenant = @tenant AND name = @name", { name });
}

/** Returns the session's row id. */
export function writeSession(db: Connection, { session, lastNode, record, compressed }: Commit): number {
  const values = { ...session, head: lastNode, at: record.at, compressed: Number(compressed) };
  const known = sessionRow(db, session.id);
  if (known) {
    db.run(
      `UPDATE sessions SET title = iif(title = '', @title, title), format = @format, model = @model, head = @head,
         messages = @messages, updated_at = @at, compress = iif(@compressed, NULL, compress)
       WHERE tenant = @tenant AND name = @id`,
      values,
    );
    return known.id;
  }
  // The name that it had before its first reply still works, but is not listed beside the new one.
  db.run("UPDATE sessions SET renamed = 1 WHERE tenant = @tenant AND name = @name", { name: session.formerId });
  const { lastInsertRowid } = db.run(
    `INSERT INTO sessions (tenant, name, title, format, model, head, messages, created_at, updated_at)
     VALUES (@tenant, @id, @title, @format, @model, @head, @messages, @at, @at)`,
    values,
  );
  return Number(lastInsertRowid);
}

export function listSessions(db: Connection): Session[] {
  return db.all(
    `SELECT name AS id, title, format, model, messages, created_at AS createdAt, updated_at AS updatedAt
     FROM sessions WHERE tenant = @tenant AND NOT renamed ORDER BY updated_at DESC, sessions.id DESC`,
  );
}

export function flagCompress(db: Connection, { sessionId, focus }: Parameters<Store["flagCompress"]>[0]): void {
  db.run("UPDATE sessions SET compress = @flag WHERE tenant = @tenant AND name = @sessionId", {
    sessionId,
    flag: JSON.stringify({ focus }),
  });
}

export function sessionsOfRun(db: Connection, run: string): string[] {
  const sql = "SELECT name FROM run_sessions r JOIN sessions ON id = session WHERE r.tenant = @tenant AND run = @run";
  return db.all<{ name: string }>(sql, { run }).map(({ name }) => name);
}

export function listViews(db: Connection, name: string): SentView[] {
  const rows = db.all<Omit<SentView, "stats"> & { stats: string }>(
    "SELECT at, model, stats, replies FROM views WHERE session = @session ORDER BY at, rowid",
    { session: sessionRow(db, name)?.id },
  );
  return rows.map((row) => ({ ...row, stats: JSON.parse(row.stats) }));
}

export function readTranscript(db: Connection, name: string): unknown[] {
  const textOf = (hash: string): string =>
    JSON.parse(
      db.get<{ text: string }>("SELECT text FROM originals WHERE tenant = @tenant AND hash = @hash", { hash })?.text ??
        "",
    );
  const rows = db.all<{ body: string }>(
    `WITH RECURSIVE branch (parent, body, depth) AS (
       SELECT parent, body, 0 FROM nodes WHERE tenant = @tenant AND hash = @head
       UNION ALL
       SELECT n.parent, n.body, depth + 1 FROM branch JOIN nodes n ON n.tenant = @tenant AND n.hash = branch.parent
     ) SELECT body FROM branch ORDER BY depth DESC`,
    { head: sessionRow(db, name)?.head },
  );
  return rows.flatMap(({ body }) => unpackBody(body, textOf));
}
