import { unescape as unescapeQuery } from "node:querystring";
import { LRUCache } from "lru-cache";
import { Agent, Dispatcher, ProxyAgent, Socks5ProxyAgent } from "undici";
import { findProxy } from "./find-proxy.ts";
import { callersNetwork, type Network, readNetwork } from "./network.ts";
import { createTlsOptions, identifyTrust } from "./trust.ts";

/** One that is dropped ends its running requests first, and its idle connections then time out. */
const dispatchers = new LRUCache<string, Dispatcher>({ max: 50 });

function createDispatcher(proxy: URL | undefined, trusted: Network | undefined): Dispatcher {
  const tls = trusted && createTlsOptions(trusted);
  if (!proxy) return new Agent({ connect: tls });
  const toUpstream: Pick<ProxyAgent.Options, "requestTls" | "proxyTls"> = { requestTls: tls };
  if (proxy.protocol === "socks5:") return new Socks5ProxyAgent(proxy, toUpstream);
  const login = unescapeQuery(`${proxy.username}:${proxy.password}`);
  const token = proxy.username ? `Basic ${Buffer.from(login).toString("base64")}` : undefined;
  // Many proxies tunnel only to port 443, so plain HTTP is forwarded.
  return new ProxyAgent({ uri: proxy.origin, token, proxyTunnel: false, ...toUpstream, proxyTls: tls });
}

/** What takes a request to this URL: by the network of the agent that it is for, or else by this process's. */
export function dispatcherFor(url: URL): Dispatcher {
  const network = callersNetwork() ?? readNetwork(process.env, process.cwd());
  const proxy = findProxy(network, url);
  const trusted = [url.protocol, proxy?.protocol].includes("https:") ? network : undefined;
  const key = JSON.stringify([proxy, trusted && identifyTrust(trusted)]);
  const dispatcher = dispatchers.get(key) ?? createDispatcher(proxy, trusted);
  dispatchers.set(key, dispatcher);
  return dispatcher;
}

/** The same, for a library that takes one dispatcher for all its requests. */
export class ByNetwork extends Dispatcher {
  override dispatch(options: Dispatcher.DispatchOptions, handler: Dispatcher.DispatchHandler): boolean {
    return dispatcherFor(new URL(options.origin ?? "")).dispatch(options, handler);
  }
}
