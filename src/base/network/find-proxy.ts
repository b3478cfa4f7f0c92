import { BlockList, isIP } from "node:net";
import { isLoopback } from "./is-loopback.ts";
import type { Network } from "./network.ts";

const familyOf = (address: string) => (isIP(address) === 6 ? "ipv6" : "ipv4");
const withoutBrackets = (host: string) => host.replace(/^\[(.*)\]/, "$1");

/** An address, a range such as `10.0.0.0/8`, or a name with all that are under it. */
function covers(pattern: string, host: string): boolean {
  const [address = "", bits] = withoutBrackets(pattern).split("/");
  if (!isIP(address)) return pattern === "*" || `.${host}`.endsWith(`.${pattern.replace(/^\*?\.|\.$/g, "")}`);
  const [range, most] = [new BlockList(), isIP(address) === 6 ? 128 : 32];
  const length = bits === undefined ? most : Number(/^\d+$/.exec(bits)?.[0]);
  if (!isIP(host) || !(length <= most)) return false;
  range.addSubnet(address, length, familyOf(address));
  return range.check(host, familyOf(host));
}

export function isExempt(noProxy: string, url: URL): boolean {
  const host = withoutBrackets(url.hostname).replace(/\.$/, "");
  const port = url.port || (url.protocol === "https:" ? "443" : "80");
  return (noProxy.toLowerCase().match(/[^\s,;]+/g) ?? []).some((entry) => {
    const [, pattern = entry, only = port] = /^(\[.*\]|[^:]+):(\d+)$/.exec(entry) ?? [];
    return only === port && covers(pattern, host);
  });
}

/** The proxy on the way to a URL, if there is one. One that is not on the way is not read, so it can do no harm. */
export function findProxy({ httpProxy, httpsProxy, allProxy, noProxy }: Network, url: URL): URL | undefined {
  const named =
    (url.protocol === "https:" ? httpsProxy : httpProxy) ?? (isLoopback(url.hostname) ? undefined : allProxy);
  if (!named || isExempt(noProxy, url)) return undefined;
  // With either scheme, it is the SOCKS proxy that looks the name up.
  const whole = named.includes("://") ? named.replace(/^socks(5h)?:/i, "socks5:") : `http://${named}`;
  // The text may hold a password.
  if (!/^(https?|socks5):/i.test(whole) || !URL.canParse(whole))
    throw new Error("the proxy in HTTPS_PROXY, HTTP_PROXY or ALL_PROXY is no http, https or socks5 URL");
  return new URL(whole);
}
