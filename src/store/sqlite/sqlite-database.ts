import { setImmediate as breathe } from "node:timers/promises";
import Sqlite from "better-sqlite3";
import { codeOf } from "../../util/errors.ts";
import type { Database, Dialect, Statement, Values } from "../sql/database.ts";
import { patience } from "../sql/patience.ts";
import { StoreFile } from "./file.ts";

/** How many pages one step of upkeep handles. Replies stream between the steps. */
const STEP_PAGES = 500;

const DIALECT: Dialect = {
  list: (parameter) => ({ table: `json_each(${parameter}) AS given`, inOrder: "ORDER BY given.rowid" }),
  rows: (parameter) => `json_each(${parameter}) AS given`,
  terms: (text) => text,
  hasTerms: (index) => `${index} MATCH '"' || replace(@terms, ' ', '" "') || '"'`,
  newestFirst: (index) => `ORDER BY ${index}.rowid DESC`,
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
    const patiently = patience((error) => codeOf(error).startsWith("SQLITE_BUSY"));
    return (work) => patiently(() => file.use(work)).catch((error: unknown) => Promise.reject(file.explain(error)));
  };
  // Reads go on while another program holds the write lock.
  const [reading, writing] = [withPatience(), withPatience()];
  const pragma = (db: Sqlite.Database, name: string) => Number(db.pragma(name, { simple: true }));

  return {
    dialect: DIALECT,
    name: path,
    read: (batch) =>
      reading((db, prepare) =>
        db.transaction(() => batch.map(({ sql, values }) => prepare(sql).all(bound(values)))).deferred(),
      ),
    write: (batch) =>
      writing((db, prepare) => {
        const run = ({ sql, values, forbids }: Statement) =>
          forbids ? !prepare(sql).get(bound(values)) : prepare(sql).run(bound(values));
        return db.transaction(() => batch.every(run)).immediate();
      }),
    size: () => reading((db) => (pragma(db, "page_count") - pragma(db, "freelist_count")) * pragma(db, "page_size")),
    async reclaim() {
      // Deleted terms leave the index only when its segments are merged. A negative step starts a merge of them all.
      const merge = (index: string, pages: number) =>
        writing((db) => {
          const changes = db.prepare("SELECT total_changes()").pluck();
          const before = Number(changes.get());
          db.exec(`INSERT INTO ${index} (${index}, rank) VALUES ('merge', ${pages})`);
          return Number(changes.get()) - before > 1;
        });
      for (const index of ["search", "passage_search"]) {
        for (let more = await merge(index, -STEP_PAGES); more; more = await merge(index, STEP_PAGES)) await breathe();
      }
      const shrink = () =>
        writing((db) => {
          const free = pragma(db, "freelist_count");
          db.pragma(`incremental_vacuum(${STEP_PAGES})`);
          return pragma(db, "freelist_count") < free;
        });
      while (await shrink()) await breathe();
      await writing((db) => {
        // The log holds old copies of pages until it is emptied, which waits for every reader.
        if (pragma(db, "wal_checkpoint(TRUNCATE)") === 1) throw new Sqlite.SqliteError("it is in use", "SQLITE_BUSY");
      });
    },
    async verify() {
      await reading((db) => {
        const verdict = String(db.pragma("quick_check(1)", { simple: true }));
        if (verdict !== "ok") throw new Sqlite.SqliteError("it is damaged", "SQLITE_CORRUPT");
      });
      await writing((db) => db.pragma(`user_version = ${pragma(db, "user_version")}`));
    },
    close: async () => file.close(),
  };
}
