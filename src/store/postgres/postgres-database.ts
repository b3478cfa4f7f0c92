import type { Client, Pool } from "pg";
import { errorCode, errorMessage, LeantailError, refuse, unavailable } from "../../base/errors.ts";
import { type Database, type Dialect, type Locks, type Statement, sql } from "../sql/database.ts";
import { patience } from "../sql/patience.ts";
import { DIVISION_BY_ZERO, runBatch } from "./batch.ts";
import { migrate, SCHEMA } from "./migrations.ts";
import { createPool } from "./pool.ts";
import { connectionQueue } from "./queue.ts";

// The tenant is a term too, so the index passes over the rows of all others.
const terms = (text: string) => `array_append(string_to_array(${text}, ' '), '#' || @tenant)`;

const DIALECT: Dialect = {
  list: (parameter) => ({
    table: `json_array_elements_text(${parameter}) WITH ORDINALITY AS given (value, place)`,
    inOrder: "ORDER BY given.place",
  }),
  rows: (parameter) => `json_array_elements(${parameter}) AS given (value)`,
  // Given IN, the planner may join the query to the whole table.
  among: (query) => `= ANY (ARRAY(${query}))`,
  unindexPassages: (range) => `DELETE FROM passage_search WHERE rowid ${range}`,
  terms,
  hasTerms: `passage_search.terms @> ${terms("@terms")}`,
  // Given the bare key, the planner would walk the whole table in its order to look for a rare word.
  newestFirst: "ORDER BY passage_search.rowid + 0 DESC",
  like: "ILIKE",
};

const MOST_CONNECTIONS = 10;
const LOST_A_DEADLOCK = "40P01";
const REMEDIES: [RegExp, string][] = [
  [/^28/, "check the user and the password"],
  [
    /CERT|^UNABLE_TO_VERIFY/,
    "name the server's authority with sslrootcert=FILE, or encrypt without checking it by sslmode=require",
  ],
  [/^3D000$/, "create the database first"],
  [/^42501$/, `let this user create the schema ${SCHEMA}, or own it`],
  [/^25006$/, "name the primary server, not a read-only one"],
  [/^53/, "give the server more disk, memory or connections"],
  [/^55P03$/, "end the transaction that holds its locks"],
];

/** A restart, a failover or a deadlock. Nothing was written, unless the connection broke just at the commit. */
const mayPass = (error: unknown) =>
  /^(ECONN|EPIPE|57P0|08)/.test(errorCode(error)) ||
  errorCode(error) === LOST_A_DEADLOCK ||
  /^Connection terminated unexpectedly|not queryable/.test(errorMessage(error));

/** Without the user, the password and the query. A stray `@` shows a password that was not escaped, and may be anywhere. */
function describeServer(url: string): string {
  const { protocol, host, pathname, search, hash } = URL.canParse(url) ? new URL(url) : new URL("postgres://");
  return host && !`${pathname}${search}${hash}`.includes("@") ? `${protocol}//${host}${pathname}` : "in PostgreSQL";
}

export function postgresDatabase(url: string, connections = MOST_CONNECTIONS): Database {
  const name = describeServer(url);
  const patiently = patience(mayPass);
  const inTurn = connectionQueue(connections);
  let pool: Promise<Pool> | undefined;
  let migrated: Promise<void> | undefined;
  let closed = false;
  const running = new Set<Promise<unknown>>();

  const withClient = async <T>(work: (client: Client) => Promise<T>): Promise<T> => {
    pool ??= createPool(url, connections);
    const client = await (await pool).connect();
    let reusable = true;
    try {
      return await work(client as unknown as Client);
    } catch (error) {
      // It may be broken, or in the middle of a transaction.
      reusable = false;
      throw error;
    } finally {
      client.release(!reusable);
    }
  };
  const attempt = async <T>(work: (client: Client) => Promise<T>): Promise<T> => {
    migrated ??= withClient(migrate).catch((error: unknown) => {
      migrated = undefined;
      throw error;
    });
    await migrated;
    return withClient(work);
  };
  const explain = (error: unknown) => {
    if (error instanceof LeantailError) return error;
    const remedy = REMEDIES.find(([code]) => code.test(errorCode(error)))?.[1] ?? "check that the server is up";
    const message = `cannot use the store ${name}: ${errorMessage(error) || errorCode(error)} (${remedy})`;
    return unavailable(message, error);
  };
  const use = async <T>(work: (client: Client) => Promise<T>): Promise<T> => {
    if (closed) throw refuse("this leantail instance is closed");
    const result = patiently(() => inTurn(() => attempt(work)));
    running.add(result);
    try {
      return await result;
    } catch (error) {
      // The database was dropped and made again.
      if (errorCode(error) === "42P01") migrated = undefined;
      throw explain(error);
    } finally {
      running.delete(result);
    }
  };

  const read = (batch: Statement[]) => use((client) => runBatch(client, batch));
  const write = (batch: Statement[], locks: Locks) =>
    use((client) =>
      runBatch(client, batch, locks).then(
        () => true,
        (error: unknown) => errorCode(error) !== DIVISION_BY_ZERO && Promise.reject(error),
      ),
    );
  return {
    dialect: DIALECT,
    name,
    read,
    write,
    // Its files do not shrink as rows go, so they cannot tell retention when to stop.
    async size() {
      const [rows] = await read([sql("SELECT coalesce(sum(bytes), 0)::bigint AS bytes FROM sessions")]);
      return (rows as { bytes: number }[])[0]?.bytes ?? 0;
    },
    // A VACUUM reads every index in full. Autovacuum runs one when enough has been deleted to be worth that.
    reclaim: async () => {},
    isReclaimDue: async () => false,
    verify: async () => void (await write([sql("UPDATE sessions SET id = DEFAULT WHERE false")], { exclusive: [] })),
    async close() {
      if (closed) return;
      closed = true;
      // A reply's usage is written after its last byte has gone out.
      await Promise.allSettled(running);
      await (await pool)?.end();
    },
  };
}
