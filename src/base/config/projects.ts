import { existsSync, realpathSync } from "node:fs";
import { homedir } from "node:os";
import { posix } from "node:path";
import picomatch from "picomatch";
import { asObject, isObject } from "../json.ts";
import { oncePerObject } from "../once-per-value.ts";
import type { Config, ProjectSettings } from "./schema.ts";

const withSlashes = (path: string) => (/^([A-Za-z]:|~)?\\/.test(path) ? path.replaceAll("\\", "/") : path);
const tidy = (path: string) => posix.normalize(withSlashes(path)).replace(/(?<=.)\/$/, "");
const asStart = (folder: string) => (folder.endsWith("/") ? folder : `${folder}/`);

/** A folder by the name that the user wrote, and by its real one, which is what most agents state. */
function listNames(folder: string): string[] {
  try {
    return [folder, tidy(realpathSync.native(folder))];
  } catch {
    return [folder];
  }
}

function readPattern(pattern: string) {
  const written = tidy(pattern);
  const home = written.startsWith("~") ? tidy(homedir()) : "";
  const path = written.slice(home ? 1 : 0);
  const { base, glob } = picomatch.scan(path);
  // A folder's name may look like a glob, as `[id]` does. And `~/code/**` holds in `~/code` itself.
  const whole = listNames(tidy(home + path.replace(/\/\*\*$/, "/")));
  const starts = listNames(home + base || "/").map(asStart);
  const matchesRest = glob ? picomatch([glob, `${glob}/**`], { dot: true }) : () => false;
  const matches = (folder: string) =>
    whole.some((one) => asStart(folder).startsWith(asStart(one))) ||
    starts.some((start) => folder.startsWith(start) && matchesRest(folder.slice(start.length)));
  const depth = (home + base).split("/").filter(Boolean).length;
  return { pattern, matches, places: [...whole, ...starts], depth, length: glob === "**" ? 0 : glob.length };
}

const weakestFirst = oncePerObject((projects: Config["projects"]) =>
  Object.keys(projects)
    .map(readPattern)
    .sort((a, b) => a.depth - b.depth || a.length - b.length),
);

export const hasProjects = ({ projects }: Config): boolean => Object.keys(projects).length > 0;

/** The keys of `projects` that hold in a folder, the weakest first. */
export const listProjectsAt = ({ projects }: Config, folder: string | undefined): string[] =>
  folder ? weakestFirst(projects).flatMap(({ pattern, matches }) => (matches(tidy(folder)) ? pattern : [])) : [];

/** The keys of `projects` whose folder, or the start of whose glob, is not on this machine. */
export const listMissingFolders = ({ projects }: Config): string[] =>
  weakestFirst(projects).flatMap(({ pattern, places }) => (places.some(existsSync) ? [] : pattern));

function overlay(under: unknown, over: unknown): unknown {
  if (!isObject(over)) return over ?? under;
  const own = Object.entries(over).map(([key, value]) => [key, overlay(asObject(under)[key], value)]);
  return { ...asObject(under), ...Object.fromEntries(own) };
}

/** A summary model is taken whole, so that one provider's key never goes to another's URL. */
const withSettings = <Settings extends ProjectSettings>(settings: Settings, { auxiliary, ...rest }: ProjectSettings) =>
  ({ ...(overlay(settings, rest) as Settings), ...(auxiliary && { auxiliary }) }) as Settings;

/** Much is remembered by the identity of the settings, so one folder always gets the same object. */
const resolvedUnder = oncePerObject((_config: Config) => new Map<string, Config>());

/** The settings in force in a folder. They have no `projects` left to apply. */
export function settingsIn(config: Config, folder: string | undefined): Config {
  if (!hasProjects(config)) return config;
  const [known, patterns] = [resolvedUnder(config), listProjectsAt(config, folder)];
  const key = JSON.stringify(patterns);
  const resolved =
    known.get(key) ??
    patterns.reduce<Config>((all, one) => withSettings(all, config.projects[one] ?? {}), { ...config, projects: {} });
  known.set(key, resolved);
  return resolved;
}

/** The settings with some that hold in every folder, whatever `projects` says. */
export function withEverywhere(config: Config, settings: ProjectSettings): Config {
  const projects = Object.entries(config.projects).map(([pattern, own]) => [pattern, withSettings(own, settings)]);
  return { ...withSettings(config, settings), projects: Object.fromEntries(projects) };
}

/** Whether a search may ask for a project's sessions in this folder. Where the folder is yet to be stated, in any. */
export function maySearchProject(config: Config, folder?: string): boolean {
  const all = folder ? [settingsIn(config, folder)] : [config, ...Object.values(config.projects)];
  return all.some(({ recall }) => recall?.scope === "project");
}
