import { chmodSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { request } from "node:http";
import { join } from "node:path";
import { expect, test } from "vitest";
import { commandLine } from "../support/cli.ts";
import { handlesIn, textOf } from "../support/payloads.ts";
import { listen, PATHS, startProvider } from "../support/provider.ts";
import { history, KEY, post, proxied, serve } from "../support/proxy.ts";

/** `fetch` would not send these headers, or this path, as they are. */
const statusOf = (url, options, body) =>
  new Promise((resolve) => request(url, options, (reply) => resolve(reply.resume().statusCode)).end(body));

async function shared() {
  const [cli, provider] = [commandLine(), await startProvider()];
  const token = async (name) => (await cli.run("token", "add", name)).stdout.trim();
  const [ann, bob] = [await token("ann"), await token("bob")];
  return { cli, provider, ann, bob, token, ...(await serve(cli, "--require-token", "--upstream", provider.url)) };
}

test("off loopback it does not start until there is a token", async () => {
  const { code, stderr } = await commandLine().run("serve", "--host", "0.0.0.0", "--port", "0");
  expect([code, stderr]).toEqual([1, expect.stringContaining("leantail token add")]);
});

test("every route but the health check and the empty page needs a token, and one that is replaced stops working", async () => {
  const { url, provider, ann, token, cli } = await shared();
  const routes = [PATHS.anthropic, "/v1/models", "/metrics", "/dashboard/api/overview", "/r/0123456789abcdef/mcp"];
  const statuses = (prefix, headers) => Promise.all(routes.map((path) => statusOf(url + prefix + path, { headers })));
  expect(await statuses("", {})).toEqual(routes.map(() => 401));
  expect(await statuses("/t/lt_wrong", { "x-api-key": KEY })).toEqual(routes.map(() => 401));
  expect(provider.received).toEqual([]);
  expect(await Promise.all(["/healthz", "/dashboard/"].map((path) => statusOf(url + path, {})))).toEqual([200, 200]);
  expect(await (await post(url + PATHS.anthropic, {})).json()).toMatchObject({
    type: "error",
    error: { type: "authentication_error" },
  });

  expect(await statuses(`/t/${ann}`, { host: "gateway.example" })).toEqual([404, 404, 200, 200, 405]);
  const replaced = await token("ann");
  const metrics = (secret) => statusOf(`${url}/metrics`, { headers: { authorization: `Bearer ${secret}` } });
  expect([await metrics(ann), await metrics(replaced)]).toEqual([401, 200]);
  await cli.run("token", "remove", "ann");
  expect([await metrics(replaced), (await cli.run("token", "list")).stdout]).toEqual([401, "bob\n"]);
});

test("a tenant cannot make the proxy drop what it remembers of everyone", async () => {
  const { url, ann } = await shared();
  expect(await statusOf(`${url}/t/${ann}/forgotten`, { method: "POST" })).toBe(403);
});

test("a tenant's model and dashboard reach nothing of another's, though they name its session and handle", async () => {
  const { url, provider, ann, bob, cli } = await shared();
  const send = (token, body) =>
    post(url + PATHS.anthropic, body, { headers: { "x-leantail-token": token, "x-leantail-session": "same" } }).then(
      (reply) => reply.text(),
    );
  await send(ann, history("anthropic", 12));
  const [handle] = handlesIn(textOf(provider.received[0]));
  const calls = [
    { tool: "session_recall", input: { handle } },
    { tool: "session_search", input: { query: "needle0z" } },
  ];
  provider.script = ({ request: { messages } }) => (messages.length === 1 ? { calls } : { text: "Done." });
  await send(bob, history("anthropic", 0));
  expect(provider.received.at(-1).request.messages.at(-1).content).toMatchObject([
    { is_error: true },
    { content: expect.not.stringContaining("step 0") },
  ]);
  const recalls = (token) => statusOf(`${url}/t/${token}/dashboard/api/recall?handle=${handle}`, {});
  expect([await recalls(ann), await recalls(bob)]).toEqual([200, 404]);

  // The same history is new to the other tenant, so it makes a cut of its own.
  await send(bob, history("anthropic", 12));
  expect((await cli.json("stats", "--tenant", "bob")).cuts).toHaveLength(1);
  expect(await cli.json("sessions")).toEqual([]);
});

test("no credential reaches the store, the log, a metric, the settings as shown or an export", async () => {
  const [cli, provider] = [commandLine(), await startProvider()];
  const login = provider.url.replace("//", "//me:SECRET-login@");
  const settings = `upstreams: {anthropic: "${login}?key=SECRET-query", openai-chat: "${login}", openai-responses: "${login}"}
auxiliary: {compression: {api_key: SECRET-summary, extra_body: {access_token: SECRET-extra}}}`;
  writeFileSync(join(cli.home, "config.yaml"), settings);
  const token = (await cli.run("token", "add", "default")).stdout.trim();
  const server = await serve(cli);
  const headers = {
    "x-api-key": "SECRET-key",
    authorization: "Bearer SECRET-bearer",
    cookie: "a=SECRET-cookie",
    "x-leantail-session": "s",
  };
  const mcp = {
    type: "mcp",
    server_label: "m",
    server_url: "https://m.example/SECRET-url",
    authorization: "SECRET-mcp",
    headers: { a: "SECRET-header" },
  };
  const send = (format, fields) =>
    post(`${server.url}/t/${token}${PATHS[format]}?key=SECRET-path`, history(format, 12, fields), { headers }).then(
      (reply) => reply.text(),
    );
  await send("anthropic", { mcp_servers: [{ authorization_token: "SECRET-server" }] });
  await send("openai-responses", { tools: [mcp] });
  await send("openai-chat", { tools: [{ type: "mcp", mcp }] });
  const added = { type: "additional_tools", role: "developer", tools: [mcp] };
  const found = { type: "tool_search_output", call_id: "c", tools: [{ type: "namespace", tools: [mcp] }] };
  await send("openai-responses", { input: [added, { role: "user", content: "Hi" }, found, added] });
  provider.raw = (outgoing) => outgoing.destroy();
  const failure = await send("anthropic");
  expect(provider.received.map((call) => call.headers["x-api-key"])).toEqual(Array(5).fill("SECRET-key"));
  expect(JSON.stringify(provider.received.map(({ path, headers: sent }) => [path, sent]))).not.toContain(token);

  const files = readdirSync(cli.home).filter((name) => name !== "config.yaml");
  const commands = [
    ["config", "get"],
    ["export", "s"],
    ["export", "s", "--view"],
    ["stats", "--json"],
  ];
  const shown = [
    failure,
    server.log,
    await (await fetch(`${server.url}/metrics`)).text(),
    ...files.map((name) => readFileSync(join(cli.home, name), "latin1")),
    ...(await Promise.all(commands.map((args) => cli.run(...args)))).map(({ stdout }) => stdout),
  ];
  expect(shown.join("\n")).toContain("needle11z");
  expect(shown.join("\n").match(new RegExp(`SECRET-\\w+|${token}`, "g"))).toBe(null);
  expect(readFileSync(join(cli.home, "config.yaml"), "utf8")).not.toContain(token);
});

test.skipIf(process.platform === "win32")("the home folder and all in it are closed to other users", async () => {
  const cli = commandLine();
  chmodSync(cli.home, 0o755);
  await serve(cli, "--upstream", (await startProvider()).url);
  const open = ["", ...readdirSync(cli.home)].filter((name) => statSync(join(cli.home, name)).mode & 0o077);
  expect([open, readdirSync(cli.home).length]).toEqual([[], 4]);
});

test("a web page cannot read the store: the dashboard wants its own host, its own origin and a token", async () => {
  const { url, ownerToken } = await proxied();
  const token = { "x-leantail-token": ownerToken };
  const cases = [
    [{}, 401],
    [token, 200],
    [{ ...token, origin: url }, 200],
    [{ ...token, host: "rebound.example" }, 403],
    ...["https://evil.example", "http://localhost:1", "null"].map((origin) => [{ ...token, origin }, 403]),
  ];
  for (const path of ["overview", "search?query=a", "session?session=s"])
    for (const [headers, status] of cases)
      expect(await statusOf(`${url}/dashboard/api/${path}`, { headers })).toBe(status);
  for (const [path, method] of [
    ["turn", "GET"],
    ["recall", "GET"],
    ["compress", "POST"],
    ["ticket", "POST"],
  ])
    expect(await statusOf(`${url}/dashboard/api/${path}`, { method })).toBe(401);
});

test("a request cannot choose the upstream's host", async () => {
  const [{ url, provider }, reached] = [await proxied(), []];
  const { url: other } = await listen((incoming, outgoing) => outgoing.end(String(reached.push(incoming.url))));
  const { host } = new URL(other);
  const paths = [
    `${other}/v1/messages`,
    `//${host}/v1/messages`,
    `/@${host}/v1/messages`,
    `/\\${host}/v1/models`,
    `/r/0123456789abcdef/via/${host}/v1/messages`,
  ];
  for (const path of paths) await statusOf(url, { path, method: "POST", headers: { "x-forwarded-host": host } }, "{}");
  await statusOf(`${url}/v1/models`, { headers: { host } });
  expect(reached).toEqual([]);
  expect(provider.received.map(({ path }) => path)).toContain(`//${host}/v1/messages`);
});
