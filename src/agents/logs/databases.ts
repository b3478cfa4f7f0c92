import { closeSync, openSync, readSync, statSync } from "node:fs";
import { createRequire } from "node:module";
import type { JsonObject } from "../../base/json.ts";
import { lastOfEach } from "../../base/lists.ts";
import type { Driver } from "../../store/sqlite/driver.ts";
import { LOGS } from "../index.ts";
import type { Query, Schema } from "./recording.ts";

const SCHEMAS = LOGS.flatMap(({ schemas = [] }) => schemas);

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
  // It is an optional package, without which a gateway on PostgreSQL must still start.
  const Sqlite: Driver = createRequire(import.meta.url)("better-sqlite3");
  const db = new Sqlite(file, { readonly: true });
  try {
    const query: Query = (sql, ...values) => db.prepare(sql).all(...values) as JsonObject[];
    const names = query("SELECT name FROM sqlite_schema").map(({ name }) => name);
    const schemas = SCHEMAS.filter(({ tables }) => tables.every((table) => names.includes(table)));
    if (!schemas.length) throw new Error("it is a database, but not that of an agent that leantail knows");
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
