import type { JsonObject } from "../../base/json.ts";
import type { CloudUse, Invocation } from "../agent.ts";
import type { Text, Wanted } from "./file-changes.ts";

export interface Setting extends Pick<Invocation, "env" | "home"> {
  /** A file's text without leantail's changes. */
  read(file: string): Text;
  /** The same, parsed. */
  readSettings(file: string): JsonObject;
  /** The service's URL for a provider whose own base URL is `existing`, if it has one. */
  baseUrl(provider: string, existing: unknown, path?: string): string;
  cloudUrl(cloud: CloudUse): string;
}

export interface Recipe {
  /** The variables that say where the agent's settings are. */
  variables: string[];
  /** Whether the agent's base URL is chosen now, and not each time that it starts. */
  fixesBaseUrl: boolean;
  /** It runs leantail inside the agent, with no proxy. */
  needsNoService?: boolean;
  /** `notes` is what the user must know before agreeing. `windows` has the real ones that it replaces. */
  plan(setting: Setting): { files: Wanted[]; notes: string[]; windows?: Record<string, number> };
}
