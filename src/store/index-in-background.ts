import { setTimeout as sleep } from "node:timers/promises";
import { errorMessage } from "../base/errors.ts";
import { type Database, sql } from "./sql/database.ts";
import { indexWaiting } from "./sql/index-waiting.ts";
import { ORIGINAL_IDS, Tenant } from "./sql/tenant.ts";

const FIRST_MS = 1000;
/** Where another thread or process is at the same work, it is left to that one for so long. */
const GIVE_WAY_MS = 5000;
const AFTER_FAULT_MS = 60_000;

const NEWEST_WAITING = `SELECT tenant, key FROM sessions WHERE id = (SELECT max(id) FROM to_index) / ${ORIGINAL_IDS}`;

/**
 * The same database, which indexes all that waits, soon after its first use and after each `indexSoon`. It rests after
 * each step for as long as that took, and does not keep the process alive. The next process goes on where it stopped.
 */
export function indexInBackground(
  database: Database,
  warn: (message: string) => void,
): Database & { indexSoon(): void } {
  const closing = new AbortController();
  let running: Promise<void> | undefined;
  let restedAt = 0;

  async function pause(ms: number) {
    await sleep(ms, undefined, { ref: false, signal: closing.signal });
    restedAt = performance.now();
  }
  async function indexAll(afterMs: number): Promise<void> {
    let begun = false;
    try {
      for (await pause(afterMs); ; await pause(performance.now() - restedAt)) {
        const [next] = await new Tenant(database, "").all(sql<{ tenant: string; key: string }>(NEWEST_WAITING));
        if (!next) return;
        begun = true;
        await indexWaiting(new Tenant(database, next.tenant), next.key, (wasInVain) =>
          pause(wasInVain ? GIVE_WAY_MS : performance.now() - restedAt),
        );
      }
    } catch (error) {
      if (closing.signal.aborted) return;
      // A store that cannot be read at all is reported by the request that needs it.
      if (begun) warn(`indexing is put off until a search needs it: ${errorMessage(error)}`);
      return indexAll(AFTER_FAULT_MS);
    }
  }
  function indexSoon() {
    running = (running ?? Promise.resolve()).then(() => indexAll(FIRST_MS));
  }
  return {
    ...database,
    indexSoon,
    read(batch) {
      if (!running) indexSoon();
      return database.read(batch);
    },
    async close() {
      closing.abort();
      await running;
      await database.close();
    },
  };
}
