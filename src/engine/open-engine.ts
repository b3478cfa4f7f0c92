import { existsSync } from "node:fs";
import { defaultStore } from "../base/config/home.ts";
import { libraryRetention } from "../base/config/library-retention.ts";
import { parseConfig } from "../base/config/parse-config.ts";
import type { ConfigInput } from "../base/config/schema.ts";
import { refuse } from "../base/errors.ts";
import { onceInAWhile } from "../base/once-in-a-while.ts";
import type { Conventions } from "../core/transcript/conventions.ts";
import { isFile, openOrClose, type Stores, storesAt } from "../store/open-store.ts";
import type { Engine } from "./engine.ts";
import { createEmit, type Listener } from "./events/create-emit.ts";
import { callWork, type WaitUntil } from "./library/call-work.ts";
import { sweeper } from "./library/sweeper.ts";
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
  /** Is handed the work that a call need not wait for. Without it, a call does that work before it ends. */
  waitUntil?: WaitUntil;
  /** The most connections that it opens to PostgreSQL. The default is 4. */
  connections?: number;
}

/** Few, since a platform may run hundreds of an app's instances. */
const CONNECTIONS = 4;

export interface LibraryEngine extends Engine, Pick<LeantailOptions, "waitUntil"> {
  stores: Stores;
  /** The sessions that were stored with too much text to index at once. */
  unindexed: Set<string>;
  /** A sweep of retention, if one is due that no other call has taken on. */
  takeSweep(): Promise<unknown> | undefined;
  clearMemory(): void;
  close(): Promise<void>;
}

/** The part of an engine that does not depend on its store. `alike` is one that was given the same functions. */
export function readOptions(
  options: LeantailOptions,
  alike?: Engine,
): Pick<LibraryEngine, "config" | "warn" | "emit" | "narrator" | "waitUntil"> {
  const { config, warnings } = parseConfig(options.config);
  const log = options.onWarning ?? ((message: string) => process.emitWarning(message, "LeantailWarning"));
  const warn = alike?.warn ?? onceInAWhile(log);
  for (const warning of warnings) warn(warning);
  const emit = createEmit(options.onEvent, warn);
  const { summarize, waitUntil } = options;
  return { config, warn, emit, waitUntil, narrator: alike?.narrator ?? createNarrator({ log, summarize }) };
}

/**
 * An engine that does not wait for its store to open, so that an integration takes one line with no `await`. A bad setting throws at
 * once. A store that cannot be opened fails like one that cannot be read, and is tried again on the next call.
 */
export function lazyEngine(options: LeantailOptions, conventions: Conventions): LibraryEngine {
  const own = readOptions(options);
  const [location, connections] = [options.store ?? defaultStore(), options.connections ?? CONNECTIONS];
  if (!Number.isInteger(connections) || connections < 1) throw refuse("connections must be a whole number, 1 or more");
  const unindexed = new Set<string>();
  const stores = storesAt(location, own.warn, own.emit, {
    connections,
    onWaiting: (sessionId) => unindexed.add(sessionId),
  });
  const memory = new ReadingMemory();
  function clearMemory() {
    stores.clearMemory();
    memory.clear();
  }
  const retention = libraryRetention({ store: location, isFile: isFile(location), config: options.config });
  async function expire(isTimeUp: () => boolean) {
    // A sweep must not create a store that nothing has used.
    const limits = isFile(location) && !existsSync(location) ? undefined : retention();
    return limits ? stores.expire(limits, Date.now(), isTimeUp) : { sessions: 0, oversize: false };
  }
  const sweeps = sweeper(expire, { ...own, onForgotten: clearMemory });
  async function close() {
    clearMemory();
    await sweeps.stop();
    await stores.close();
  }
  const [store, reader] = [stores.of(), memory.readerFor()];
  return { ...own, stores, store, reader, conventions, unindexed, takeSweep: sweeps.take, clearMemory, close };
}

export async function openEngine(options: LeantailOptions, conventions: Conventions): Promise<LibraryEngine> {
  const engine = lazyEngine(options, conventions);
  await openOrClose({ open: engine.stores.open, close: engine.close });
  await callWork(engine).end();
  return engine;
}
