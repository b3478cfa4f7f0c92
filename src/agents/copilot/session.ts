import { randomUUID } from "node:crypto";
import { basename, dirname, join } from "node:path";
import { globSync } from "tinyglobby";
import { parse } from "yaml";
import { type Invocation, readSettings, takeFlag, type Where } from "../agent.ts";
import type { Place } from "../install/recipe.ts";
import { parseTime } from "../logs/recording.ts";

const UUID = /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/;
const OTHER_WAYS_IN = /^(-r|--resume|--session-id|--connect|-C|--worktree)/;

export const copilotFolder = ({ env, home }: Place): string => env.COPILOT_HOME || join(home, ".copilot");
export const sessionsFolder = (where: Where): string => join(copilotFolder(where), "session-state");

/** The session that `--continue` prefers, which is the last one of this folder. */
function findLastSession(where: Where): string | undefined {
  const read = (file: string) => {
    try {
      return readSettings(file, parse);
    } catch {
      return {};
    }
  };
  const [last] = globSync("*/workspace.yaml", { cwd: sessionsFolder(where), absolute: true })
    .map((file) => ({ name: basename(dirname(file)), workspace: read(file) }))
    .filter(({ workspace }) => workspace.cwd === where.cwd)
    .sort((a, b) => parseTime(b.workspace.updated_at) - parseTime(a.workspace.updated_at));
  return last?.name;
}

/**
 * Copilot's id for the one conversation of a run with `-p`, and the arguments that make sure of it. In a terminal there
 * is none: a header is fixed at the start, and would join the conversations before and after a `/clear`.
 */
export function nameSession(invocation: Invocation): { id?: string; args: string[] } {
  const { args } = invocation;
  const { values: prompts, rest: flags } = takeFlag(args, ["-p", "--prompt"]);
  if (!prompts.length) return { args };
  const given = takeFlag(flags, ["-r", "--resume", "--session-id"]).values.at(-1) ?? "";
  if (UUID.test(given)) return { id: given, args };
  if (flags.some((flag) => OTHER_WAYS_IN.test(flag))) return { args };
  if (!flags.includes("--continue")) {
    const id = randomUUID();
    return { id, args: [`--session-id=${id}`, ...args] };
  }
  const id = findLastSession(invocation);
  return { id, args: args.map((arg) => (id && arg === "--continue" ? `--resume=${id}` : arg)) };
}
