import { chmodSync, mkdirSync, readdirSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";

const OURS = /^(config\.yaml|leantail\.db.*|run\.log|proxy\.json)$/;

export const home = (): string => process.env.LEANTAIL_HOME || join(homedir(), ".leantail");

export const defaultConfigPath = (): string => join(home(), "config.yaml");
export const defaultStore = (): string => process.env.LEANTAIL_STORE || join(home(), "leantail.db");
export const runLogPath = (): string => join(home(), "run.log");
export const runningProxyPath = (): string => join(home(), "proxy.json");

/** Makes the folder, and closes it to other users. One that holds anything but leantail's files keeps its mode. */
export function makeHome(): void {
  mkdirSync(home(), { recursive: true, mode: 0o700 });
  const own = statSync(home()).uid === process.getuid?.();
  if (own && readdirSync(home()).every((name) => OURS.test(name))) chmodSync(home(), 0o700);
}
