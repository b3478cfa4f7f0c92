import { closeSync, openSync, readSync, statSync } from "node:fs";
import Sqlite from "better-sqlite3";
import { asNumber, asObject, asString, type JsonObject, tryParse } from "../../base/json.ts";
import { LIMITS } from "../../base/limits.ts";
import { groupBy, lastOfEach } from "../../base/lists.ts";
import { unzstd } from "../../base/zstd.ts";
import { groupIntoChains } from "../hermes/log.ts";

// The SQLite stores of opencode, Hermes and OpenClaw. A session comes out as the records that the agent's own export would write.

type Query = (sql: string, ...values: unknown[]) => JsonObject[];

interface Schema {
  tables: string[];
  sessions(query: Query): { session: string; at: number }[];
  records(query: Query, session: string): JsonObject[];
}

const parseDataColumn = ({ data }: JsonObject) => tryParse(asString(data));
const toOpencodeSession = ({ id, time_updated }: JsonObject) => ({ session: asString(id), at: asNumber(time_updated) });

const opencode2: Schema = {
  tables: ["session_v2", "session_message"],
  sessions: (query) =>
    query("SELECT * FROM session_v2 WHERE id IN (SELECT session_id FROM session_message)").map(toOpencodeSession),
  records: (query, session) => [
    {
      session_v2: query("SELECT * FROM session_v2 WHERE id = ?", session)[0],
      session_message: query("SELECT type, data FROM session_message WHERE session_id = ? ORDER BY seq", session).map(
        (row) => ({ ...asObject(parseDataColumn(row)), type: row.type }),
      ),
    },
  ],
};

const opencode: Schema = {
  tables: ["session", "message", "part"],
  sessions: (query) => query("SELECT * FROM session").map(toOpencodeSession),
  records(query, session) {
    const parts = groupBy(
      query(
        "SELECT message_id, data FROM part WHERE message_id IN (SELECT id FROM message WHERE session_id = ?) ORDER BY id",
        session,
      ),
      ({ message_id }) => message_id,
    );
    const messages = query("SELECT id, data FROM message WHERE session_id = ? ORDER BY time_created, id", session);
    return [
      {
        info: query("SELECT * FROM session WHERE id = ?", session)[0] ?? {},
        messages: messages.map((row) => ({
          info: parseDataColumn(row),
          parts: parts.get(row.id)?.map(parseDataColumn) ?? [],
        })),
      },
    ];
  },
};

const hermes: Schema = {
  tables: ["sessions", "messages"],
  sessions: (query) =>
    groupIntoChains(query("SELECT * FROM sessions ORDER BY started_at")).map((chain) => ({
      session: chain.map(({ id }) => id).join(" "),
      at: asNumber(chain.at(-1)?.started_at) * 1000,
    })),
  records: (query, session) =>
    session.split(" ").map((id) => ({
      ...query("SELECT * FROM sessions WHERE id = ?", id)[0],
      messages: query("SELECT * FROM messages WHERE session_id = ? ORDER BY id", id),
    })),
};

const openclaw: Schema = {
  tables: ["transcript_events"],
  sessions: (query) =>
    query("SELECT session_id, max(created_at) AS at FROM transcript_events GROUP BY session_id ORDER BY at").map(
      ({ session_id, at }) => ({ session: asString(session_id), at: asNumber(at) }),
    ),
  records: (query, session) =>
    query("SELECT * FROM transcript_events WHERE session_id = ? ORDER BY seq", session).map(
      ({ event_json, event_zstd }) => {
        const chunks: Uint8Array[] = [];
        // A large event is packed.
        if (Buffer.isBuffer(event_zstd)) unzstd(LIMITS.text, (chunk) => chunks.push(chunk))(event_zstd, true);
        return asObject(tryParse(asString(event_json) || Buffer.concat(chunks).toString()));
      },
    ),
};

/** An upgraded opencode keeps its old tables beside the new. A session is read from the last here that has it. */
const SCHEMAS = [opencode, opencode2, hermes, openclaw];

export function isDatabase(file: string): boolean {
  // A pipe is never taken for a database: reading its header here would use up bytes that the log reader needs.
  if (!statSync(file).isFile()) return false;
  const head = Buffer.alloc(16);
  const descriptor = openSync(file, "r");
  try {
    readSync(descriptor, head);
  } finally {
    closeSync(descriptor);
  }
  return head.toString() === "SQLite format 3\0";
}

function readOnly<T>(file: string, work: (schemas: Schema[], query: Query) => T): T {
  const db = new Sqlite(file, { readonly: true });
  try {
    const query: Query = (sql, ...values) => db.prepare(sql).all(...values) as JsonObject[];
    const names = query("SELECT name FROM sqlite_schema").map(({ name }) => name);
    const schemas = SCHEMAS.filter(({ tables }) => tables.every((table) => names.includes(table)));
    if (!schemas.length) throw new Error("it is a database, but not that of opencode, Hermes or OpenClaw");
    return db.transaction(() => work(schemas, query))();
  } finally {
    db.close();
  }
}

export const sessionsInDatabase = (file: string): { session: string; at: number }[] =>
  readOnly(file, (schemas, query) =>
    lastOfEach(
      schemas.flatMap((schema) => schema.sessions(query)),
      ({ session }) => session,
    ),
  );

export const recordsInDatabase = (file: string, session: string): JsonObject[] =>
  readOnly(file, (schemas, query) => {
    const holds = (schema: Schema) =>
      schemas.length === 1 || schema.sessions(query).some((one) => one.session === session);
    return schemas.findLast(holds)?.records(query, session) ?? [];
  });
