import type { Command } from "commander";
import { stringify } from "yaml";
import { getSetting } from "../../base/config/get-setting.ts";
import { defaultConfigPath } from "../../base/config/home.ts";
import { settingsIn } from "../../base/config/projects.ts";
import { withoutSecrets } from "../../base/config/without-secrets.ts";
import { toRealPath } from "../../base/links.ts";
import { loadConfig } from "../load-config.ts";
import { jsonOption, text } from "../options.ts";
import { print, printJson } from "../output.ts";

export function addConfig(program: Command): void {
  const config = program.command("config").description("read or change config.yaml in LEANTAIL_HOME");
  config
    .command("get")
    .description("print the value in force; an unset key prints nothing")
    .argument("[key]", "for example compression.tail_mode; without one, every setting")
    .option("--in <folder>", "the value in force in that folder, under projects", text)
    .addOption(jsonOption())
    .action((key, { json, in: folder }) => {
      const masked = withoutSecrets(folder ? settingsIn(loadConfig(), toRealPath(folder)) : loadConfig());
      const value = key === undefined ? masked : getSetting(masked, key);
      if (json) printJson(value ?? null);
      else if (value !== undefined) print(typeof value === "object" ? stringify(value).trimEnd() : String(value));
    });
  config
    .command("set")
    .description("change one setting, and keep the file's comments")
    .argument("<key>", "for example compression.tail_mode")
    .argument("<value>", "in YAML; null unsets the key")
    .action(async (key, value) => {
      // The libraries that lock and replace a file would slow every `config get`.
      const { setSetting } = await import("../../base/config/edit-settings.ts");
      const file = defaultConfigPath();
      await setSetting({ file, key, value });
      print(`Set ${key} in ${file}.`);
    });
}
