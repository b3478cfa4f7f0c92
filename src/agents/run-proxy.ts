import type { Server } from "node:net";
import type { AgentSettings } from "../config/compaction-points.ts";
import { runPathIn } from "../config/home.ts";
import type { Config } from "../config/schema.ts";
import { announce } from "../proxy/announce.ts";
import { type RunningProxy, startProxy } from "../proxy/start-proxy.ts";
import type { AgentName } from "./index.ts";

/** All that the proxy of a run is started with. It travels between processes, and is never written down. */
export interface RunSetup {
  name: AgentName;
  args: string[];
  cwd: string;
  folder: string;
  store: string;
  upstream?: string;
  via: [name: string, url: string][];
  watch?: boolean;
  withoutMcp: boolean;
}

/** Starts it, and announces it in the run's folder for the agent's hooks and for `leantail status`. */
export async function startRunProxy(
  { name: agent, cwd, folder, via, ...setup }: RunSetup,
  options: { settings?: AgentSettings; listener?: Server; config(): Config; log(message: string): void },
): Promise<RunningProxy> {
  const describeAgent = () => ({ agent, settings: options.settings, folder: cwd });
  const proxy = await startProxy({ ...setup, ...options, via: new Map(via), describeAgent });
  const { url, instance, ownerToken } = proxy;
  announce({ url, instance, ownerToken, agent, folder: cwd }, options.log, runPathIn(folder));
  return proxy;
}
