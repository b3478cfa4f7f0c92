import { existsSync, readFileSync } from "node:fs";
import { type Document, parseDocument, visit } from "yaml";
import { badConfig, errorMessage, LeantailError } from "../errors.ts";
import { asObject } from "../json.ts";
import { onceInAWhile } from "../once-in-a-while.ts";
import { parseConfig } from "./parse-config.ts";
import type { Config } from "./schema.ts";

/** The settings in a file, or `only` some sections of them. A missing file gives the defaults. */
export function readConfigFile(file: string, only?: (keyof Config)[]): { config: Config; warnings: string[] } {
  try {
    const given: unknown = parseYaml(readSource(file)).toJS();
    return parseConfig(only ? Object.fromEntries(only.map((key) => [key, asObject(given)[key]])) : given);
  } catch (error) {
    throw new LeantailError("invalid_config", `${file}: ${errorMessage(error)}`, { cause: error });
  }
}

interface FollowOptions {
  orDefaults?: boolean;
  only?: (keyof Config)[];
  onFault?(message: string): void;
}

/**
 * Returns a function that gives the file's current settings each time it is called. While the file is invalid, that
 * function gives the last valid settings. A file that is invalid from the start throws, unless `orDefaults` is set.
 */
export function followConfigFile(
  file: string,
  log: (message: string) => void,
  { orDefaults = false, only, onFault = log }: FollowOptions = {},
): () => Config {
  const load = () => {
    const { config, warnings } = readConfigFile(file, only);
    for (const warning of warnings) log(warning);
    return config;
  };
  let source = orDefaults ? "" : readSource(file);
  let current = orDefaults ? parseConfig({}).config : load();
  const complain = onceInAWhile(onFault);
  return () => {
    try {
      const latest = readSource(file);
      if (latest === source) return current;
      source = latest;
      // The tenants are loaded first and alone, so that a removed token stops working even if another setting is
      // invalid.
      if (!only) current = { ...current, tenants: readConfigFile(file, ["tenants"]).config.tenants };
      current = load();
      log(`applied the changes to ${file}`);
    } catch (error) {
      complain(`${errorMessage(error)}; the last good settings stay in force`);
    }
    return current;
  };
}

export function readSource(file: string): string {
  return existsSync(file) ? new TextDecoder().decode(readFileSync(file)) : "";
}

export function parseYaml(source: string, prefix = ""): Document {
  // YAML counts a lone CR as a line break, and the library does not.
  const document = parseDocument(source.replace(/\r(?!\n)/g, "\n"), { merge: true });
  const [error] = document.errors;
  // Only the first line of the parser's message is kept: the rest quotes the file, which may hold an API key.
  if (error) throw badConfig(prefix + error.message.split(/:?\n/, 1).join(""));
  visit(document, {
    Alias(_, alias, ancestors) {
      const target = alias.resolve(document);
      if (target && ancestors.includes(target))
        throw badConfig(`${prefix}the alias *${alias.source} stands inside what it refers to`);
    },
  });
  return document;
}
