import type { Client, QueryConfig } from "pg";
import { sum } from "../../base/lists.ts";
import type { Locks, Statement } from "../sql/database.ts";
import { deadline, Silence } from "./deadline.ts";
import { SCHEMA } from "./migrations.ts";

/** What a query that forbids its batch fails with: SQL has no plainer way to fail on a condition. */
export const DIVISION_BY_ZERO = "22012";
const SILENCE_MS = 10_000;
const CHARACTERS_PER_MS = 250;

// Settings are made for each transaction, as a pooler such as PgBouncer would not keep them for a connection.
const SETTINGS = `SET LOCAL search_path = ${SCHEMA}; SET LOCAL jit = off; SET LOCAL lock_timeout = '2s';
  SET LOCAL idle_in_transaction_session_timeout = '30s'`;

function positional({ sql, values, forbids }: Statement): QueryConfig {
  const names: string[] = [];
  const text = sql.replace(/@(\w+)/g, (_, name: string) => `$${names.indexOf(name) + 1 || names.push(name)}`);
  return {
    text: forbids ? `SELECT 1 / (NOT EXISTS (${text}))::int` : text,
    values: names.map((name) => values[name]),
  };
}

function beginTransaction(locks: Locks | undefined): QueryConfig[] {
  if (!locks) return [{ text: `BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; ${SETTINGS}` }];
  // In one order for all writers, so that they cannot deadlock.
  const take = (kind: string, keys: string[] = []) => ({
    text: `SELECT ${kind}(hashtextextended('${SCHEMA} ' || key, 0)) FROM unnest($1::text[]) AS key`,
    values: [keys.toSorted()],
  });
  return [
    { text: `BEGIN ISOLATION LEVEL READ COMMITTED; ${SETTINGS}` },
    take("pg_advisory_xact_lock_shared", locks.shared),
    take("pg_advisory_xact_lock", locks.exclusive),
  ];
}

/**
 * Sends a whole transaction down a pipelined connection before it reads any answer, which makes it one round trip. After
 * a statement fails the rest do too, and the COMMIT rolls back. It is a write where it has `locks`.
 */
export async function runBatch(client: Client, batch: Statement[], locks?: Locks): Promise<unknown[][]> {
  const opening = beginTransaction(locks);
  const queries = [...opening, ...batch.map(positional), { text: "COMMIT" }];
  const socket = client.connection.stream;
  // A server that hangs must not hold a request for ever. A large text takes it a while to index.
  const characters = sum(
    queries.flatMap(({ values = [] }) => values),
    (value) => (typeof value === "string" ? value.length : 0),
  );
  const silence = deadline(SILENCE_MS + characters / CHARACTERS_PER_MS, () =>
    socket.destroy(new Silence("it does not answer")),
  );
  socket.cork();
  const pending = queries.map((query) => client.query(query).finally(silence.restart));
  socket.uncork();
  const outcomes = await Promise.allSettled(pending);
  silence.cancel();
  const rows = outcomes.map((outcome) => {
    if (outcome.status === "rejected") throw outcome.reason;
    return outcome.value.rows;
  });
  return rows.slice(opening.length, -1);
}
