import { once } from "node:events";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { commandLine } from "../support/cli.ts";
import { httpProxy } from "../support/company.ts";
import { placeholdersOf, summaryOf } from "../support/payloads.ts";
import { PATHS, startProvider } from "../support/provider.ts";
import { conversation, history, KEY, post, serve, working } from "../support/proxy.ts";

const uncached = ({ request }) =>
  JSON.stringify(request.messages, (key, value) => (key === "cache_control" ? undefined : value));

test("killed with SIGKILL and started again, it sends a view that extends the last, and has kept no key", async () => {
  const [cli, provider] = [commandLine(), await startProvider({ script: working })];
  const client = conversation({ format: "anthropic", streamed: true });
  const first = await serve(cli, "--upstream", provider.url);
  while (!provider.received.some((call) => placeholdersOf(call).length)) await client.turn(first.url);
  await client.turn(first.url);
  first.child.kill("SIGKILL");
  await once(first.child, "exit");

  const second = await serve(cli, "--upstream", provider.url);
  await client.turn(second.url);
  const [before, after] = provider.received.slice(-2).map(uncached);
  expect(after.slice(0, before.length - 1)).toBe(before.slice(0, -1));
  expect(provider.refusals).toEqual([]);
  const kept = readdirSync(cli.home).map((name) => readFileSync(join(cli.home, name), "latin1"));
  expect([first.log, second.log, ...kept].some((text) => text.includes(KEY))).toBe(false);
});

test("a changed config.yaml applies to the next request, and a bad one keeps the last good settings", async () => {
  const [cli, provider] = [commandLine(), await startProvider()];
  const file = join(cli.home, "config.yaml");
  const settings = (mode) =>
    `upstreams: {anthropic: "${provider.url}"}\neviction: {enabled: false}\ncompression: {tail_mode: ${mode}}`;
  writeFileSync(file, settings("lean"));
  const server = await serve(cli);
  const compacts = async (turns) => {
    await post(server.url + PATHS.anthropic, history("anthropic", turns));
    return Boolean(summaryOf(provider.received.at(-1)));
  };
  expect(await compacts(100)).toBe(true);
  await cli.run("config", "set", "compression.tail_mode", "legacy");
  expect(await compacts(101)).toBe(false);
  writeFileSync(file, settings("thin"));
  expect(await compacts(102)).toBe(false);
  await expect.poll(() => server.log).toMatch(/must be lean or legacy.*last good settings/);
});

test("`compress SESSION` has the next request compacted, once", async () => {
  const [cli, provider] = [commandLine(), await startProvider()];
  const { url } = await serve(cli, "--upstream", provider.url);
  const send = (turns) =>
    post(url + PATHS.anthropic, history("anthropic", turns), { headers: { "x-leantail-session": "work" } });
  for (const turns of [1, 2]) await send(turns);
  expect((await cli.run("compress", "work", "--focus", "needle1z")).stdout).toContain("next request will compact");
  for (const turns of [20, 21]) await send(turns);
  const [, , flagged, next] = provider.received.map(summaryOf);
  expect(flagged).toContain("Its focus: needle1z");
  expect(next).toBe(flagged);
});

test("it reaches the upstream through the proxy that the environment names", async () => {
  const [cli, provider] = [commandLine(), await startProvider()];
  const corporate = await httpProxy({ plain: provider.url, secure: provider.url });
  const { host } = new URL(provider.url);
  const plain = await serve({ ...cli, env: { ...cli.env, HTTP_PROXY: corporate.url } }, "--upstream", provider.url);
  expect((await post(plain.url + PATHS.anthropic, history("anthropic", 1))).status).toBe(200);
  expect(corporate.asked.splice(0)).toEqual([{ method: "POST", url: provider.url + PATHS.anthropic }]);
  // The scripted provider speaks no TLS, so only the tunnel shows.
  const secure = await serve(
    { ...cli, env: { ...cli.env, HTTPS_PROXY: corporate.url } },
    "--upstream",
    `https://${host}`,
  );
  expect((await post(secure.url + PATHS.anthropic, history("anthropic", 1))).status).toBe(502);
  expect(corporate.asked).toEqual([{ method: "CONNECT", url: host }]);
});

test("SIGTERM lets a running reply finish, and a port in use is named", async () => {
  const cli = commandLine();
  const script = async () => {
    server.child.kill("SIGTERM");
    await expect.poll(() => server.log).toContain("stopping");
    return { text: "Done." };
  };
  const { url: upstream } = await startProvider({ script });
  const server = await serve(cli, "--upstream", upstream);
  expect(await (await fetch(`${server.url}/healthz`)).json()).toMatchObject({ status: "ok" });
  expect((await cli.run("serve", "--upstream", upstream, "--port", new URL(server.url).port)).stderr).toContain(
    "in use",
  );
  const exited = once(server.child, "exit");
  expect(await (await post(server.url + PATHS.anthropic, history("anthropic", 1, { stream: true }))).text()).toContain(
    "message_stop",
  );
  expect(await exited).toEqual([0, null]);
});
