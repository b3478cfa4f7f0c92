import { resolve } from "node:path";
import { defaultConfigPath, defaultStore } from "../../base/config/home.ts";
import { refuse } from "../../base/errors.ts";
import type { Conventions } from "../../core/transcript/conventions.ts";
import { isFile } from "../../store/open-store.ts";
import { type LeantailOptions, type LibraryEngine, lazyEngine, readOptions } from "../open-engine.ts";
import type { Leantail } from "./leantail.ts";

/** It is registered, since a bundler may give each of an app's routes its own copy of this module. */
export const ENGINE = Symbol.for("leantail.engine");

/** The engine that an integration works with, or else the options to open one. */
export type EngineOptions =
  | (LeantailOptions & { engine?: undefined })
  | ({
      /** What `createLeantail` gave. Closing the integration leaves it open. */
      engine: Leantail;
    } & { [Name in keyof LeantailOptions]?: undefined });

const OPENING: Record<keyof LeantailOptions, true> = {
  store: true,
  config: true,
  summarize: true,
  onWarning: true,
  onEvent: true,
  waitUntil: true,
  connections: true,
};

const shared = new Map<string, { engine: LibraryEngine; first: LeantailOptions; users: number }>();

function borrow(options: EngineOptions): LibraryEngine {
  const engine = (options.engine as { [ENGINE]?: LibraryEngine } | undefined)?.[ENGINE];
  if (!engine) throw refuse("engine must be what `await createLeantail()` gives");
  const [misplaced] = Object.entries(options).find(([name, value]) => name in OPENING && value !== undefined) ?? [];
  if (misplaced) throw refuse(`${misplaced} has no effect beside engine; give it to createLeantail`);
  return { ...engine, close: async () => {} };
}

/** The users of one store share its connections, memory and upkeep until the last one closes. Each keeps its own settings. */
function share(options: LeantailOptions, conventions: Conventions): LibraryEngine {
  const location = options.store ?? defaultStore();
  if (location === ":memory:") return lazyEngine(options, conventions);
  const place = isFile(location) ? resolve(location) : location;
  const key = JSON.stringify([place, options.config?.retention, options.connections, defaultConfigPath()]);
  const known = shared.get(key);
  const isAlike = known && known.first.onWarning === options.onWarning && known.first.summarize === options.summarize;
  const own = known && readOptions(options, isAlike ? known.engine : undefined);
  const entry = known ?? { engine: lazyEngine(options, conventions), first: options, users: 0 };
  shared.set(key, entry);
  entry.users++;
  let closing: Promise<void> | undefined;
  async function leave() {
    if (--entry.users) return;
    shared.delete(key);
    await entry.engine.close();
  }
  return { ...entry.engine, ...own, close: () => (closing ??= leave()) };
}

export const engineFor = (options: EngineOptions, conventions: Conventions): LibraryEngine =>
  "engine" in options ? borrow(options) : share(options, conventions);
