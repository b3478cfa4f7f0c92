import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { AGENTS } from "../src/agents/index.ts";
import { CLI, commandLine } from "./support/cli.ts";
import { put } from "./support/installed.ts";
import { startProvider } from "./support/provider.ts";
import { history, serve } from "./support/proxy.ts";
import { scratchFolder } from "./support/scratch-home.ts";

// The real agents are in test/agents. Here a small script stands in for one, to show what `run` does around it.

function withStandIn(source) {
  const cli = commandLine();
  put(cli.home, "bin/claude", `#!${process.execPath}\n${source}`, { mode: 0o755 });
  put(cli.home, "request.json", JSON.stringify(history("anthropic", 30)));
  cli.env.PATH = join(cli.home, "bin");
  return cli;
}

const CALLS_THE_MODEL = `
  const base = process.env.ANTHROPIC_BASE_URL;
  fetch(base + "/v1/messages", { method: "POST", body: require("fs").readFileSync("request.json") })
    .then((reply) => reply.text())
    .then(() => { console.log(JSON.stringify({ base, args: process.argv.slice(5) })); process.exit(3); });`;

test("it passes on arguments and the exit code, and prints one line at the end", async () => {
  const [{ run, home }, provider] = [withStandIn(CALLS_THE_MODEL), await startProvider()];
  const { code, stdout, stderr } = await run(
    "run",
    "--upstream",
    provider.url,
    "claude",
    "--help",
    "--store",
    "a b; $x",
  );
  expect([code, JSON.parse(stdout).args]).toEqual([3, ["--help", "--store", "a b; $x"]]);
  const [, estimate] = /^leantail: 1 call sent 1\d\.?\d?K tokens in place of ([\d.]+)K; .* about \d\d% less\n$/.exec(
    stderr,
  );
  // The estimate allows for a real provider's framing of each turn, so here it falls a little short of the true count.
  await fetch(`${provider.url}/v1/messages`, { method: "POST", body: readFileSync(join(home, "request.json")) });
  const share = (estimate * 1000) / provider.billed[1].tokens;
  expect(share).toBeGreaterThan(0.9);
  expect(share).toBeLessThanOrEqual(1);
  expect(readFileSync(join(home, "run.log"), "utf8")).toContain("evict (cold)");
});

test("it uses a running proxy's upstream, unless the agent has a base URL of its own", async () => {
  const [cli, shared, own] = [withStandIn(CALLS_THE_MODEL), await startProvider(), await startProvider()];
  const server = await serve(cli, "--upstream", shared.url);
  for (const ANTHROPIC_BASE_URL of [undefined, server.url]) {
    Object.assign(cli.env, { ANTHROPIC_BASE_URL });
    await cli.run("run", "claude");
  }
  put(cli.home, ".claude/settings.json", `\ufeff{\r\n"env": {"ANTHROPIC_BASE_URL": "${own.url}/gateway"}}\r\n`);
  await cli.run("run", "claude");
  expect([shared, own].map(({ received }) => received.map(({ path }) => path))).toEqual([
    ["/v1/messages", "/v1/messages"],
    ["/gateway/v1/messages"],
  ]);
});

test.each(["a token in its URL", "a token in a header", "no token"])(
  "it adds no second leantail to a gateway with %s",
  async (how) => {
    const [cli, team, provider] = [withStandIn(CALLS_THE_MODEL), commandLine(), await startProvider()];
    const [token] = /lt_\w+/.exec((await team.run("token", "add", "ann")).stdout);
    const { url } = await serve(team, "--upstream", provider.url);
    cli.env.ANTHROPIC_BASE_URL = how.includes("URL") ? `${url}/t/${token}` : url;
    if (how.includes("header")) cli.env.ANTHROPIC_CUSTOM_HEADERS = `x-leantail-token: ${token}`;
    const { stdout, stderr } = await cli.run("run", "claude");
    expect([JSON.parse(stdout).base, stderr]).toEqual([
      cli.env.ANTHROPIC_BASE_URL,
      expect.stringContaining("no second one"),
    ]);
    expect(await cli.json("sessions")).toEqual([]);
    const { total, tenants } = await team.json("stats", "--all-tenants");
    expect([total.calls, tenants.find(({ tenant }) => tenant === "ann").calls]).toEqual([
      1,
      Number(how.includes("URL")),
    ]);
  },
);

