import { join, resolve } from "node:path";
import { globSync } from "tinyglobby";
import type { Place } from "../install/recipe.ts";

export const hermesFolder = ({ env, home }: Place): string => resolve(env.HERMES_HOME || join(home, ".hermes"));

/** Hermes's own folder, and then that of each of its profiles. */
export function hermesFolders(where: Place): string[] {
  const cwd = hermesFolder(where);
  const profiles = globSync("profiles/*", { cwd, onlyDirectories: true, expandDirectories: false });
  return [cwd, ...profiles.sort().map((profile) => resolve(cwd, profile))];
}
