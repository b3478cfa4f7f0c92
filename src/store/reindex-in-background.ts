import { errorMessage } from "../base/errors.ts";
import type { Database } from "./sql/database.ts";
import { reindexSome } from "./sql/reindex.ts";

const FIRST_MS = 1000;
const AFTER_FAULT_MS = 60_000;

/**
 * The same database, which soon after its first use indexes by passage what an older version stored. It works in short
 * steps, rests as long as each took, and does not keep the process alive. The next process goes on where it stopped.
 */
export function reindexInBackground(database: Database, warn: (message: string) => void): Database {
  let timer: NodeJS.Timeout | undefined;
  let running = Promise.resolve();
  let [closed, begun] = [false, false];

  function after(ms: number) {
    if (closed) return;
    timer = setTimeout(() => {
      running = step();
    }, ms).unref();
  }
  async function step() {
    const start = performance.now();
    try {
      if (await reindexSome(database)) {
        begun = true;
        after(performance.now() - start);
      } else if (begun) await database.reclaim();
    } catch (error) {
      // A store that cannot be read at all is reported by the request that needs it.
      if (begun) warn(`the upgrade of the search index is put off: ${errorMessage(error)}`);
      after(AFTER_FAULT_MS);
    }
  }
  return {
    ...database,
    read(batch) {
      if (!timer) after(FIRST_MS);
      return database.read(batch);
    },
    async close() {
      closed = true;
      clearTimeout(timer);
      await running;
      await database.close();
    },
  };
}
