import { randomBytes } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { defaultStore, home, makeHome } from "../config/home.ts";
import type { Config } from "../config/schema.ts";
import { askForUpstream, findRunningProxy } from "../proxy/announce.ts";
import { startProxy } from "../proxy/start-proxy.ts";
import type { Stats } from "../stats/tally.ts";
import { isFile } from "../store/open-store.ts";
import { errorMessage, LeantailError } from "../util/errors.ts";
import { isLoopback } from "../util/http.ts";
import type { Env } from "./agent.ts";
import { handOver } from "./hand-over.ts";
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

/**
 * A run always has a proxy of its own, so that no other process can end it. Beside a running `leantail serve` it uses the
 * same store, and the same upstream where that is safe.
 */
async function chooseRoutes({ upstream, store }: RunOptions, baseUrls: Map<string, string>) {
  const found = upstream || store || process.env.LEANTAIL_STORE ? undefined : await findRunningProxy();
  const running = found?.store ? found : undefined;
  const via = new Map([...baseUrls].filter(([, url]) => !(running && sameServer(url, running.url))));
  const named = via.size < baseUrls.size;
  const shares = running && (named || !(via.size || running.redirects));
  const location = running?.store ?? store ?? defaultStore();
  return {
    store: isFile(location) ? resolve(location) : location,
    upstream: shares ? await askForUpstream(running) : upstream,
    via: upstream ? redirect(via, upstream) : via,
  };
}

/** Runs an agent through a proxy until it exits. It has no `stats` where the store cannot be read. */
export async function runAgent(options: RunOptions): Promise<{ code: number; stats?: Stats }> {
  const { name, args, config, log, tell } = options;
  const [{ env }, cwd] = [process, process.cwd()];
  const plan = AGENTS[name].plan({ args, env, cwd, home: homedir() });
  const routes = await chooseRoutes(options, plan.baseUrls);
  const { via } = routes;
  const proxy = await startProxy({ ...routes, config, log, client: { agent: name, settings: plan.settings } });
  await proxy
    .runJob("openStore", undefined)
    .catch((error: unknown) => tell(`${errorMessage(error)}; until then the agent runs without cuts`));
  const folder = makeRunFolder();
  const run = randomBytes(16).toString("hex");
  const root = `${proxy.url}/r/${run}`;
  const since = Date.now();
  let outlived = false;
  try {
    const baseUrl = (provider: string, path = "") =>
      via.has(provider) ? `${root}/via/${encodeURIComponent(provider)}` : root + path;
    const wired = plan.connect({ baseUrl, mcpUrl: `${root}/conversation/mcp`, folder });
    const code = await launch(name, wired.args, { ...env, ...bypassingHttpProxy(env), ...wired.env });
    outlived = Boolean(plan.background?.findJobs(folder));
    if (!outlived) return { code, stats: await proxy.runJob("statsForRun", { run, since }).catch(() => undefined) };
    await handOver(proxy.server, { ...routes, via: [...via], name, args, cwd, folder });
    tell('its proxy stays up until the background job stops; "leantail stats" shows what it saves');
    return { code };
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "ENOENT" || (error as NodeJS.ErrnoException).path !== name)
      throw error;
    throw new LeantailError(
      "not_found",
      `${name} is not on the PATH; install it with: npm install -g ${AGENTS[name].package}`,
    );
  } finally {
    if (!outlived) rmSync(folder, { recursive: true, force: true });
    await proxy.close({ now: !outlived });
  }
}

/** A background job may need its files after a reboot, so they are not in the temporary folder unless they must be. */
function makeRunFolder(): string {
  try {
    makeHome();
    return mkdtempSync(join(resolve(home()), "run-"));
  } catch {
    return mkdtempSync(join(tmpdir(), "leantail-run-"));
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
