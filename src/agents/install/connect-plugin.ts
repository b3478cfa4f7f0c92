import { homedir } from "node:os";
import type { Env } from "../agent.ts";
import { AGENTS, isAgentName } from "../index.ts";
import { hasToken } from "../run/find-gateway.ts";
import { readInstallation } from "../service/installation.ts";
import { toServiceUrl } from "../service/service-urls.ts";

/** The variables that `leantail run` would give this agent here, but leading to the service. Its plugin applies them. */
export function connectPlugin(agent: string): Env {
  const installation = readInstallation();
  const installed = installation?.agents[agent];
  if (!installation || !installed || !isAgentName(agent)) return {};
  const plan = AGENTS[agent].plan({ args: [], env: process.env, cwd: process.cwd(), home: homedir() });
  if (plan.sendsToken) return {};
  const baseUrl = (provider: string, path?: string) => {
    const upstream = plan.baseUrls.get(provider);
    return upstream && hasToken(upstream) ? undefined : toServiceUrl(installation, { agent, upstream, path });
  };
  return plan.connect({ baseUrl, folder: "" }).env;
}
