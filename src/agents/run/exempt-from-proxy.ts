import { isExempt } from "../../base/network/find-proxy.ts";
import type { Network } from "../../base/network/network.ts";
import type { Env } from "../agent.ts";

const hasProxy = ({ httpProxy, httpsProxy, allProxy }: Network) => Boolean(httpProxy ?? httpsProxy ?? allProxy);

/** Whether an agent would hand its calls to leantail to a company's proxy, which cannot reach it. */
export const isProxied = (network: Network, url: string): boolean =>
  hasProxy(network) && !isExempt(network.noProxy, new URL(url));

/** The variables that have an agent reach this host directly. It is leantail that then uses the proxy. */
export function exemptFromProxy(network: Network, host: string): Env {
  const exempt = network.noProxy.split(",").filter(Boolean);
  // Most programs read a star only where it stands alone.
  if (!hasProxy(network) || exempt.includes("*")) return {};
  const hosts = [...new Set([...exempt, host])].join(",");
  return { NO_PROXY: hosts, no_proxy: hosts };
}
