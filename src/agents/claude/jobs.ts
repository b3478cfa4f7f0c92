import { join } from "node:path";
import { globSync } from "tinyglobby";
import { asArray, asObject, asString } from "../../base/json.ts";
import { type JobState, readSettings } from "../agent.ts";

/** Claude Code starts a background job again with the flags that it was launched with, so those show whose job it is. */
export function findClaudeJobs(configFolder: string, runFolder: string): JobState | undefined {
  const ours = globSync("jobs/*/state.json", { cwd: configFolder, absolute: true })
    .map((file) => readSettings(file))
    .filter(({ respawnFlags }) => asArray(respawnFlags).some((flag) => asString(flag).includes(runFolder)));
  if (!ours.length) return undefined;
  const workers = asObject(readSettings(join(configFolder, "daemon/roster.json")).workers);
  return ours.some(({ daemonShort }) => asString(daemonShort) in workers) ? "running" : "stopped";
}
