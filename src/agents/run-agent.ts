import { randomBytes } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { join } from "node:path";
import { defaultStore } from "../config/home.ts";
import type { Config } from "../config/schema.ts";
import { findRunningProxy } from "../proxy/announce.ts";
import { createLocalRunner } from "../proxy/jobs.ts";
import { startProxy } from "../proxy/start-proxy.ts";
import type { Stats } from "../stats/tally.ts";
import { DEFAULT_TENANT, storesAt } from "../store/open-store.ts";
import { errorMessage, LeantailError } from "../util/errors.ts";
import { isLoopback } from "../util/http.ts";
import type { Env } from "./agent.ts";
import { AGENTS, type AgentName } from "./index.ts";
import { launch } from "./launch.ts";

export interface RunOptions {
  name: AgentName;
  args: string[];
  upstream?: string;
  store?: string;
  config(): Config;
  /** For the log, and for the screen, which is the agent's once it runs. */
  log(message: string): void;
  tell(message: string): void;
}

/** Runs an agent through a proxy until it exits. It has no `stats` where the store cannot be read. */
export async function runAgent(options: RunOptions): Promise<{ code: number; stats?: Stats }> {
  const { name, args, upstream, config, log, tell } = options;
  const { env } = process;
  const plan = AGENTS[name].plan({ args, env, cwd: process.cwd(), home: homedir() });
  const found = upstream || options.store || env.LEANTAIL_STORE ? undefined : await findRunningProxy();
  const running = found?.store ? found : undefined;
  const via = new Map([...plan.baseUrls].filter(([, url]) => !(running && sameServer(url, running.url))));
  // A running proxy cannot be told of another upstream, so an agent with a base URL of its own gets its own proxy.
  const named = via.size < plan.baseUrls.size;
  const joined = via.size || (running?.redirects && !named) ? undefined : running;

  const store = running?.store ?? options.store ?? defaultStore();
  // This connects only where the run has joined another proxy, to read what the run saved.
  const stores = storesAt(store, log);
  const own = joined
    ? undefined
    : await startProxy({ store, config, log, upstream, via: upstream ? redirect(via, upstream) : via });
  const runJob = own?.runJob ?? createLocalRunner({ stores, config, log, warn: log }).jobsFor(DEFAULT_TENANT, 0);
  await runJob("openStore", undefined).catch((error: unknown) =>
    tell(`${errorMessage(error)}; until then the agent runs without cuts`),
  );
  const folder = mkdtempSync(join(tmpdir(), "leantail-run-"));
  const run = randomBytes(16).toString("hex");
  const root = `${(joined ?? own)?.url}/r/${run}`;
  const since = Date.now();
  try {
    const baseUrl = (provider: string, path = "") =>
      via.has(provider) ? `${root}/via/${encodeURIComponent(provider)}` : root + path;
    const wired = plan.connect({ baseUrl, mcpUrl: `${root}/mcp`, folder });
    const code = await launch(name, wired.args, { ...env, ...bypassingHttpProxy(env), ...wired.env });
    return { code, stats: await runJob("statsForRun", { run, since }).catch(() => undefined) };
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "ENOENT" || (error as NodeJS.ErrnoException).path !== name)
      throw error;
    throw new LeantailError(
      "not_found",
      `${name} is not on the PATH; install it with: npm install -g ${AGENTS[name].package}`,
    );
  } finally {
    rmSync(folder, { recursive: true, force: true });
    await own?.close({ now: true });
    await stores.close();
  }
}

function sameServer(one: string, other: string): boolean {
  const [a, b] = [new URL(one), new URL(other)];
  return a.port === b.port && isLoopback(a.hostname) && isLoopback(b.hostname);
}

/** `--upstream` beats the agent's own base URLs. Each keeps its `/v1`, which the agent then leaves out of its paths. */
function redirect(via: Map<string, string>, upstream: string): Map<string, string> {
  return new Map(
    [...via].map(([name, url]) => [
      name,
      /\/v1\/?$/.test(url) ? `${upstream.replace(/(\/v1)?\/?$/, "")}/v1` : upstream,
    ]),
  );
}

/** The agent must reach leantail directly. It is leantail that then uses `HTTPS_PROXY`. */
function bypassingHttpProxy(env: Env): Env {
  if (!Object.keys(env).some((name) => /^(https?|all)_proxy$/i.test(name))) return {};
  const hosts = [env.no_proxy ?? env.NO_PROXY, "127.0.0.1"].filter(Boolean).join(",");
  return { NO_PROXY: hosts, no_proxy: hosts };
}
