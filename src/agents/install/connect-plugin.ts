import { homedir } from "node:os";
import type { Env } from "../agent.ts";
import { AGENTS, isAgentName } from "../index.ts";
import { hasToken } from "../run/find-gateway.ts";
import { readInstallation } from "../service/installation.ts";
import { toServiceUrl } from "../service/service-urls.ts";
import { findProfile, profilesOf } from "./profiles.ts";

/** The variables that `leantail run` would give this agent here, but leading to the service. Its plugin applies them. */
export function connectPlugin(agent: string): Env {
  const installation = readInstallation();
  const where = { env: process.env, cwd: process.cwd(), home: homedir() };
  const id = findProfile(installation, agent, where) ?? profilesOf(installation, agent)[0];
  if (!installation || !id || !isAgentName(agent)) return {};
  const plan = AGENTS[agent].plan({ ...where, args: [] });
  if (plan.sendsToken) return {};
  const baseUrl = (provider: string, path?: string) => {
    const upstream = plan.baseUrls.get(provider);
    return upstream && hasToken(upstream) ? undefined : toServiceUrl(installation, { agent: id, upstream, path });
  };
  return plan.connect({ baseUrl, folder: "" }).env;
}
