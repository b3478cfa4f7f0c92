import { isLoopback } from "../../base/network/is-loopback.ts";
import { askProxy } from "../../serve/proxy/announce.ts";
import { TOKEN_PREFIX } from "../../serve/relay/route.ts";

/** Whether a base URL holds the token of a team's gateway. Behind a reverse proxy, that may follow a prefix. */
export const hasToken = (url: string): boolean => TOKEN_PREFIX.test(url.slice(url.indexOf("/t/lt_")));

/** Whether settings give the agent a header with a gateway's token. */
export const namesTokenHeader = (settings: unknown): boolean => /x-leantail-token/i.test(JSON.stringify(settings));

/** Whether a base URL leads to a leantail. Off loopback one always needs a token, so no other machine is asked. */
export async function isLeantail(url: string): Promise<boolean> {
  if (hasToken(url)) return true;
  const { protocol, hostname, origin } = new URL(url);
  const health = protocol === "http:" && isLoopback(hostname) ? await askProxy({ url: origin }, "/healthz") : undefined;
  return health?.status === "ok" && /^[0-9a-f-]{36}$/.test(String(health.instance));
}
