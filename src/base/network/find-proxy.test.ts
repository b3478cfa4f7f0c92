import { expect, test } from "vitest";
import { findProxy } from "./find-proxy.ts";
import { readNetwork } from "./network.ts";

// This only works out the route. Nothing is sent.
const proxyFor = (url, env) => findProxy(readNetwork(env, "/"), new URL(url))?.href;

test.each([
  ["10.0.0.0/8", "http://10.2.3.4:8000", "http://11.2.3.4"],
  ["a.example, 192.168.0.0/16\r\n", "https://192.168.1.1", "https://192.169.1.1"],
  ["fd00::/8", "http://[fd12::1]", "http://[fe80::1]"],
  ["::1", "http://[::1]:1", "http://[::2]:1"],
  ["[::1]:81", "http://[::1]:81", "http://[::1]:82"],
  ["127.0.0.1:81", "http://127.0.0.1:81", "http://127.0.0.1:82"],
  ["corp.example:443", "https://corp.example", "http://corp.example"],
  ["Corp.Example", "https://llm.corp.example.", "https://notcorp.example"],
  [".corp.example", "https://corp.example", "https://corp.example.org"],
  ["*.corp.example;other.example", "https://a.b.corp.example", "https://example"],
  ["10.0.0.0/99,10.0.0.0/,a.example", "https://a.example", "https://10.0.0.1"],
])("NO_PROXY=%j exempts %s, and not %s", (NO_PROXY, exempt, other) => {
  const env = { HTTP_PROXY: "http://proxy.example", NO_PROXY };
  expect([proxyFor(exempt, env), proxyFor(other, env)]).toEqual([undefined, "http://proxy.example/"]);
});

test.each([
  ["https://a.example", { HTTPS_PROXY: " proxy.example:3128 " }, "http://proxy.example:3128/"],
  ["https://a.example", { HTTPS_PROXY: "ann:pw@proxy.example" }, "http://ann:pw@proxy.example/"],
  ["https://a.example", { https_proxy: "one.example", HTTPS_PROXY: "two.example" }, "http://one.example/"],
  ["https://a.example", { https_proxy: "", ALL_PROXY: "socks5h://proxy.example:1" }, "socks5://proxy.example:1"],
  ["http://a.example", { HTTPS_PROXY: "proxy.example" }, undefined],
  ["http://127.0.0.1", { ALL_PROXY: "proxy.example" }, undefined],
  ["https://a.example", { HTTPS_PROXY: "socks4://proxy.example", NO_PROXY: "*" }, undefined],
  ["https://a.example", { HTTPS_PROXY: "proxy.example", no_proxy: "b.example", NO_PROXY: "a.example" }, undefined],
])("%s with %j goes through %s", (url, env, proxy) => {
  expect(proxyFor(url, env)).toBe(proxy);
});

test.each(["socks4://ann:hidden@proxy.example", "http://ann:hidden@"])(
  "%s is refused without its password",
  (HTTPS_PROXY) => {
    expect(() => proxyFor("https://a.example", { HTTPS_PROXY })).toThrow(/^(?!.*hidden).*HTTPS_PROXY/);
  },
);
