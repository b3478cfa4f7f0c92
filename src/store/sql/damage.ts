import { setImmediate as breathe } from "node:timers/promises";
import { inflateSync } from "node:zlib";
import { errorCode, unavailable } from "../../base/errors.ts";
import { plural } from "../../base/text.ts";
import type { Store } from "../store.ts";
import { type Database, sql, type Values } from "./database.ts";

// A fault of the disk can spoil a row and leave the database's own structure sound. Most rows hold only what leantail
// made from a history, and the client sends that history again. So such a row is dropped, and the next request makes it anew.

const ROWS_IN_A_READ = 50;
/** A search for damage reads whole tables, so one that mended nothing is not made again at once. */
const AFTER_FAILURE_MS = 60_000;
const REMEDY =
  "a damaged cut or record is dropped and made again when it is next needed; forget a session whose own text is damaged";

interface Check {
  table: string;
  key: string[];
  /** Those that hold JSON. A cut's is compressed. */
  columns: string[];
  /** The statement that mends a row, less the test of its key. Unset where what the row held cannot be made again. */
  mend?: string;
}

const dropped = (table: string, key: string[], columns: string[]): Check => ({
  table,
  key,
  columns,
  mend: `DELETE FROM ${table}`,
});
const cleared = (column: string, value: string): Check => ({
  table: "sessions",
  key: ["id"],
  columns: [column],
  mend: `UPDATE sessions SET ${column} = ${value}`,
});

const CHECKS: Check[] = [
  dropped("cuts", ["tenant", "id"], ["body"]),
  dropped("records", ["tenant", "node"], ["model", "observed", "body"]),
  dropped("trails", ["session"], ["kin", "ending"]),
  dropped("rounds", ["tenant", "parent", "key", "session"], ["body"]),
  dropped("views", ["seq"], ["body"]),
  dropped("bills", ["seq"], ["model"]),
  dropped("compaction_points", ["tenant", "key"], ["about"]),
  cleared("controls", "NULL"),
  cleared("compress", "NULL"),
  cleared("title", `'""'`),
  { table: "sessions", key: ["id"], columns: ["name", "about"] },
  { table: "nodes", key: ["id"], columns: ["body"] },
  { table: "originals", key: ["id"], columns: ["media_type", "text"] },
  { table: "session_originals", key: ["id"], columns: ["call"] },
];

/** A cut cannot be read without the one that it extends, and its row would keep the same cut from being stored whole. */
const DROP_BASELESS_CUTS = `WITH RECURSIVE baseless (tenant, id) AS (
    SELECT tenant, id FROM cuts WHERE extends IS NOT NULL
      AND NOT EXISTS (SELECT 1 FROM cuts base WHERE base.tenant = cuts.tenant AND base.id = cuts.extends)
    UNION SELECT cuts.tenant, cuts.id FROM baseless JOIN cuts ON cuts.extends = baseless.id AND cuts.tenant = baseless.tenant
  ) DELETE FROM cuts WHERE (tenant, id) IN (SELECT tenant, id FROM baseless)`;

const isDamage = (error: unknown) => error instanceof SyntaxError || errorCode(error).startsWith("Z_");

export function unlessDamaged<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (!isDamage(error)) throw error;
    return undefined;
  }
}

const compareKey = ({ key }: Check, operator: string) =>
  `WHERE (${key}) ${operator} (${key.map((name) => `@${name}`)})`;

async function* findDamaged(database: Database, check: Check): AsyncGenerator<Values> {
  const { table, key, columns } = check;
  const isSound = (value: Values[string]) =>
    value === null ||
    unlessDamaged(() => JSON.parse(String(table === "cuts" ? inflateSync(value as Buffer) : value))) !== undefined;
  for (let last: Values | undefined; ; await breathe()) {
    const query = `SELECT ${[...key, ...columns]} FROM ${table} ${last ? compareKey(check, ">") : ""}
      ORDER BY ${key} LIMIT ${ROWS_IN_A_READ}`;
    const [rows = []] = (await database.read([sql(query, last)])) as Values[][];
    yield* rows.filter((row) => !columns.every((column) => isSound(row[column])));
    if (rows.length < ROWS_IN_A_READ) return;
    last = rows.at(-1);
  }
}

const refuseDamaged = ({ name }: Database, what: string, cause?: unknown) =>
  unavailable(`the store ${name} has ${what} (${REMEDY})`, cause);

/** Rejects where any row cannot be read. It reads all of them, and changes none. */
export async function verifyRows(database: Database): Promise<void> {
  const tables: string[] = [];
  for (const check of CHECKS) for await (const _ of findDamaged(database, check)) tables.push(check.table);
  if (tables.length)
    throw refuseDamaged(database, `${plural(tables.length, "damaged row")}, in ${[...new Set(tables)].join(", ")}`);
}

/** Gives the number of rows that it mended. */
async function mendRows(database: Database): Promise<number> {
  let mended = 0;
  for (const check of CHECKS.filter(({ mend }) => mend)) {
    for await (const row of findDamaged(database, check)) {
      const batch = [sql(`${check.mend} ${compareKey(check, "=")}`, row)];
      await database.write(check.table === "cuts" ? [...batch, sql(DROP_BASELESS_CUTS)] : batch, { exclusive: [] });
      mended++;
    }
  }
  return mended;
}

/** The same store. A call that meets a damaged row mends all that can be mended, and is made again. */
export function withMending(store: Store, database: Database, warn: (message: string) => void): Store {
  let mending: Promise<void> | undefined;
  let failedAt = -Infinity;
  async function mend() {
    const mended = await mendRows(database);
    if (!mended) failedAt = performance.now();
    else
      warn(
        `the store ${database.name} had ${plural(mended, "damaged row")}; what they held is dropped, and sessions go on`,
      );
  }
  const guard =
    (call: (...given: never) => Promise<unknown>) =>
    (...given: never) =>
      call(...given)
        .catch(async (error: unknown) => {
          if (!isDamage(error) || performance.now() - failedAt < AFTER_FAILURE_MS) throw error;
          mending ??= mend().finally(() => {
            mending = undefined;
          });
          await mending;
          return call(...given);
        })
        .catch((error: unknown) =>
          Promise.reject(isDamage(error) ? refuseDamaged(database, "a damaged row", error) : error),
        );
  return { ...store, ...Object.fromEntries(Object.entries(store).map(([name, call]) => [name, guard(call)])) };
}
