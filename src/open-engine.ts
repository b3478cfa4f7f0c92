import { defaultStorePath } from "./config/home.ts";
import { parseConfig } from "./config/parse-config.ts";
import type { ConfigInput } from "./config/schema.ts";
import type { Engine } from "./engine.ts";
import { createNarrator } from "./narrative/narrator.ts";
import type { Summarize } from "./narrative/summary-model.ts";
import { openStore } from "./store/open-store.ts";
import type { Store } from "./store/store.ts";
import { onceEach } from "./util/once-each.ts";

export interface LeantailOptions {
  /** A file path or `":memory:"`. The default is `leantail.db` in `LEANTAIL_HOME`. */
  store?: string;
  /** The same object as `config.yaml` holds. The library does not read that file. */
  config?: ConfigInput;
  /** Has a model of yours write the summary's narrative. It takes the place of `auxiliary.compression`. */
  summarize?: Summarize;
  /** Told of unused settings, and of faults that did not fail a call. The default is `process.emitWarning`. */
  onWarning?: (message: string) => void;
}

function withoutStore(options: LeantailOptions): Omit<Engine, "store"> {
  const { config, warnings } = parseConfig(options.config);
  const log = options.onWarning ?? ((message: string) => process.emitWarning(message, "LeantailWarning"));
  const warn = onceEach(log);
  for (const warning of warnings) warn(warning);
  return { config, warn, narrator: createNarrator({ log, summarize: options.summarize }) };
}

export async function openEngine(options: LeantailOptions): Promise<Engine> {
  return { ...withoutStore(options), store: await openStore(options.store ?? defaultStorePath()) };
}

/**
 * An engine whose store opens on first use, so that an integration takes one line with no `await`. A bad setting throws at
 * once. A store that cannot be opened fails like one that cannot be read, and is tried again on the next call.
 */
export function lazyEngine(options: LeantailOptions): Engine {
  let opened: Promise<Store> | undefined;
  const open = () =>
    (opened ??= openStore(options.store ?? defaultStorePath()).catch((error: unknown) => {
      opened = undefined;
      throw error;
    }));
  const store = new Proxy({} as Store, {
    get:
      (_, method: keyof Store) =>
      async (...args: unknown[]) =>
        method === "close" && !opened ? undefined : Reflect.apply((await open())[method], undefined, args),
  });
  return { ...withoutStore(options), store };
}
