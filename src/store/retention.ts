import type { Config } from "../base/config/schema.ts";
import { errorMessage } from "../base/errors.ts";
import { plural } from "../base/text.ts";
import type { Stores } from "./open-store.ts";

const FIRST_MS = 10_000;
export const EVERY_MS = 3_600_000;

interface RetentionOptions {
  stores: Pick<Stores, "expire">;
  /** Called after sessions have been forgotten, so that they can be dropped from memory too. */
  onForgotten(): unknown;
  config(): Config;
  warn(message: string): void;
  log?(message: string): void;
}

/** Forgets what has expired by now. */
export async function sweep({ stores, config, warn, log, onForgotten }: RetentionOptions): Promise<void> {
  const { sessions, oversize } = await stores.expire(config().retention);
  if (sessions) await onForgotten();
  if (sessions) log?.(`retention forgot ${plural(sessions, "session")}`);
  if (oversize)
    warn(
      "the store is past retention.max_mb, and the tenants that are over their share have only sessions used within a day",
    );
}

/** Sweeps soon and then hourly, without keeping the process alive. Returns a function that stops it. */
export function applyRetention(options: RetentionOptions): () => Promise<void> {
  let running = Promise.resolve();
  let timer = setTimeout(begin, FIRST_MS).unref();

  function begin() {
    timer = setTimeout(begin, EVERY_MS).unref();
    running = running
      .then(() => sweep(options))
      .catch((error: unknown) => options.warn(`retention is put off: ${errorMessage(error)}`));
  }
  return () => {
    clearTimeout(timer);
    return running;
  };
}
