import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { z } from "zod";
import { makeHome, runningProxyPath } from "../config/home.ts";
import { errorMessage } from "../util/errors.ts";
import { asObject, asString, tryParse } from "../util/json.ts";

// How `leantail run` and `leantail dashboard` find a `leantail serve`: a file in LEANTAIL_HOME, which a killed proxy may have left behind.

const announcement = z.object({
  url: z.string(),
  instance: z.string(),
  /** Opens its dashboard. */
  ownerToken: z.string(),
  /** Its store's file. Unset where `leantail run` cannot share it: the store is no file, or it asks for tokens. */
  store: z.string().optional(),
  /** Its `--upstream` is on another machine, which must not be sent the login of an agent that never named it. */
  redirects: z.boolean(),
});
export type Announcement = z.output<typeof announcement>;

const PROBE_MS = 2000;

/** Returns a function that takes the announcement back. */
export function announce(ours: Announcement, log: (message: string) => void): () => void {
  const file = runningProxyPath();
  try {
    makeHome();
    // A file that is there already would keep its mode.
    rmSync(file, { force: true });
    writeFileSync(file, JSON.stringify(ours), { mode: 0o600 });
  } catch (error) {
    log(`"leantail run" and "leantail dashboard" will not find this proxy: ${errorMessage(error)}`);
  }
  return () => {
    if (announced()?.instance === ours.instance) rmSync(file, { force: true });
  };
}

function announced(): Announcement | undefined {
  try {
    return announcement.parse(JSON.parse(readFileSync(runningProxyPath(), "utf8")));
  } catch {
    return undefined;
  }
}

export async function findRunningProxy(): Promise<Announcement | undefined> {
  const known = announced();
  if (!known) return undefined;
  const health = await fetch(`${known.url}/healthz`, { signal: AbortSignal.timeout(PROBE_MS) })
    .then((reply) => reply.json())
    .catch(() => undefined);
  return asObject(health).instance === known.instance ? known : undefined;
}

/** Has a running proxy drop what it remembers of sessions, as it does not see what another process deletes. */
export async function tellProxyOfForgetting(): Promise<void> {
  const running = await findRunningProxy();
  if (!running) return;
  await fetch(`${running.url}/forgotten`, { method: "POST", headers: { "x-leantail-token": running.ownerToken } });
}

/** A running proxy's `--upstream`. It is not in the announcement, as a URL may hold a password. */
export async function askForUpstream({ url, ownerToken }: Announcement): Promise<string | undefined> {
  const reply = await fetch(`${url}/upstream`, { headers: { "x-leantail-token": ownerToken } });
  return asString(asObject(tryParse(await reply.text())).upstream) || undefined;
}
