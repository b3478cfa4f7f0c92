import { execFile } from "node:child_process";
import { promisify } from "node:util";

/**
 * For the plugin of an installed agent: starts the service, and gives the variables that lead to it. If that fails, or
 * `leantail run` has connected the agent already, there are none, and the agent goes on as it would without the plugin.
 */
export async function askForWiring(
  [node = "", ...args]: string[],
  cwd?: string,
): Promise<Record<string, string | undefined>> {
  if (process.env.LEANTAIL_RUN) return {};
  try {
    return JSON.parse((await promisify(execFile)(node, args, { cwd })).stdout);
  } catch (error) {
    console.error((error as { stderr?: string }).stderr?.trim() || 'leantail did not start; see "leantail doctor"');
    return {};
  }
}