test("with --watch it offers no tools, sends the agent's bytes, and says what it would have saved", async () => {
  const showsTools = `console.error(require("fs").readFileSync(process.argv[3].split("=")[1], "utf8"));`;
  const [cli, provider] = [withStandIn(showsTools + CALLS_THE_MODEL), await startProvider()];
  const { stderr } = await cli.run("run", "--watch", "--upstream", provider.url, "claude");
  expect(stderr).toMatch(/^{"mcpServers":{}}\n.* with 1 cut, they would have cost about \d\d% less\n$/);
  expect(provider.received[0].bytes).toEqual(readFileSync(join(cli.home, "request.json")));
  expect(await cli.json("sessions")).toMatchObject([{ agent: "claude", folder: cli.home }]);
  expect((await cli.run("forget", "latest")).stdout).toMatch(/^Forgot s_/);
});

const ofProvider = (id, provider) => JSON.stringify({ provider: { [id]: provider }, providers: { [id]: provider } });

test.each([
  ["claude", {}, {}, ["anthropic"]],
  ["claude", { ANTHROPIC_BASE_URL: "gateway.example:4000" }, {}, []],
  [
    "claude",
    {},
    { ".claude/settings.json": '{"env":{"ANTHROPIC_BASE_URL":"http://127.0.0.1:1/installed/claude"}}' },
    [],
  ],
  ["claude", { CLAUDE_CODE_USE_VERTEX: "1" }, {}, ["vertex"]],
  ["codex", {}, {}, ["openai-responses"]],
  ["codex", {}, { ".codex/config.toml": 'model_provider = "ollama"' }, []],
  ["codex", {}, { "etc/codex/config.toml": 'openai_base_url = "http://127.0.0.1:1"' }, []],
  ["gemini", {}, {}, ["gemini"]],
  ["opencode", {}, { "opencode.json": ofProvider("openai", { api: "http://127.0.0.1:1" }) }, ["anthropic"]],
  ["opencode", {}, { ".local/share/opencode/auth.json": '{"company":{"type":"wellknown"}}' }, []],
  [
    "pi",
    {},
    { ".pi/agent/models.json": ofProvider("anthropic", { models: [{ baseUrl: "x" }] }) },
    ["openai-responses"],
  ],
])("%s with %j and %j is known to call %j itself", (agent, variables, files, upstreams) => {
  const { home, env } = commandLine();
  for (const [name, text] of Object.entries(files)) put(home, name, text);
  const plan = AGENTS[agent].plan({ args: [], env: { ...env, ...variables }, cwd: home, home });
  expect(plan.callsDirectly).toEqual(upstreams);
});

test("a run carries on when the proxy that was running beside it stops", async () => {
  const waitsFirst = `console.log("ready"); process.stdin.once("data", () => {${CALLS_THE_MODEL}});`;
  const [cli, provider] = [withStandIn(waitsFirst), await startProvider()];
  const server = await serve(cli, "--upstream", provider.url);
  const child = spawn(process.execPath, [CLI, "run", "claude"], { env: cli.env, cwd: cli.home });
  await once(child.stdout, "data");
  expect((await cli.json("status")).runs).toMatchObject([{ agent: "claude", pid: child.pid }]);
  server.child.kill("SIGKILL");
  await server.exited;
  child.stdin.write("go\n");
  expect(await once(child, "exit")).toEqual([3, null]);
  expect(provider.received).toHaveLength(1);
});

test.each([
  ["claude", { env: { CLAUDE_CODE_AUTO_COMPACT_WINDOW: "150000" } }, { window: 150_000 }],
  ["claude", { args: ["--autocompact", "120k"] }, { window: 120_000 }],
  ["claude", { file: [".claude/settings.json", '\ufeff{\r\n"autoCompactWindow": 300000}\r\n'] }, { window: 300_000 }],
  ["codex", { file: [".codex/config.toml", "model_context_window = 100000"] }, { window: 100_000 }],
  ["codex", { args: ["-c", "model_auto_compact_token_limit=90000"] }, { tokens: 90_000 }],
  [
    "opencode",
    { file: ["opencode.json", '{"provider":{"g":{"models":{"m":{"limit":{"context":100000,"output":8000}}}}}}'] },
    { byModel: { m: 92_000 } },
  ],
  [
    "pi",
    { file: [".pi/agent/models.json", '{"providers":{"g":{"models":[{"id":"m"}]}}}'] },
    { byModel: { m: 111_616 } },
  ],
])("%s says in %j when it compacts", (name, { file, args = [], env = {} }, settings) => {
  const home = scratchFolder();
  put(home, ".git/HEAD", "");
  if (file) put(home, ...file);
  expect(AGENTS[name].plan({ args, env, cwd: home, home }).settings).toEqual(settings);
});

