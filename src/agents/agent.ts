import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parseEnv } from "node:util";
import jsonc from "jsonc-parser";
import type { AgentSettings } from "../base/config/compaction-points.ts";
import type { Config, UpstreamName } from "../base/config/schema.ts";
import { asObject, type JsonObject } from "../base/json.ts";
import type { Network } from "../base/network/network.ts";
import type { ToolDefinition } from "../formats/codec.ts";
import type { CloudName } from "../formats/providers/clouds.ts";
import type { Recipe } from "./install/recipe.ts";
import type { Logs } from "./logs/recording.ts";

export type Env = Record<string, string | undefined>;

/** How the user started the agent. */
export interface Invocation {
  args: string[];
  env: Env;
  cwd: string;
  home: string;
}

export type Where = Omit<Invocation, "args">;

/** Where the agent finds the proxy. */
export interface Wiring {
  /**
   * The proxy URL that the agent should call for this provider. It replaces the base URL that the user has set, or, if
   * there is none, the provider's origin followed by `path`. Undefined where the provider is to be left as it is.
   */
  baseUrl(provider: string, path?: string): string | undefined;
  /** Unset where the proxy adds the recall tools itself, if it cuts at all. */
  mcpUrl?: string;
  /** What that server lists, for an agent that cannot ask it. */
  tools?: ToolDefinition[];
  /** Whether the agent can ask the proxy for a status line and for notices of cuts. */
  showsStatus?: boolean;
  /** A private folder that lasts as long as the run, or any background job of it. */
  folder: string;
}

export type JobState = "running" | "stopped";

/** A cloud that an agent is on. Its name is also that of a provider. */
export interface CloudUse {
  name: CloudName;
  /** The base URL that the user has set, and what follows the origin in the usual one. */
  baseUrl?: string;
  path?: string;
  /** The agent would sign for AWS, so the proxy must do that in its place. */
  signs: boolean;
  /** The variables that send the agent to this URL. */
  variablesFor(url: string): Env;
}

export interface Plan {
  clouds?: CloudUse[];
  /** The variables that say who the agent is on AWS. */
  awsVariables?: Env;
  /** Its route and its trust, from its environment and its settings. */
  network: Network;
  /** The base URLs that the user has set, or that only this agent knows, by provider. */
  baseUrls: Map<string, string>;
  /** Where its settings name no base URL of any kind, so that it would call the provider itself. */
  callsDirectly?: UpstreamName[];
  /** Each provider's key in the `upstreams` setting. Unset where it calls only Anthropic's and OpenAI's formats. */
  upstreamKeys?: Record<string, keyof Config["upstreams"]>;
  /** What the user's settings say about when the agent compacts by itself. */
  settings?: AgentSettings;
  /** The agent sends a header with the token of a leantail gateway. */
  sendsToken: boolean;
  /** Why the agent's calls cannot go through leantail. The run says so, and starts the agent as it is. */
  bypass?: string;
  /** Says so where an organisation's policy holds for it, and would not behind leantail. It may read large files. */
  findLostPolicy?(): string | undefined;
  /** The proxy must add the recall tools itself. */
  takesNoMcp?: boolean;
  /** Set for an agent whose background jobs outlive it, and go on using the files in a run's folder. */
  background?: {
    findJobs(folder: string): JobState | undefined;
    /** Rewrites those files so that a job can start without the proxy. */
    disconnect(folder: string): void;
  };
  /** The agent's whole argument list, and what is added to its environment. */
  connect(wiring: Wiring): { args: string[]; env: Env };
}

export interface Launcher {
  /** The name of the agent's package on npm. */
  package: string;
  /** Reads the user's settings for the agent, without changing them, and works out how to connect it to the proxy. */
  plan(invocation: Invocation): Plan;
}

export type Warning = [detail: string, fix: string];

/** An agent's own ways to a smaller bill, as `leantail bill` tells them to the user. */
export interface Economies {
  /** Where its MCP tools are not named `mcp_…`: the first group is the server. */
  mcpPrefix?: RegExp;
  disableServer?(server: string): string;
  /** How to ask for the provider's longer cache. */
  longerCache?: string;
}

/** All that leantail knows of one agent. `leantail run` needs its launcher, and `leantail install` its recipe. */
export interface Agent extends Partial<Launcher> {
  logs: Logs;
  recipe?: Recipe;
  economies?: Economies;
  /** Set where it has variables of its own for its network. */
  readNetwork?(env: Env, cwd: string): Network;
  /** What keeps it from reaching leantail, whatever the user's own settings say. */
  findBypasses?(where: Where & { installed: boolean }): Warning[];
  /** What the user has set that works against leantail. */
  checkSettings?(where: Where): Promise<Warning[]>;
}

export const fixedByAdministrator = (file: string, agent: string): Warning => [
  `${file} sets the base URL, so ${agent} bypasses leantail`,
  "ask your administrator to point it at a leantail gateway",
];

/**
 * Reads an agent's settings file; a missing file gives `{}`. The settings are not validated, as the agent does that.
 */
export function readSettings(file: string, parse: (text: string) => unknown = jsonc.parse): JsonObject {
  return existsSync(file) ? asObject(parse(new TextDecoder().decode(readFileSync(file)))) : {};
}

export const readEnvFile = (file: string): Env => readSettings(file, parseEnv) as Env;

/** A path of the system's, such as one in /etc. Tests give those another root. */
export const systemPath = (env: Env, path: string): string => join(env.LEANTAIL_SYSTEM_ROOT ?? "", path);

/** Separates a flag's values from the other arguments. Both `--flag value` and `--flag=value` are recognised. */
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

/** The upstreams for which no entry has a value, not even one that is no URL. */
export function neverSet(entries: [UpstreamName, unknown][]): UpstreamName[] {
  const set = entries.filter(([, value]) => value).map(([name]) => name);
  return [...new Set(entries.map(([name]) => name))].filter((name) => !set.includes(name));
}

/** A size as agents' settings give it: a number, or text such as "200000" or "200k". */
export function readTokens(value: unknown): number | undefined {
  const [, digits, unit = ""] = /^(\d+(?:\.\d+)?)([km]?)$/.exec(String(value).trim().toLowerCase()) ?? [];
  return Number(digits) * (unit === "m" ? 1e6 : unit === "k" ? 1e3 : 1) || undefined;
}
