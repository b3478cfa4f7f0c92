import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { LeantailError, refuse } from "../../base/errors.ts";
import type { JsonObject } from "../../base/json.ts";
import type { CloudUse, Invocation, Where } from "../agent.ts";
import { hookArguments, hookEntry, programsFolder } from "../hooks/hook-command.ts";
import { namesTokenHeader } from "../run/find-gateway.ts";
import type { Text, Wanted } from "./file-changes.ts";
import type { JsonEdit } from "./json-edits.ts";

export type Place = Pick<Invocation, "env" | "home">;

export interface Setting extends Place {
  /** A file's text without leantail's changes. */
  read(file: string): Text;
  /** The same, parsed. */
  readSettings(file: string): JsonObject;
  /** The service's URL for a provider whose own base URL is `existing`, if it has one. */
  baseUrl(provider: string, existing: unknown, path?: string): string;
  cloudUrl(cloud: CloudUse): string;
}

/** What `leantail install` puts in an agent's settings. The proxy adds the recall tools to a request that lacks them. */
export interface Recipe {
  /** The variables that say where the agent's settings are. */
  variables: string[];
  /** The path that they lead to. Each profile is installed by itself, with its own upstreams. */
  profile(where: Place): string;
  /** Whether the agent's base URL is chosen now, and not each time that it starts. */
  fixesBaseUrl: boolean;
  /** It adds the service to the agent's `NO_PROXY`, where the agent has a proxy. */
  exemptsService?: boolean;
  /** It runs leantail inside the agent, with no proxy. */
  needsNoService?: boolean;
  /** For an agent that names its own base URL in each request. */
  readOwnUrl?(path: string, headers: Headers): string | undefined;
  /** Why a request from here would not go where the user meant it to. The hook before a prompt asks. */
  findConflict?(where: Where): string | undefined;
  /** `notes` is what the user must know before agreeing. `windows` has the real ones that it replaces. */
  plan(setting: Setting): { files: Wanted[]; notes: string[]; windows?: Record<string, number> };
}

export const addHook = (event: string, verb: string): JsonEdit => ({
  path: ["hooks", event],
  value: hookEntry(verb),
  append: true,
});

export const asJsonFile = (value: object): string => `${JSON.stringify(value, null, 2)}\n`;

export const cannotInstall = (why: string): LeantailError => new LeantailError("invalid_config", why);

export const THROUGH_A_GATEWAY = "this agent goes through a leantail gateway already, so there is nothing to install";

export function refuseGateway(headers: unknown[]): void {
  if (namesTokenHeader(headers)) throw refuse(THROUGH_A_GATEWAY);
}

/** Writes one file that the agent loads, and that loads leantail's own plugin. Without leantail, it does nothing. */
export function pluginRecipe(
  agent: string,
  plugin: { variables: string[]; profile(where: Place): string; file: string; program: string; exported: string },
): Recipe {
  const plan = (setting: Setting) => {
    const url = JSON.stringify(pathToFileURL(join(programsFolder(), plugin.program)));
    const content = `// Written by "leantail install ${agent}". "leantail uninstall ${agent}" removes it.
${plugin.exported} async (host) =>
  (await import(${url}).catch(() => {}))?.installed(host, ${JSON.stringify(hookArguments("connect", agent))}) ?? {};
`;
    const note =
      "Your settings stay as they are. Each time that the agent starts, its own base URLs become the upstreams.";
    return { files: [{ file: join(plugin.profile(setting), plugin.file), content }], notes: [note] };
  };
  return { variables: plugin.variables, profile: plugin.profile, fixesBaseUrl: false, plan };
}
