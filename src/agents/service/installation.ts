import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { installationPath, makeHome } from "../../base/config/home.ts";
import { LeantailError } from "../../base/errors.ts";
import { asObject, isObject, tryParse } from "../../base/json.ts";
import { replaceFile } from "../../base/replace-file.ts";

/** What `leantail install` has set up. It holds nothing of the user's files but the values that it replaced. */
export interface Installation<Change = unknown> {
  port: number;
  /** Signs the upstreams in the agents' base URLs, and makes the secrets in them. */
  secret: string;
  /** The Node that runs the service, and the folder of leantail's programs. */
  node: string;
  programs: string;
  /** Unset where it is not a file. The service then takes LEANTAIL_STORE from the agent that starts it. */
  store?: string;
  agents: Record<string, InstalledAgent<Change>>;
}

/** A provider's own base URL at the time, and its upstream, which differs after `--upstream`. */
export interface KeptUpstream {
  existing?: string;
  upstream?: string;
}

/** The providers and the clouds that are routed. */
export interface InstalledRoutes {
  providers?: Record<string, KeptUpstream>;
  clouds?: Record<string, KeptUpstream>;
}

interface InstalledAgent<Change> extends InstalledRoutes {
  /** The variables that say where its settings are. */
  env: Record<string, string>;
  /** The real windows of its models, where its settings now have larger ones. */
  windows?: Record<string, number>;
  files: Change[];
}

export function readInstallation<Change>(): Installation<Change> | undefined {
  const file = installationPath();
  if (!existsSync(file)) return undefined;
  const parsed = asObject(tryParse(readFileSync(file, "utf8")));
  if (typeof parsed.port === "number" && isObject(parsed.agents)) return parsed as unknown as Installation<Change>;
  throw new LeantailError("invalid_config", `${file} is damaged, so leantail cannot tell what it has installed`);
}

export function writeInstallation(installation: Installation): void {
  makeHome();
  replaceFile(installationPath(), JSON.stringify(installation, null, 2));
}

export const serviceUrl = ({ port }: Pick<Installation, "port">): string => `http://127.0.0.1:${port}`;
export const serviceProgram = ({ programs }: Installation): string => join(programs, "service.js");

/** Changes whenever leantail's files do, as in an upgrade. Undefined while they are missing. */
export function identifyBuild(installation: Installation): string | undefined {
  const { mtimeMs, ino } = statSync(serviceProgram(installation), { throwIfNoEntry: false }) ?? {};
  return mtimeMs === undefined ? undefined : `${ino} ${mtimeMs} ${readdirSync(installation.programs).length}`;
}

/** A session counts as live for this long after its last request. */
export const LIVE_MS = 3_600_000;
