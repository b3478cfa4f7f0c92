import type { Server } from "node:net";
import { runPathIn } from "../../base/config/home.ts";
import type { Config } from "../../base/config/schema.ts";
import type { Handover } from "../../core/policy/handover.ts";
import { isSecret } from "../../serve/proxy/access.ts";
import { announce } from "../../serve/proxy/announce.ts";
import type { RunningProxy } from "../../serve/proxy/listen.ts";
import type { Route } from "../../serve/relay/route.ts";
import type { Plan } from "../agent.ts";
import type { AgentName } from "../index.ts";
import { startProxy } from "../start-proxy.ts";

/** All that the proxy of a run is started with. It travels between processes, and is never written down. */
export interface RunSetup {
  name: AgentName;
  args: string[];
  cwd: string;
  folder: string;
  /** The run's id, which is the secret in the agent's URLs. */
  run: string;
  store: string;
  upstream?: string;
  via: [name: string, url: string][];
  /** Makes the secrets with which the agent has its requests signed. */
  signingKey: string;
  watch?: boolean;
  withoutMcp: boolean;
  handover?: Handover;
}

/** Starts it, and announces it in the run's folder for the agent's hooks and for `leantail status`. */
export async function startRunProxy(
  { name: agent, cwd, folder, run, via, signingKey, handover, ...setup }: RunSetup,
  { plan, ...options }: { plan: Plan; listener?: Server; config(): Config; log(message: string): void },
): Promise<RunningProxy> {
  const describeAgent = () => ({ agent, settings: plan.settings, folder: cwd });
  const agentOnAws = { key: signingKey, variablesOf: () => plan.awsVariables };
  const wasHandedOut = (route: Route) => isSecret(route.run, run);
  const callsDirectly = (route: Route) => (wasHandedOut(route) ? plan.callsDirectly : undefined);
  const handoverFor = (route: Route) => (wasHandedOut(route) ? handover : undefined);
  const networks = { find: () => plan.network };
  const ofAgent = { via: new Map(via), describeAgent, agentOnAws, wasHandedOut, callsDirectly, handoverFor, networks };
  const proxy = await startProxy({ ...setup, ...options, ...ofAgent, runsIn: cwd });
  const { url, instance, ownerToken } = proxy;
  announce({ url, instance, ownerToken, agent, folder: cwd }, options.log, runPathIn(folder));
  return proxy;
}