test.each(["SIGTERM", "SIGINT"])("%s reaches the agent", async (signal) => {
  const [{ env, home }, { url }] = [
    withStandIn('console.log("ready"); setInterval(() => {}, 1000);'),
    await startProvider(),
  ];
  const child = spawn(process.execPath, [CLI, "run", "--upstream", url, "claude"], { env, cwd: home });
  await once(child.stdout, "data");
  child.kill(signal);
  expect(await once(child, "exit")).toEqual([signal === "SIGTERM" ? 143 : 130, null]);
});

test("an agent that is not installed is named, with how to get it", async () => {
  const { url } = await startProvider();
  expect(await withStandIn("").run("run", "--upstream", url, "codex")).toMatchObject({
    code: 1,
    stderr: "leantail: codex is not on the PATH; install it with: npm install -g @openai/codex\n",
  });
});

const URL = "https://gateway.example/v1";

test.each([
  ["claude", { env: { ANTHROPIC_BASE_URL: URL } }, "anthropic"],
  ["claude", { args: ["--settings", JSON.stringify({ env: { ANTHROPIC_BASE_URL: URL } })] }, "anthropic"],
  ["codex", { file: [".codex/config.toml", `openai_base_url = "${URL}"`] }, "openai"],
  [
    "codex",
    {
      file: [".codex/config.toml", `[profiles.w]\nmodel_provider = "g"\n[model_providers.g]\nbase_url = "${URL}"`],
      args: ["-p", "w"],
    },
    "g",
  ],
  ["codex", { args: ["exec", "-c", "model_provider=g", "-c", `model_providers.g={base_url="${URL}"}`] }, "g"],
  [
    "opencode",
    { file: ["opencode.jsonc", '// mine\n{"provider":{"g":{"options":{"baseURL":"{env:G}"}}},}'], env: { G: URL } },
    "g",
  ],
  ["pi", { file: [".pi/agent/models.json", JSON.stringify({ providers: { g: { baseUrl: URL } } })] }, "g"],
])("%s keeps the base URL in %j as its upstream", (name, { file, args = [], env = {} }, provider) => {
  const home = scratchFolder();
  put(home, ".git/HEAD", "");
  if (file) put(home, ...file);
  const plan = AGENTS[name].plan({ args, env, cwd: home, home });
  expect([...plan.baseUrls]).toEqual([[provider, URL]]);
  const wired = plan.connect({
    baseUrl: (id) => `http://proxy/${id}`,
    mcpUrl: "http://proxy/mcp",
    folder: scratchFolder(),
  });
  expect(JSON.stringify(wired)).toContain(`http://proxy/${provider}`);
});

test("it does not follow a proxy that sends everything to another machine", async () => {
  const [cli, own] = [withStandIn(CALLS_THE_MODEL), await startProvider()];
  const server = await serve(cli, "--upstream", (await startProvider()).url);
  put(
    cli.home,
    "proxy.json",
    JSON.stringify({ ...JSON.parse(readFileSync(join(cli.home, "proxy.json"), "utf8")), redirects: true }),
  );
  put(cli.home, "config.yaml", `upstreams: {anthropic: "${own.url}"}`);
  expect(JSON.parse((await cli.run("run", "claude")).stdout).base).not.toContain(server.url);
  expect(own.received).toHaveLength(1);
});

test("a base URL that the agent would not use, or that only it can read, is left alone", () => {
  const [home, cwd] = [scratchFolder(), scratchFolder()];
  put(cwd, ".git/HEAD", "");
  put(cwd, ".claude/settings.json", JSON.stringify({ env: { ANTHROPIC_BASE_URL: URL } }));
  put(cwd, "opencode.json", JSON.stringify({ provider: { anthropic: { options: { baseURL: "{file:./url}" } } } }));
  expect(AGENTS.claude.plan({ args: ["--setting-sources", "user"], env: {}, cwd, home }).baseUrls.size).toBe(0);
  const { env } = AGENTS.opencode
    .plan({ args: [], env: {}, cwd, home })
    .connect({ baseUrl: () => "http://proxy", mcpUrl: "" });
  expect(JSON.parse(env.OPENCODE_CONFIG_CONTENT).provider).toEqual({});
});

test("Codex's base URL is found beside an integer of 64 bits, and where its folder's variable is empty", () => {
  const home = scratchFolder();
  put(home, ".codex/config.toml", `model_auto_compact_token_limit = 9223372036854775807\nopenai_base_url = "${URL}"`);
  for (const env of [{}, { CODEX_HOME: "" }])
    expect([...AGENTS.codex.plan({ args: [], env, cwd: home, home }).baseUrls.values()]).toEqual([URL]);
});
