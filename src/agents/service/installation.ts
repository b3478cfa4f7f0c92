import { createHash } from "node:crypto";
import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { home, installationPath } from "../../base/config/home.ts";
import { LeantailError } from "../../base/errors.ts";
import { asObject, isObject, tryParse } from "../../base/json.ts";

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
  /** By profile. An agent's first has its name, and a further one has a number after that. */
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

export interface InstalledAgent<Change> extends InstalledRoutes {
  /** The variables that say where its settings are, and the path that they led to. */
  env: Record<string, string>;
  profile?: string;
  /** The Node and the build for which its files were written. */
  writtenFor?: string;
  /** The real windows of its models, where its settings now have larger ones. */
  windows?: Record<string, number>;
  files: Change[];
}

/** The agent of a profile. */
export const agentOf = (id: string): string => id.replace(/\d+$/, "");

export const installedAgents = (installation: Installation | undefined): string[] => [
  ...new Set(Object.keys(installation?.agents ?? {}).map(agentOf)),
];

/** People delete LEANTAIL_HOME to be rid of their sessions, so while an agent depends on the record, a copy is kept elsewhere. */
export function sparePath(own = home(), user = homedir()): string {
  const name = createHash("sha256").update(resolve(own)).digest("hex").slice(0, 12);
  return join(user, ".local/state/leantail", `install-${name}.json`);
}

function readRecord<Change>(file: string): Installation<Change> | undefined {
  const parsed = existsSync(file) ? asObject(tryParse(readFileSync(file, "utf8"))) : {};
  const isWhole = typeof parsed.port === "number" && isObject(parsed.agents);
  return isWhole ? (parsed as unknown as Installation<Change>) : undefined;
}

export function readInstallation<Change>(): Installation<Change> | undefined {
  const file = installationPath();
  const installation = readRecord<Change>(file) ?? readRecord<Change>(sparePath());
  if (installation || !existsSync(file)) return installation;
  throw new LeantailError(
    "invalid_config",
    `${file} is damaged, so leantail cannot tell what it has installed; delete it, and run "leantail doctor"`,
  );
}

export const serviceUrl = ({ port }: Pick<Installation, "port">): string => `http://127.0.0.1:${port}`;
export const serviceProgram = ({ programs }: Pick<Installation, "programs">): string => join(programs, "service.js");

/** Changes whenever leantail's files do, as in an upgrade. Undefined while they are missing. */
export function identifyBuild(installation: Pick<Installation, "programs">): string | undefined {
  const { mtimeMs, ino } = statSync(serviceProgram(installation), { throwIfNoEntry: false }) ?? {};
  return mtimeMs === undefined ? undefined : `${ino} ${mtimeMs} ${readdirSync(installation.programs).length}`;
}

export const describeSetUp = (service: Pick<Installation, "node" | "programs">): string =>
  `${service.node} ${service.programs} ${identifyBuild(service)}`;

/** Whether leantail or Node has changed since the agents' files were written, or the record has to be restored. */
export function isOutdated(installation: Installation): boolean {
  const [profiles, setUp] = [Object.values(installation.agents), describeSetUp(installation)];
  const hasLost = !existsSync(installation.node) || !readRecord(installationPath());
  return profiles.some(({ writtenFor }) => hasLost || writtenFor !== setUp);
}

/** A session counts as live for this long after its last request. */
export const LIVE_MS = 3_600_000;
