import { chmodSync, mkdirSync, readdirSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";

const LEANTAIL_FILE =
  /^(config\.yaml.*|leantail\.db.*|(run|service|hermes)\.log|run-\w+|evals|(proxy|service|install)\.json.*)$/;

export const home = (): string => process.env.LEANTAIL_HOME || join(homedir(), ".leantail");

export const defaultConfigPath = (): string => join(home(), "config.yaml");
export const storeInHome = (): string => join(home(), "leantail.db");
export const defaultStore = (): string => process.env.LEANTAIL_STORE || storeInHome();
export const logPath = (name: "run" | "service" | "hermes"): string => join(home(), `${name}.log`);
export const installationPath = (): string => join(home(), "install.json");
export const runningServicePath = (): string => join(home(), "service.json");
export const runPathIn = (runFolder: string): string => join(runFolder, "run.json");
export const evalsFolder = (): string => join(home(), "evals");
export const runningProxyPath = (): string => join(home(), "proxy.json");

/**
 * Creates LEANTAIL_HOME, readable only by this user. If the folder exists and holds files that are not leantail's, its
 * permissions are left alone.
 */
export function makeHome(): void {
  mkdirSync(home(), { recursive: true, mode: 0o700 });
  const own = statSync(home()).uid === process.getuid?.();
  if (own && readdirSync(home()).every((name) => LEANTAIL_FILE.test(name))) chmodSync(home(), 0o700);
}
