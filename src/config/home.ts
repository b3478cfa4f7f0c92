import { homedir } from "node:os";
import { join } from "node:path";

const home = (): string => process.env.LEANTAIL_HOME || join(homedir(), ".leantail");

export const defaultConfigPath = (): string => join(home(), "config.yaml");
export const defaultStorePath = (): string => join(home(), "leantail.db");
export const runLogPath = (): string => join(home(), "run.log");
export const runningProxyPath = (): string => join(home(), "proxy.json");
