import { AsyncLocalStorage } from "node:async_hooks";
import { resolve } from "node:path";

type Env = Record<string, string | undefined>;

/** The route and the trust with which a program reaches other machines. It may hold passwords, so it is never stored. */
export interface Network {
  httpProxy?: string;
  httpsProxy?: string;
  /** For any other machine, where the two above name none. */
  allProxy?: string;
  noProxy: string;
  /** Files and folders with the certificates of more authorities. */
  authorities: string[];
  /** The files with which it proves who it is to a server that asks. */
  client?: { cert: string; key: string; passphrase?: string };
  skipsVerifying?: boolean;
}

/** The variables that most programs share. */
export const NETWORK_VARIABLES = ["HTTPS_PROXY", "HTTP_PROXY", "ALL_PROXY", "NO_PROXY"]
  .flatMap((name) => [name, name.toLowerCase()])
  .concat("NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_TLS_REJECT_UNAUTHORIZED");

/** Those, and any that a program may have of its own for the same ends. */
export const pickNetworkVariables = (env: Env): Env =>
  Object.fromEntries(Object.entries(env).filter(([name]) => /_proxy$|_cert|_client_key|^NODE_TLS_/i.test(name)));

export function readNetwork(env: Env, cwd: string): Network {
  const read = (name: string) => env[name.toLowerCase()]?.trim() || env[name]?.trim() || undefined;
  const folders = env.SSL_CERT_DIR?.split(process.platform === "win32" ? ";" : ":") ?? [];
  return {
    httpProxy: read("HTTP_PROXY"),
    httpsProxy: read("HTTPS_PROXY") ?? read("HTTP_PROXY"),
    allProxy: read("ALL_PROXY"),
    noProxy: [...new Set([env.no_proxy, env.NO_PROXY])].filter(Boolean).join(","),
    authorities: [env.NODE_EXTRA_CA_CERTS, env.SSL_CERT_FILE, ...folders].flatMap((path) =>
      path ? resolve(cwd, path) : [],
    ),
    skipsVerifying: env.NODE_TLS_REJECT_UNAUTHORIZED === "0",
  };
}

const ofCaller = new AsyncLocalStorage<Network>();

/** Whatever `work` sends, now or from a timer that it sets, takes this network in place of the process's own. */
export const withNetwork = <T>(network: Network | undefined, work: () => T): T =>
  network ? ofCaller.run(network, work) : work();

/** What to hand to `withNetwork` on another thread. */
export const callersNetwork = (): Network | undefined => ofCaller.getStore();
