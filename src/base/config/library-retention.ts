import { realpathSync } from "node:fs";
import { resolve } from "node:path";
import { asObject } from "../json.ts";
import { parseYaml, readConfigFile, readSource } from "./config-file.ts";
import { defaultConfigPath, defaultStore, storeInHome } from "./home.ts";
import { parseConfig } from "./parse-config.ts";
import type { Config, ConfigInput } from "./schema.ts";

type Retention = Config["retention"];

/** Only the limits that these settings name. */
function namedIn(settings: unknown, all: Retention): Partial<Retention> {
  const given = asObject(asObject(settings).retention);
  return Object.fromEntries(Object.entries(all).filter(([key]) => typeof given[key] === "number"));
}

function namedInFile(file: string): Partial<Retention> {
  const { retention } = readConfigFile(file, ["retention"]).config;
  return namedIn(parseYaml(readSource(file)).toJS(), retention);
}

/** 0 is no limit, and so the widest. */
function widest(...given: (number | undefined)[]): number | undefined {
  const limits = given.filter((limit) => limit !== undefined);
  if (!limits.length) return undefined;
  return limits.includes(0) ? 0 : Math.max(...limits);
}

function realPath(path: string): string {
  try {
    return realpathSync(path);
  } catch {
    return resolve(path);
  }
}

/**
 * Returns a function that gives the retention which the library applies to a store now, if any. The default store is
 * the proxy's too, so there `config.yaml` counts, and where both it and the caller set a limit, the wider one holds.
 * While that file is bad the function throws, as nothing may be deleted on a guess.
 */
export function libraryRetention(options: {
  store: string;
  isFile: boolean;
  config?: ConfigInput;
}): () => Retention | undefined {
  const { store, isFile, config } = options;
  const { retention } = parseConfig(config).config;
  const own = namedIn(config, retention);
  const isShared = isFile
    ? [defaultStore(), storeInHome()].some((path) => realPath(path) === realPath(store))
    : store === defaultStore();
  const file = defaultConfigPath();
  return () => {
    const proxys = isShared ? namedInFile(file) : {};
    // A database server may belong to a gateway, whose settings are on another machine.
    if (!isFile && !config?.retention && !Object.keys(proxys).length) return undefined;
    return {
      days: widest(own.days, proxys.days) ?? retention.days,
      max_mb: widest(own.max_mb, proxys.max_mb) ?? retention.max_mb,
    };
  };
}
