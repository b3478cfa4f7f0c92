import { BlockList, isIP } from "node:net";

const PRIVATE = new BlockList();
for (const range of [
  "0.0.0.0/8",
  "10.0.0.0/8",
  "100.64.0.0/10",
  "127.0.0.0/8",
  "172.16.0.0/12",
  "192.168.0.0/16",
  "::/127",
  "fc00::/7",
]) {
  const [start = "", bits] = range.split("/");
  PRIVATE.addSubnet(start, Number(bits), start.includes(":") ? "ipv6" : "ipv4");
}
const PRIVATE_NAME = /^[^.]+$|\.(localhost|local|lan|internal|svc|home\.arpa|ts\.net)$/i;

/** Whether a URL's host is this machine, or one on a private network. */
export function isNearby({ hostname }: URL): boolean {
  const host = hostname.replace(/^\[|\]$/g, "");
  const version = isIP(host);
  return version ? PRIVATE.check(host, version === 6 ? "ipv6" : "ipv4") : PRIVATE_NAME.test(host);
}
