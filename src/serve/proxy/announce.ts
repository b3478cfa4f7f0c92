import { existsSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { request } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { home, makeHome, runningProxyPath, runningServicePath, runPathIn } from "../../base/config/home.ts";
import { errorMessage } from "../../base/errors.ts";
import { asObject, asString, type JsonObject, tryParse } from "../../base/json.ts";

// How commands and hooks find a running proxy: a file in LEANTAIL_HOME, which a killed proxy may have left behind.
// Hooks load this on every turn, so it imports no library, and avoids `fetch`, which is slow to load.

export interface Announcement {
  url: string;
  instance: string;
  /** Opens its dashboard. */
  ownerToken: string;
  /** Its store's file. Unset where `leantail run` cannot share it: the store is no file, or it asks for tokens. */
  store?: string;
  /** Its `--upstream` is on another machine, which must not be sent the login of an agent that never named it. */
  redirects?: boolean;
  pid?: number;
  /** For the service: what it runs. */
  version?: string;
  build?: string;
  /** For a run: its agent, and where that was started. */
  agent?: string;
  folder?: string;
}

const ANSWER_MS = 2000;

/** Returns a function that takes the announcement back. */
export function announce(ours: Announcement, log: (message: string) => void, file = runningProxyPath()): () => void {
  try {
    makeHome();
    // A file that is there already would keep its mode.
    rmSync(file, { force: true });
    writeFileSync(file, JSON.stringify({ ...ours, pid: process.pid }), { mode: 0o600 });
  } catch (error) {
    log(`other commands will not find this proxy: ${errorMessage(error)}`);
  }
  return () => {
    if (readAnnouncement(file)?.instance === ours.instance) rmSync(file, { force: true });
  };
}

export function readAnnouncement(file: string): Announcement | undefined {
  try {
    const known: Announcement = JSON.parse(readFileSync(file, "utf8"));
    return known.url && known.instance ? known : undefined;
  } catch {
    return undefined;
  }
}

/** What a proxy on this machine answers at a path. Undefined where nothing answers in time. */
export function askProxy(
  { url, ownerToken }: { url: string; ownerToken?: string },
  path: string,
  { method = "GET", body }: { method?: string; body?: unknown } = {},
): Promise<JsonObject | undefined> {
  return new Promise<string>((resolve, reject) => {
    const headers = ownerToken ? { "x-leantail-token": ownerToken } : {};
    const options = { method, headers, agent: false, signal: AbortSignal.timeout(ANSWER_MS) };
    request(url + path, options, (reply) => resolve(text(reply)))
      .on("error", reject)
      .end(JSON.stringify(body));
  }).then(
    (answer) => asObject(tryParse(answer)),
    () => undefined,
  );
}

export async function findRunningProxy(file = runningProxyPath()): Promise<Announcement | undefined> {
  const known = readAnnouncement(file);
  // The token is not sent until the port is known to be that proxy's still.
  return known && (await askProxy({ url: known.url }, "/healthz"))?.instance === known.instance ? known : undefined;
}

export async function findLiveRuns(): Promise<Announcement[]> {
  const isFolder = existsSync(home()) && statSync(home()).isDirectory();
  const folders = isFolder ? readdirSync(home()).filter((name) => name.startsWith("run-")) : [];
  const runs = await Promise.all(folders.map((name) => findRunningProxy(runPathIn(join(home(), name)))));
  return runs.filter((run) => run !== undefined);
}

/** Has each running proxy drop what it remembers of sessions, as it does not see what another process deletes. */
export async function tellProxiesOfForgetting(): Promise<void> {
  const running = [await findRunningProxy(), await findRunningProxy(runningServicePath()), ...(await findLiveRuns())];
  for (const proxy of running) if (proxy) await askProxy(proxy, "/forgotten", { method: "POST" });
}

/** A running proxy's `--upstream`. It is not in the announcement, as a URL may hold a password. */
export const askForUpstream = async (running: Announcement): Promise<string | undefined> =>
  asString((await askProxy(running, "/upstream"))?.upstream) || undefined;
