import { defaultStore } from "../config/home.ts";
import { parseConfig } from "../config/parse-config.ts";
import type { ConfigInput } from "../config/schema.ts";
import { createNarrator } from "../narrative/narrator.ts";
import type { Summarize } from "../narrative/summary-model.ts";
import { isFile, openOrClose, type Stores, storesAt } from "../store/open-store.ts";
import { applyRetention } from "../store/retention.ts";
import { onceInAWhile } from "../util/once-in-a-while.ts";
import type { Engine } from "./engine.ts";
import { ReadingMemory } from "./memory.ts";

export interface LeantailOptions {
  /** A file path, `":memory:"` or a `postgres://` URL. The default is `leantail.db` in `LEANTAIL_HOME`. */
  store?: string;
  /** The same object as `config.yaml` holds. The library does not read that file. */
  config?: ConfigInput;
  /** Has a model of yours write the summary's narrative. It takes the place of `auxiliary.compression`. */
  summarize?: Summarize;
  /** Told of unused settings, and of faults that did not fail a call. The default is `process.emitWarning`. */
  onWarning?: (message: string) => void;
}

/**
 * An engine whose store opens on first use, so that an integration takes one line with no `await`. A bad setting throws at
 * once. A store that cannot be opened fails like one that cannot be read, and is tried again on the next call.
 */
export function lazyEngine(
  options: LeantailOptions,
): Engine & { stores: Stores; clearMemory(): void; close(): Promise<void> } {
  const { config, warnings } = parseConfig(options.config);
  const log = options.onWarning ?? ((message: string) => process.emitWarning(message, "LeantailWarning"));
  const warn = onceInAWhile(log);
  for (const warning of warnings) warn(warning);
  const stores = storesAt(options.store ?? defaultStore(), warn);
  // A shared store follows the `config.yaml` of its proxy, which the library does not read.
  const ownsRetention = options.config?.retention || (options.store && isFile(options.store));
  const memory = new ReadingMemory();
  function clearMemory() {
    stores.clearMemory();
    memory.clear();
  }
  const stop = ownsRetention
    ? applyRetention({ stores, config: () => config, warn, onForgotten: clearMemory })
    : async () => {};
  const narrator = createNarrator({ log, summarize: options.summarize });
  async function close() {
    clearMemory();
    await stop();
    await stores.close();
  }
  return { stores, store: stores.of(), config, warn, narrator, clearMemory, reader: memory.readerFor(), close };
}

export async function openEngine(options: LeantailOptions): Promise<ReturnType<typeof lazyEngine>> {
  const engine = lazyEngine(options);
  await openOrClose({ open: engine.stores.open, close: engine.close });
  return engine;
}
