import { homedir } from "node:os";
import { LRUCache } from "lru-cache";
import { asObject, asString } from "../../base/json.ts";
import { type Network, readNetwork } from "../../base/network/network.ts";
import type { AgentNetworks } from "../../serve/proxy/options.ts";
import type { Env } from "../agent.ts";
import { findAgent } from "../index.ts";
import { findProfile } from "../install/profiles.ts";
import { readInstallation } from "./installation.ts";

export type ReportedNetworks = [sessionOrProfile: string, network: Network][];

/**
 * The service was started from one environment, and each agent has another. So hooks report theirs, which is kept in
 * memory alone. A session takes its own report, or else its profile's last, or else what the agent's settings say.
 */
export function followNetworks(options: {
  inherited?: ReportedNetworks;
  fromSettings(profile: string): Network | undefined;
}): AgentNetworks & { list(): ReportedNetworks } {
  const reported = new LRUCache<string, Network>({ max: 1000 });
  for (const [key, network] of options.inherited ?? []) reported.set(key, network);
  return {
    find: ({ agent = "" }, session) =>
      reported.get(`${agent} ${session}`) ?? reported.get(agent) ?? options.fromSettings(agent),
    onReport(report, session) {
      const [agent, env] = [asString(report.agent), asObject(report.variables) as Env];
      const network = (findAgent(agent)?.readNetwork ?? readNetwork)(env, asString(report.cwd));
      const profile = findProfile(readInstallation(), agent, { env, home: homedir() }) ?? agent;
      reported.set(profile, network);
      if (session) reported.set(`${profile} ${session}`, network);
    },
    list: () => [...reported.entries()],
  };
}
