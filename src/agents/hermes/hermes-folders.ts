import { join, resolve } from "node:path";
import { globSync } from "tinyglobby";

/** Hermes's own folder, and then that of each of its profiles. */
export function hermesFolders({ env, home }: { env: NodeJS.ProcessEnv; home: string }): string[] {
  const cwd = resolve(env.HERMES_HOME || join(home, ".hermes"));
  const profiles = globSync("profiles/*", { cwd, onlyDirectories: true, expandDirectories: false });
  return [cwd, ...profiles.sort().map((profile) => resolve(cwd, profile))];
}
