import { defaultStorePath } from "./config/home.ts";
import { parseConfig } from "./config/parse-config.ts";
import type { ConfigInput } from "./config/schema.ts";
import type { Engine } from "./engine.ts";
import { createNarrator } from "./narrative/narrator.ts";
import type { Summarize } from "./narrative/summary-model.ts";
import { openStore } from "./store/open-store.ts";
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

export async function openEngine(options: LeantailOptions): Promise<Engine> {
  const { config, warnings } = parseConfig(options.config);
  const log = options.onWarning ?? ((message: string) => process.emitWarning(message, "LeantailWarning"));
  const warn = onceEach(log);
  for (const warning of warnings) warn(warning);
  const store = await openStore(options.store ?? defaultStorePath());
  return { store, config, warn, narrator: createNarrator({ log, summarize: options.summarize }) };
}

/** An engine that opens on first use, so that an integration takes one line with no `await`. A bad setting throws at once. */
export function lazyEngine(options: LeantailOptions): { engine(): Promise<Engine>; close(): Promise<void> } {
  parseConfig(options.config);
  let opened: Promise<Engine> | undefined;
  return {
    engine() {
      opened ??= openEngine(options).catch((error: unknown) => {
        opened = undefined;
        throw error;
      });
      return opened;
    },
    close: async () => (await opened)?.store.close(),
  };
}
