import { setTimeout as sleep } from "node:timers/promises";
import { errorMessage } from "../base/errors.ts";
import type { Database } from "./sql/database.ts";

const AFTER_FAULT_MS = 60_000;

/**
 * The same database, which from its first use on erases what an interrupted `forget` left behind. It rests after each
 * step for as long as that took, so requests go on. The process stays alive until it is done, and `close` waits for it.
 */
export function finishForgetting(database: Database, warn: (message: string) => void): Database {
  let running: Promise<void> | undefined;
  let retry: NodeJS.Timeout | undefined;
  let closing = false;

  async function rest(ms: number) {
    if (!closing) await sleep(ms);
  }
  async function finish() {
    retry = undefined;
    try {
      if (await database.isReclaimDue()) await database.reclaim(rest);
    } catch (error) {
      warn(`the text of forgotten sessions stays in the store for now: ${errorMessage(error)}`);
      if (closing) return;
      retry = setTimeout(() => {
        running = finish();
      }, AFTER_FAULT_MS).unref();
    }
  }
  async function read(batch: Parameters<Database["read"]>[0]) {
    const rows = await database.read(batch);
    if (!closing) running ??= finish();
    return rows;
  }
  return {
    ...database,
    read,
    // A caller that saw this work as due would do it a second time, and with no rest.
    async isReclaimDue() {
      await read([]);
      await running;
      return database.isReclaimDue();
    },
    async close() {
      closing = true;
      clearTimeout(retry);
      if (retry) running = finish();
      await running;
      await database.close();
    },
  };
}
