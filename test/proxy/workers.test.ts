import { once } from "node:events";
import { request as httpRequest } from "node:http";
import { expect, test } from "vitest";
import { commandLine } from "../support/cli.ts";
import { textOf } from "../support/payloads.ts";
import { PATHS, startProvider } from "../support/provider.ts";
import { history, post, serve } from "../support/proxy.ts";

async function served() {
  const [cli, provider] = [commandLine(), await startProvider()];
  return { cli, provider, url: (await serve(cli, "--upstream", provider.url)).url + PATHS.anthropic };
}

test("a small session's request overtakes a large history that is being read and cut", async () => {
  const { url, provider } = await served();
  const small = () => post(url, history("anthropic", 1), { headers: { "x-test-session": "small" } });
  await small();
  const large = httpRequest(url, { method: "POST", headers: { "x-test-session": "large" } });
  const answered = once(large, "response");
  await once(large.end(JSON.stringify(history("anthropic", 1500))), "finish");
  await small();
  await answered;
  expect(provider.received.map(({ headers }) => headers["x-test-session"])).toEqual(["small", "small", "large"]);
});

test("forget on the command line reaches what a running proxy remembers", async () => {
  const { cli, url, provider } = await served();
  const send = (turns) => post(url, history("anthropic", turns), { headers: { "x-leantail-session": "s" } });
  const evicted = () => textOf(provider.received.at(-1)).match(/\[evicted: /g).length;
  await send(12);
  const underFirstCut = evicted();
  await send(13);
  expect(evicted()).toBe(underFirstCut);
  await cli.run("forget", "s");
  // A proxy that remembered the cut would go on with it.
  await send(14);
  expect(evicted()).toBe(underFirstCut + 2);
});
