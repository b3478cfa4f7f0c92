import { errorCode } from "../../base/errors.ts";
import type { Database, Dialect, Statement, Values } from "../sql/database.ts";
import { patience } from "../sql/patience.ts";
import { sqliteError } from "./driver.ts";
import { StoreFile } from "./file.ts";
import { isReclaimDue, reclaim } from "./reclaim.ts";
import { queueForUnindexing } from "./unindex.ts";
import { readPragma, withRests } from "./upkeep.ts";
import { writeInSteps } from "./write-ahead.ts";

const DIALECT: Dialect = {
  list: (parameter) => ({ table: `json_each(${parameter}) AS given`, inOrder: "ORDER BY given.rowid" }),
  rows: (parameter) => `json_each(${parameter}) AS given`,
  among: (query) => `IN (${query})`,
  unindexPassages: queueForUnindexing,
  terms: (text) => text,
  hasTerms: `passage_search MATCH '"' || replace(@terms, ' ', '" "') || '"'`,
  newestFirst: "ORDER BY passage_search.rowid DESC",
  like: "LIKE",
};

// The library binds every number as a double, and the index takes only an integer for a bound.
function bound(values: Values): Record<string, unknown> {
  const all: Record<string, unknown> = { ...values };
  for (const name in all) if (Number.isSafeInteger(all[name])) all[name] = BigInt(all[name] as number);
  return all;
}

export function sqliteDatabase(path: string, warn: (message: string) => void): Database {
  const file = new StoreFile(path, warn);
  const withPatience = (): (<T>(work: Parameters<typeof file.use<T>>[0]) => Promise<T>) => {
    const patiently = patience((error) => errorCode(error).startsWith("SQLITE_BUSY"));
    return (work) => patiently(() => file.use(work)).catch((error: unknown) => Promise.reject(file.explain(error)));
  };
  // Reads go on while another program holds the write lock.
  const [reading, writing] = [withPatience(), withPatience()];
  const transact = (batch: Statement[]) => {
    // This is done before the lock is taken.
    const values = batch.map((statement) => bound(statement.values));
    return writing((_, { prepare, transaction }) => {
      const run = ({ sql, forbids }: Statement, index: number) =>
        forbids ? !prepare(sql).get(values[index]) : prepare(sql).run(values[index]);
      return transaction.immediate(() => batch.every(run)) as boolean;
    });
  };

  return {
    dialect: DIALECT,
    name: path,
    read: (batch) =>
      reading(
        (_, { prepare, transaction }) =>
          transaction.deferred(() => batch.map(({ sql, values }) => prepare(sql).all(bound(values)))) as unknown[][],
      ),
    write: (batch) => writeInSteps(batch, transact),
    size: () =>
      reading((db) => (readPragma(db, "page_count") - readPragma(db, "freelist_count")) * readPragma(db, "page_size")),
    reclaim(rest) {
      // It has its own patience, so that requests still wait for a lock after it has given up on a long reader.
      const run = withPatience();
      return reclaim(rest ? withRests(run, rest) : run);
    },
    isReclaimDue: () => reading(isReclaimDue),
    async verify() {
      await reading((db) => {
        const verdict = String(db.pragma("quick_check(1)", { simple: true }));
        if (verdict !== "ok") throw sqliteError("it is damaged", "SQLITE_CORRUPT");
      });
      await writing((db) => db.pragma(`user_version = ${readPragma(db, "user_version")}`));
    },
    close: async () => file.close(),
  };
}
