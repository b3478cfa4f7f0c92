import { existsSync } from "node:fs";
import { CONVENTIONS } from "../agents/traits.ts";
import { defaultStore } from "../base/config/home.ts";
import type { Config } from "../base/config/schema.ts";
import { notFound } from "../base/errors.ts";
import type { Engine } from "../engine/engine.ts";
import { ReadingMemory } from "../engine/memory.ts";
import { createNarrator } from "../engine/narrative/narrator.ts";
import { isFile, type Stores, storesAt } from "../store/open-store.ts";
import { loadConfig } from "./load-config.ts";
import type { StoreOptions } from "./options.ts";
import { tell, warn } from "./output.ts";

interface Where extends StoreOptions {
  /** Without this, a `--store` that does not exist is taken for a typing mistake. */
  creates?: boolean;
}

export async function withStores<T>({ store, creates }: Where, work: (stores: Stores) => Promise<T>): Promise<T> {
  const stores = storesAt(store ?? defaultStore(), warn);
  if (store && !creates && isFile(store) && !existsSync(store)) throw notFound(`there is no store at ${store}`);
  try {
    await stores.open();
    return await work(stores);
  } finally {
    await stores.close();
  }
}

export const withStore = <T>(where: Where, work: (store: Engine["store"]) => Promise<T>): Promise<T> =>
  withStores(where, (stores) => work(stores.of(where.tenant)));

const createEngine = (store: Engine["store"], config: Config): Engine => ({
  store,
  config,
  warn,
  narrator: createNarrator({ log: tell }),
  reader: new ReadingMemory().readerFor(),
  conventions: CONVENTIONS,
});

export function withEngine<T>(
  { config = loadConfig(), ...options }: Where & { config?: Config },
  work: (engine: Engine) => Promise<T>,
): Promise<T> {
  return withStore(options, (store) => work(createEngine(store, config)));
}
