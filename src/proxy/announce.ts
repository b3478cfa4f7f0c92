import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { runningProxyPath } from "../config/home.ts";
import { asObject, asString } from "../util/json.ts";

// How `leantail run` finds a `leantail serve`: a file in LEANTAIL_HOME, which a killed proxy may have left behind.

export interface Announcement {
  url: string;
  instance: string;
  store: string;
  /** Its `--upstream` is on another machine, which must not be sent the login of an agent that never named it. */
  redirects: boolean;
}

const PROBE_MS = 2000;

/** Returns a function that takes the announcement back. */
export function announce(announcement: Announcement): () => void {
  const file = runningProxyPath();
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  writeFileSync(file, JSON.stringify(announcement), { mode: 0o600 });
  return () => {
    if (announced()?.instance === announcement.instance) rmSync(file, { force: true });
  };
}

function announced(): Announcement | undefined {
  try {
    const { url, instance, store, redirects } = asObject(JSON.parse(readFileSync(runningProxyPath(), "utf8")));
    return { url: asString(url), instance: asString(instance), store: asString(store), redirects: redirects === true };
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
