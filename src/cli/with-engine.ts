import { readConfigFile } from "../config/config-file.ts";
import { defaultConfigPath, defaultStorePath } from "../config/home.ts";
import type { Config } from "../config/schema.ts";
import type { Engine } from "../engine.ts";
import { createNarrator } from "../narrative/narrator.ts";
import { openStore } from "../store/open-store.ts";
import type { Store } from "../store/store.ts";
import { onceEach } from "../util/once-each.ts";
import { tell } from "./output.ts";

export const warn = onceEach(tell);

export function loadConfig(): Config {
  const { config, warnings } = readConfigFile(defaultConfigPath());
  for (const warning of warnings) warn(warning);
  return config;
}

export async function withStore<T>(location = defaultStorePath(), work: (store: Store) => Promise<T>): Promise<T> {
  const store = await openStore(location);
  try {
    return await work(store);
  } finally {
    await store.close();
  }
}

export function withEngine<T>(
  { store: location, config = loadConfig() }: { store?: string; config?: Config },
  work: (engine: Engine) => Promise<T>,
): Promise<T> {
  return withStore(location, (store) => work({ store, config, warn, narrator: createNarrator({ log: tell }) }));
}
