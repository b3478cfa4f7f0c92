import { randomBytes } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { home, makeHome } from "../../base/config/home.ts";
import { settingsIn } from "../../base/config/projects.ts";
import type { Config } from "../../base/config/schema.ts";
import { errorMessage, LeantailError, refuse } from "../../base/errors.ts";
import type { Handover } from "../../core/policy/handover.ts";
import { toolsUnder } from "../../engine/recall/tools.ts";
import type { Stats } from "../../engine/stats/stats.ts";
import { handOver } from "../../serve/proxy/hand-over.ts";
import { toCloudPath } from "../../serve/proxy/signing-secret.ts";
import type { Env, Plan, Wiring } from "../agent.ts";
import { AGENTS, type AgentName } from "../index.ts";
import { chooseRoutes, findGateway } from "./choose-routes.ts";
import { exemptFromProxy } from "./exempt-from-proxy.ts";
import { keepPolicy } from "./keep-policy.ts";
import { launch } from "./launch.ts";
import { type RunSetup, startRunProxy } from "./run-proxy.ts";

export interface RunOptions {
  name: AgentName;
  args: string[];
  upstream?: string;
  store?: string;
  watch?: boolean;
  withoutOrgPolicy?: boolean;
  /** What the agent's first conversation begins with. The proxy adds it to each request. */
  handover?: Handover;
  config(): Config;
  /** For the log, and for the screen, which is the agent's once it runs. */
  log(message: string): void;
  tell(message: string): void;
}

/** It has no `stats` where the store cannot be read, or the run is not over. */
type Outcome = { code: number; stats?: Stats };

/** Runs an agent through a proxy until it exits. */
export async function runAgent(options: RunOptions): Promise<Outcome> {
  const { name, args, watch, handover, config, tell } = options;
  const cwd = process.cwd();
  const plan = AGENTS[name].plan({ args, env: process.env, cwd, home: homedir() });
  const checkHandover = (obstacle: string | false | undefined) => {
    if (handover && obstacle)
      throw refuse(`the hand-over cannot reach ${name}: ${obstacle}; write it to a file with --out`);
  };
  checkHandover(
    plan.bypass ?? (config().mode !== "cut" && `with "mode: ${config().mode}" every request goes as it came`),
  );
  if (plan.bypass) {
    tell(plan.bypass);
    return { code: await launchAgent(name, args, process.env) };
  }
  keepPolicy(plan, options);
  const routes = await chooseRoutes(options, plan);
  const gateway = await findGateway(routes, { plan, upstreams: config().upstreams });
  checkHandover(gateway && "its base URL is another leantail");
  if (gateway && watch)
    throw new LeantailError(
      "invalid_input",
      "this agent goes through another leantail, whose own mode decides whether it cuts",
    );
  const folder = makeRunFolder();
  try {
    if (gateway) {
      tell("the agent's base URL is a leantail already, so this run adds no second one");
      return { code: await launchWired(name, plan, { baseUrl: gateway, folder }) };
    }
    // The recall tools would change every request, which only a run that cuts may do.
    const withoutMcp = Boolean(watch) || settingsIn(config(), cwd).mode !== "cut" || Boolean(plan.takesNoMcp);
    const [run, signingKey] = [randomBytes(16).toString("hex"), randomBytes(32).toString("hex")];
    return await runWithProxy(
      { ...routes, via: [...routes.via], name, args, cwd, folder, run, watch, withoutMcp, signingKey, handover },
      plan,
      options,
    );
  } finally {
    if (!plan.background?.findJobs(folder)) rmSync(folder, { recursive: true, force: true });
  }
}

async function runWithProxy(setup: RunSetup, plan: Plan, { config, log, tell }: RunOptions): Promise<Outcome> {
  const { name, folder, run, withoutMcp } = setup;
  const proxy = await startRunProxy(setup, { plan, config, log });
  await proxy
    .runJob("openStore", undefined)
    .catch((error: unknown) => tell(`${errorMessage(error)}; until then the agent runs without cuts`));
  const root = `${proxy.url}/r/${run}`;
  const since = Date.now();
  let outlived = false;
  try {
    const baseUrl = (provider: string, path = "") => {
      const via = new Map(setup.via).has(provider) ? provider : undefined;
      const cloud = plan.clouds?.find(({ name }) => name === provider);
      return (
        root + toCloudPath(cloud, { via, key: setup.signingKey }) + (via ? `/via/${encodeURIComponent(via)}` : path)
      );
    };
    const mcpUrl = withoutMcp ? undefined : `${root}/conversation/mcp`;
    const tools = toolsUnder(config(), { folder: setup.cwd });
    const code = await launchWired(name, plan, { baseUrl, mcpUrl, tools, folder, showsStatus: true });
    outlived = Boolean(plan.background?.findJobs(folder));
    if (!outlived) return { code, stats: await proxy.runJob("statsForRun", { run, since }).catch(() => undefined) };
    await handOver({ program: new URL("./run-keeper.js", import.meta.url), server: proxy.server, setup });
    tell('its proxy stays up until the background job stops; "leantail stats" shows what it saves');
    return { code };
  } finally {
    await proxy.close({ now: !outlived });
  }
}

function launchWired(name: AgentName, plan: Plan, wiring: Wiring): Promise<number> {
  const { args, env } = plan.connect(wiring);
  const inherited = { ...process.env, ...exemptFromProxy(plan.network, "127.0.0.1") };
  return launchAgent(name, args, { ...inherited, LEANTAIL_RUN: wiring.folder, ...env });
}

async function launchAgent(name: AgentName, args: string[], env: Env): Promise<number> {
  try {
    return await launch(name, args, env);
  } catch (error) {
    const { code, path } = error as NodeJS.ErrnoException;
    if (code !== "ENOENT" || path !== name) throw error;
    const install = `npm install -g ${AGENTS[name].package}`;
    throw new LeantailError("not_found", `${name} is not on the PATH; install it with: ${install}`);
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
