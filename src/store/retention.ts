import type { Config } from "../config/schema.ts";
import { errorMessage } from "../util/errors.ts";
import { plural } from "../util/text.ts";
import type { Stores } from "./open-store.ts";

const FIRST_MS = 10_000;
const EVERY_MS = 3_600_000;

/** Forgets what has expired, soon and then hourly, without keeping the process alive. Returns a function that stops it. */
export function applyRetention(options: {
  stores: Pick<Stores, "expire">;
  /** Called after sessions have been forgotten, so that they can be dropped from memory too. */
  onForgotten(): unknown;
  config(): Config;
  warn(message: string): void;
  log?(message: string): void;
}): () => Promise<void> {
  const { stores, config, warn, log } = options;
  let running = Promise.resolve();
  let timer = setTimeout(begin, FIRST_MS).unref();

  function begin() {
    timer = setTimeout(begin, EVERY_MS).unref();
    running = running.then(sweep).catch((error: unknown) => warn(`retention is put off: ${errorMessage(error)}`));
  }
  async function sweep() {
    const { sessions, oversize } = await stores.expire(config().retention);
    if (sessions) await options.onForgotten();
    if (sessions) log?.(`retention forgot ${plural(sessions, "session")}`);
    if (oversize)
      warn(
        "the store is past retention.max_mb, and the tenants that are over their share have only sessions used within a day",
      );
  }
  return () => {
    clearTimeout(timer);
    return running;
  };
}
