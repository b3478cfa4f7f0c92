import { readConfigFile } from "../base/config/config-file.ts";
import { defaultConfigPath } from "../base/config/home.ts";
import type { Config } from "../base/config/schema.ts";
import { warn } from "./output.ts";

export function loadConfig(): Config {
  const { config, warnings } = readConfigFile(defaultConfigPath());
  for (const warning of warnings) warn(warning);
  return config;
}
