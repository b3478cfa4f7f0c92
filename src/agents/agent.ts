import { existsSync, readFileSync } from "node:fs";
import jsonc from "jsonc-parser";
import { asObject, type JsonObject } from "../util/json.ts";

export type Env = Record<string, string | undefined>;

/** How the user started the agent. */
export interface Invocation {
  args: string[];
  env: Env;
  cwd: string;
  home: string;
}

/** Where the agent finds the proxy. */
export interface Wiring {
  /** The URL to use in place of the user's own for this provider, or else in place of the provider's origin plus `path`. */
  baseUrl(provider: string, path?: string): string;
  mcpUrl: string;
  /** A private folder that lasts as long as the run. */
  folder: string;
}

export interface Plan {
  /** The base URLs that the user has set, or that only this agent knows, by provider. */
  baseUrls: Map<string, string>;
  /** The agent's whole argument list, and what is added to its environment. */
  connect(wiring: Wiring): { args: string[]; env: Env };
}

export interface Agent {
  /** Its package on npm. */
  package: string;
  /** Reads the user's settings. It changes none of them. */
  plan(invocation: Invocation): Plan;
}

/** An agent's settings file. What is wrong in it is for the agent to report. */
export function readSettings(file: string, parse: (text: string) => unknown = jsonc.parse): JsonObject {
  return existsSync(file) ? asObject(parse(new TextDecoder().decode(readFileSync(file)))) : {};
}

/** Parts the values of a flag from the other arguments. It knows `--flag value` and `--flag=value`. */
export function takeFlag(args: string[], names: string[]): { values: string[]; rest: string[] } {
  const values: string[] = [];
  const rest: string[] = [];
  for (let index = 0; index < args.length; index++) {
    const arg = args[index] ?? "";
    if (arg === "--") return { values, rest: [...rest, ...args.slice(index)] };
    const name = names.find((one) => arg === one || arg.startsWith(`${one}=`));
    const value = name && (arg === name ? args[index + 1] : arg.slice(name.length + 1));
    if (value === undefined) rest.push(arg);
    else {
      values.push(value);
      if (arg === name) index++;
    }
  }
  return { values, rest };
}

/** The entries whose value is a URL. A later entry replaces an earlier one. */
export function urlsAmong(entries: [string, unknown][]): Map<string, string> {
  return new Map(
    entries.filter((entry): entry is [string, string] => typeof entry[1] === "string" && /^https?:\/\//.test(entry[1])),
  );
}
