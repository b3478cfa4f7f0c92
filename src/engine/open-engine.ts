import { existsSync } from "node:fs";
import { defaultStore } from "../base/config/home.ts";
import { libraryRetention } from "../base/config/library-retention.ts";
import { parseConfig } from "../base/config/parse-config.ts";
import type { ConfigInput } from "../base/config/schema.ts";
import { endsWithin } from "../base/ends-within.ts";
import { onceInAWhile } from "../base/once-in-a-while.ts";
import type { Conventions } from "../core/transcript/conventions.ts";
import { isFile, openOrClose, type Stores, storesAt } from "../store/open-store.ts";
import { applyRetention, sweep } from "../store/retention.ts";
import type { Engine } from "./engine.ts";
import { createEmit, type Listener } from "./events/create-emit.ts";
import { ReadingMemory } from "./memory.ts";
import { createNarrator } from "./narrative/narrator.ts";
import type { Summarize } from "./narrative/summary-model.ts";

export interface LeantailOptions {
  /** A file path, `":memory:"` or a `postgres://` URL. The default is `leantail.db` in `LEANTAIL_HOME`. */
  store?: string;
  /** The same object as `config.yaml` holds. Of that file the library reads only `retention`, for the default store. */
  config?: ConfigInput;
  /** Has a model of yours write the summary's narrative. It takes the place of `auxiliary.compression`. */
  summarize?: Summarize;
  /** Told of unused settings, and of faults that did not fail a call. The default is `process.emitWarning`. */
  onWarning?: (message: string) => void;
  /** Told of each cut, reminder, recall, repair and fallback, and of views, usage and store errors. It can fail no call. */
  onEvent?: Listener;
}

/** How long opening waits for the first sweep, so that even a process which exits at once does some of it. */
const FIRST_SWEEP_MS = 500;

export type LibraryEngine = Engine & {
  stores: Stores;
  firstSweep: Promise<void>;
  clearMemory(): void;
  close(): Promise<void>;
};

/** The part of an engine that does not depend on its store. `alike` is one that was given the same functions. */
export function readOptions(
  options: LeantailOptions,
  alike?: Engine,
): Pick<Engine, "config" | "warn" | "emit" | "narrator"> {
  const { config, warnings } = parseConfig(options.config);
  const log = options.onWarning ?? ((message: string) => process.emitWarning(message, "LeantailWarning"));
  const warn = alike?.warn ?? onceInAWhile(log);
  for (const warning of warnings) warn(warning);
  const emit = createEmit(options.onEvent, warn);
  return { config, warn, emit, narrator: alike?.narrator ?? createNarrator({ log, summarize: options.summarize }) };
}

/**
 * An engine that does not wait for its store to open, so that an integration takes one line with no `await`. A bad setting throws at
 * once. A store that cannot be opened fails like one that cannot be read, and is tried again on the next call.
 */
export function lazyEngine(options: LeantailOptions, conventions: Conventions): LibraryEngine {
  const { config, warn, emit, narrator } = readOptions(options);
  const location = options.store ?? defaultStore();
  const stores = storesAt(location, warn, emit);
  const memory = new ReadingMemory();
  function clearMemory() {
    stores.clearMemory();
    memory.clear();
  }
  const retention = libraryRetention({ store: location, isFile: isFile(location), config: options.config });
  async function expire() {
    // A sweep must not create a store that nothing has used.
    const limits = isFile(location) && !existsSync(location) ? undefined : retention();
    return limits ? stores.expire(limits) : { sessions: 0, oversize: false };
  }
  const upkeep = { stores: { expire }, config: () => config, warn, onForgotten: clearMemory };
  const stop = applyRetention(upkeep);
  // A process may end before the first timed sweep, which also reports any fault that this one meets.
  const firstSweep = sweep(upkeep).catch(() => {});
  async function close() {
    clearMemory();
    await Promise.all([stop(), firstSweep]);
    await stores.close();
  }
  return {
    stores,
    firstSweep,
    store: stores.of(),
    config,
    warn,
    emit,
    narrator,
    conventions,
    clearMemory,
    reader: memory.readerFor(),
    close,
  };
}

export async function openEngine(options: LeantailOptions, conventions: Conventions): Promise<LibraryEngine> {
  const engine = lazyEngine(options, conventions);
  await openOrClose({ open: engine.stores.open, close: engine.close });
  await endsWithin(engine.firstSweep, FIRST_SWEEP_MS);
  return engine;
}
