import { join } from "node:path";
import { globSync } from "tinyglobby";
import type { JsonObject } from "../../base/json.ts";
import { type Env, readSettings, systemPath } from "../agent.ts";

const FOLDERS: Partial<Record<NodeJS.Platform, string>> = {
  darwin: "/Library/Application Support/ClaudeCode",
  win32: "C:/Program Files/ClaudeCode",
};

/** The settings that an administrator has given Claude Code. They beat all others, and a later file beats an earlier one. */
export function readManagedSettings(env: Env): { file: string; settings: JsonObject }[] {
  const cwd = systemPath(env, FOLDERS[process.platform] ?? "/etc/claude-code");
  const names = ["managed-settings.json", ...globSync("managed-settings.d/*.json", { cwd }).sort()];
  return names.map((name) => ({ file: join(cwd, name), settings: readSettings(join(cwd, name)) }));
}
