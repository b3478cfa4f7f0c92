import { execFile } from "node:child_process";
import { join } from "node:path";
import { scratchFolder } from "./scratch-home.ts";

export const CLI = join(import.meta.dirname, "../../dist/cli.js");

/** The built command line, with a home of its own. */
export function commandLine(home = scratchFolder(), script = CLI) {
  const env = { PATH: process.env.PATH, HOME: home, LEANTAIL_HOME: home, LEANTAIL_SYSTEM_ROOT: home };
  const run = (...args) =>
    new Promise((resolve) => {
      execFile(process.execPath, [script, ...args], { env, cwd: home, maxBuffer: 1e8 }, (error, stdout, stderr) =>
        resolve({ code: error ? error.code : 0, stdout, stderr }),
      ).stdin.end();
    });
  return { home, env, script, run, json: async (...args) => JSON.parse((await run(...args, "--json")).stdout) };
}
