import { setImmediate as breathe } from "node:timers/promises";
import type Sqlite from "better-sqlite3";
import { sqliteError } from "./driver.ts";

/** How many pages one step of upkeep handles. Replies stream between the steps. */
export const STEP_PAGES = 500;

/** Runs one step on the file, and waits for its lock if it must. */
export type RunStep = <T>(step: (db: Sqlite.Database) => T) => Promise<T>;

/** Calls `rest` after each step, with the time that it took. */
export const withRests =
  (run: RunStep, rest: (ms: number) => Promise<void>): RunStep =>
  async (step) => {
    const start = performance.now();
    const result = await run(step);
    await rest(performance.now() - start);
    return result;
  };

export const readPragma = (db: Sqlite.Database, name: string): number => Number(db.pragma(name, { simple: true }));

/** Gives the free pages back to the disk, and empties the log. */
export async function shrinkFile(run: RunStep): Promise<void> {
  const shrink = () =>
    run((db) => {
      const free = readPragma(db, "freelist_count");
      db.pragma(`incremental_vacuum(${STEP_PAGES})`);
      return readPragma(db, "freelist_count") < free;
    });
  while (await shrink()) await breathe();
  await run((db) => {
    // The log holds old copies of pages until it is emptied, which waits for every reader.
    if (readPragma(db, "wal_checkpoint(TRUNCATE)") === 1) throw sqliteError("it is in use", "SQLITE_BUSY");
  });
}
