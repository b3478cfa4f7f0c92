import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import spawn from "cross-spawn";
import { home } from "../../base/config/home.ts";
import { LeantailError } from "../../base/errors.ts";
import { programArguments, programsFolder } from "../hooks/hook-command.ts";
import type { Wanted } from "../install/file-changes.ts";
import { cannotInstall, type Recipe, type Setting } from "../install/recipe.ts";
import { hermesFolder, hermesFolders } from "./hermes-folders.ts";

/** The first that lets a plug-in choose what each call sends. */
const LEAST_VERSION = "0.19.1";
const VERSION_MS = 30_000;
const MANIFEST = `name: leantail
version: "1"
description: Sends the model a lean view of its history, and lets it search and recall the rest.
`;

/** It loads the plug-in from leantail's own folder, so that an upgrade needs no new install. A JSON string is a Python one too. */
function writeLoader(): string {
  const command = programArguments("hermes.js", resolve(home()));
  return `# Written by "leantail install hermes". "leantail uninstall hermes" removes it.
import importlib

__path__.append(${JSON.stringify(programsFolder())})


def register(context):
    importlib.import_module(".hermes_plugin", __name__).register(context, ${JSON.stringify(command)})
`;
}

function checkVersion({ env }: Setting): string[] {
  const { stdout } = spawn.sync("hermes", ["--version"], { env, timeout: VERSION_MS, encoding: "utf8" });
  const version = /\bv?(\d+\.\d+\.\d+)/.exec(stdout ?? "")?.[1];
  if (!version) return [`"hermes --version" gave no version. The plug-in needs ${LEAST_VERSION} or later.`];
  if (version.localeCompare(LEAST_VERSION, "en", { numeric: true }) >= 0) return [];
  throw cannotInstall(
    `Hermes ${version} is too old for the plug-in, as select_context came in ${LEAST_VERSION}; run "hermes update", or connect it by base URL`,
  );
}

export const recipe: Recipe = {
  variables: ["HERMES_HOME"],
  profile: hermesFolder,
  fixesBaseUrl: false,
  needsNoService: true,
  plan(setting) {
    const folders = hermesFolders(setting);
    if (!folders.some((folder) => existsSync(folder)))
      throw new LeantailError("not_found", `there is no Hermes at ${folders[0]}; start it once, or set HERMES_HOME`);
    const yaml = [
      { path: ["plugins", "enabled"], value: "leantail", append: true },
      { path: ["context", "engine"], value: "leantail" },
    ];
    const files = folders.flatMap((folder): Wanted[] => [
      { file: join(folder, "config.yaml"), yaml },
      { file: join(folder, "plugins/leantail/plugin.yaml"), content: MANIFEST },
      { file: join(folder, "plugins/leantail/__init__.py"), content: writeLoader() },
    ]);
    const notes = [
      "leantail takes the place of Hermes's compressor, and obeys the compression and eviction keys of each profile.",
      "Leave compression.enabled on. Restart a running gateway, and run this again after you add a profile.",
    ];
    return { files, notes: [...notes, ...checkVersion(setting)] };
  },
};
