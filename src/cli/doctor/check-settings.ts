import { existsSync } from "node:fs";
import { readConfigFile } from "../../base/config/config-file.ts";
import { parseConfig } from "../../base/config/parse-config.ts";
import { hasProjects, listMissingFolders, listProjectsAt, settingsIn } from "../../base/config/projects.ts";
import type { Config } from "../../base/config/schema.ts";
import { errorMessage } from "../../base/errors.ts";
import type { Finding } from "./finding.ts";

function checkProjects(config: Config, { file, cwd }: { file: string; cwd: string }): Finding[] {
  if (!hasProjects(config)) return [];
  const [subject, here] = ["projects", listProjectsAt(config, cwd)];
  const detail = here.length
    ? `the settings of ${here.join(", then ")} hold in this folder`
    : "none holds in this folder";
  const missing = listMissingFolders(config).map(
    (pattern): Finding => ({
      subject,
      status: "warning",
      detail: `no folder here fits ${pattern}`,
      fix: `edit ${file}`,
    }),
  );
  return [{ subject, status: "ok", detail }, ...missing];
}

/** Checks the settings file. The returned `config` is what holds in `cwd`, or the defaults if the file is invalid. */
export function checkSettings(
  file: string,
  env: NodeJS.ProcessEnv,
  cwd: string,
): { config: Config; findings: Finding[] } {
  const subject = "settings";
  try {
    const { config: all, warnings } = readConfigFile(file);
    const config = settingsIn(all, cwd);
    const { model, api_key, key_env, api_key_env } = config.auxiliary.compression;
    const variable = key_env || api_key_env;
    const findings: Finding[] = [
      { subject, status: "ok", detail: existsSync(file) ? file : `the defaults, as there is no ${file}` },
      ...warnings.map((detail): Finding => ({ subject, status: "warning", detail, fix: `edit ${file}` })),
      ...checkProjects(all, { file, cwd }),
    ];
    if (model && !api_key && variable && !env[variable])
      findings.push({ subject, status: "warning", detail: "the summary model has no key", fix: `set ${variable}` });
    if (!config.eviction.enabled && !config.compression.enabled) {
      const fix = "leantail config set compression.enabled true";
      findings.push({
        subject,
        status: "warning",
        detail: "eviction and compaction are both off, so nothing is saved",
        fix,
      });
    }
    return { config, findings };
  } catch (error) {
    const fix = `edit ${file}, or use "leantail config set KEY VALUE"`;
    return {
      config: parseConfig({}).config,
      findings: [{ subject, status: "fault", detail: errorMessage(error), fix }],
    };
  }
}
