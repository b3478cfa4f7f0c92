import { readConfigFile } from "../config/config-file.ts";
import { defaultConfigPath, defaultStore } from "../config/home.ts";
import type { Config } from "../config/schema.ts";
import type { Engine } from "../engine.ts";
import { createNarrator } from "../narrative/narrator.ts";
import { type Stores, storesAt } from "../store/open-store.ts";
import { onceInAWhile } from "../util/once-in-a-while.ts";
import type { StoreOptions } from "./options.ts";
import { tell } from "./output.ts";

export const warn = onceInAWhile(tell);

export function loadConfig(): Config {
  const { config, warnings } = readConfigFile(defaultConfigPath());
  for (const warning of warnings) warn(warning);
  return config;
}

export async function withStores<T>(location = defaultStore(), work: (stores: Stores) => Promise<T>): Promise<T> {
  const stores = storesAt(location, warn);
  try {
    await stores.open();
    return await work(stores);
  } finally {
    await stores.close();
  }
}

export const withStore = <T>(
  { store, tenant }: StoreOptions,
  work: (store: Engine["store"]) => Promise<T>,
): Promise<T> => withStores(store, (stores) => work(stores.of(tenant)));

export const engineOf = (store: Engine["store"], config: Config): Engine => ({
  store,
  config,
  warn,
  narrator: createNarrator({ log: tell }),
});

export function withEngine<T>(
  { config = loadConfig(), ...options }: StoreOptions & { config?: Config },
  work: (engine: Engine) => Promise<T>,
): Promise<T> {
  return withStore(options, (store) => work(engineOf(store, config)));
}
