import { execFile } from "node:child_process";
import { existsSync, lstatSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import jsonc from "jsonc-parser";
import { parse } from "smol-toml";
import { expect, test } from "vitest";
import { sparePath } from "../../src/agents/service/installation.ts";
import { CLI, commandLine } from "../support/cli.ts";
import { answers, copyOfLeantail, put, runHook, serviceOf } from "../support/installed.ts";
import { listen, startProvider } from "../support/provider.ts";
import { history, KEY, post } from "../support/proxy.ts";
import { scratchFolder } from "../support/scratch-home.ts";

// The real agents are in test/agents. Here the test does what their settings tell them to.

const SETTINGS = ".claude/settings.json";
const SESSION = { "x-claude-code-session-id": "s" };

async function withClaude({ script, home = scratchFolder(), more = {} } = {}) {
  const [cli, provider] = [commandLine(home, script), await startProvider()];
  const env = { ANTHROPIC_BASE_URL: `${provider.url}/gateway`, ANTHROPIC_API_KEY: KEY };
  const original = `// Mine.\r\n${JSON.stringify({ env, ...more }, null, "\t").replaceAll("\n", "\r\n")}`;
  put(home, SETTINGS, original);
  const read = (name = SETTINGS) => readFileSync(join(home, name), "utf8");
  const settings = () => jsonc.parse(read());
  const call = (request = history("anthropic", 30)) =>
    post(`${settings().env.ANTHROPIC_BASE_URL}/v1/messages`, request, { headers: SESSION });
  const hook = (event) => runHook(cli, settings().hooks[event].at(-1).hooks[0].command, { session_id: "s" });
  return { cli, provider, original, read, settings, call, hook, service: serviceOf(cli) };
}

test("it shows the change and asks first, changes nothing twice, and keeps no key", async () => {
  const { cli, original, read, call, provider } = await withClaude();
  const answer = (typed) =>
    new Promise((resolve) => {
      const done = (error, stdout, stderr) => resolve({ code: error?.code ?? 0, text: stdout + stderr });
      execFile(process.execPath, [CLI, "install", "claude"], { env: cli.env }, done).stdin.end(typed);
    });
  const { stdout } = await cli.run("install", "claude", "--dry-run");
  expect(stdout).toMatch(/\+ .*"ANTHROPIC_BASE_URL".*remote settings.*dry run/s);
  expect(stdout).not.toContain(KEY);
  expect(await answer("n\n")).toMatchObject({ code: 1 });
  expect(await answer("")).toMatchObject({ code: 1, text: expect.stringContaining("--yes") });
  expect([read(), readdirSync(cli.home)]).toEqual([original, [".claude"]]);

  expect(await answer("y\n")).toMatchObject({ code: 0 });
  const [installed, record] = [read(), read("install.json")];
  expect((await cli.run("install", "claude")).stdout).toContain("no file changes");
  expect([read(), read("install.json")]).toEqual([installed, record]);
  expect(record).not.toContain(KEY);
  await (await call()).text();
  expect(provider.received.map(({ path }) => path)).toEqual(["/gateway/v1/messages"]);

  expect((await cli.run("uninstall")).stdout).toMatch(/still open goes on using the service.*The store stays/s);
  expect([read(), readdirSync(join(cli.home, ".claude"))]).toEqual([original, ["settings.json"]]);
  expect(
    (await post(`${jsonc.parse(installed).env.ANTHROPIC_BASE_URL}/v1/messages`, history("anthropic", 1))).status,
  ).toBe(200);
  expect((await cli.run("uninstall", "--now")).stdout).toContain("has stopped");
  expect(await cli.json("status")).toMatchObject({ installed: [], service: null });
});

test.each([undefined, 2])(
  "what is shown of a change has no password and no pass, with the indent %s",
  async (indent) => {
    const { cli, provider, settings } = await withClaude();
    const secrets = { CLAUDE_CODE_CLIENT_KEY_PASSPHRASE: "open sesame", HTTPS_PROXY: "ann:hidden@127.0.0.1:2" };
    put(cli.home, SETTINGS, JSON.stringify({ env: { ANTHROPIC_BASE_URL: provider.url, ...secrets } }, null, indent));
    const { stdout } = await cli.run("install", "claude", "--yes");
    const [, pass] = /claude-(\w+)/.exec(settings().env.ANTHROPIC_BASE_URL);
    for (const shown of [stdout, (await cli.run("uninstall")).stdout]) {
      expect(shown).toMatch(/"HTTPS_PROXY": ?"…"/);
      expect(shown).toContain(`"${provider.url}"`);
      expect(shown).not.toMatch(new RegExp(`sesame|hidden|${pass}`));
    }
  },
);

test("the record and its spare copy are private", async () => {
  const { cli } = await withClaude();
  await cli.run("install", "claude", "--yes");
  const records = [join(cli.home, "install.json"), sparePath(cli.home, cli.home)];
  expect(records.map((file) => lstatSync(file).mode & 0o777)).toEqual([0o600, 0o600]);
});

test("each agent has its own upstream, and no other request can name one", async () => {
  const { cli, provider, settings, read, call } = await withClaude();
  const other = await startProvider();
  put(
    cli.home,
    "dotfiles/codex.toml",
    `model_provider = "mine"\n[model_providers.mine]\nbase_url = "${other.url}/v1"\n`,
  );
  put(cli.home, ".codex/keep", "");
  symlinkSync(join(cli.home, "dotfiles/codex.toml"), join(cli.home, ".codex/config.toml"));
  for (const agent of ["claude", "codex"]) await cli.run("install", agent, "--yes");
  expect(lstatSync(join(cli.home, ".codex/config.toml")).isSymbolicLink()).toBe(true);
  const codexUrl = parse(read(".codex/config.toml")).model_providers.mine.base_url;
  await (await call()).text();
  await (await post(`${codexUrl}/responses`, history("openai-responses", 1))).text();
  const forged = settings().env.ANTHROPIC_BASE_URL.replace(
    /(?<=via\/\w+-).*/,
    Buffer.from(other.url).toString("base64url"),
  );
  expect((await post(`${forged}/v1/messages`, history("anthropic", 1))).status).toBe(404);
  expect([provider, other].map(({ received }) => received.map(({ path }) => path))).toEqual([
    ["/gateway/v1/messages"],
    ["/v1/responses"],
  ]);

  expect((await cli.run("uninstall", "codex")).stdout).toContain("stays for claude");
  expect(await cli.json("status")).toMatchObject({
    installed: ["claude"],
    sessions: [{ agent: "codex" }, { id: "s", agent: "claude" }],
    today: { calls: 2 },
  });
});

test("an upstream from the flag or the shell stays when it is installed again without either", async () => {
  const [cli, provider] = [commandLine(), await startProvider()];
  serviceOf(cli);
  await cli.run("install", "codex", "--yes", "--upstream", provider.url);
  expect((await cli.run("install", "codex")).stdout).toContain("no file changes");
  const url = parse(readFileSync(join(cli.home, ".codex/config.toml"), "utf8")).openai_base_url;
  await (await post(`${url}/responses`, history("openai-responses", 1))).text();
  expect(provider.received[0].path).toBe("/v1/responses");
  await cli.run("uninstall");
  expect(existsSync(join(cli.home, ".codex"))).toBe(false);
});

test("each of several providers keeps its upstream when it is installed again", async () => {
  const [cli, provider] = [commandLine(), await startProvider()];
  serviceOf(cli);
  const entry = (name) => ({ baseUrl: `${provider.url}/${name}`, models: [{ id: "m" }] });
  put(cli.home, ".openclaw/openclaw.json", JSON.stringify({ models: { providers: { a: entry("a"), b: entry("b") } } }));
  await cli.run("install", "openclaw", "--yes", "--upstream", `${provider.url}/gateway`);
  expect((await cli.run("install", "openclaw")).stdout).toContain("no file changes");
});

test.each([
  ["claude", SETTINGS, '{"env": {', "was left alone: it is not valid JSON"],
  ["claude", SETTINGS, Buffer.from("\ufeff{}", "utf16le"), "was left alone"],
  ["claude", SETTINGS, '{"env": {"ANTHROPIC_BASE_URL": "http://me:hunter22@127.0.0.1:9"}}', "holds a key or a login"],
  ["claude", SETTINGS, '{"env": {"ANTHROPIC_BASE_URL": "http://127.0.0.1:9/t/lt_1"}}', "gateway already"],
  ["claude", SETTINGS, '{"env": {"ANTHROPIC_CUSTOM_HEADERS": "X-Leantail-Token: lt_1"}}', "gateway already"],
  ["codex", ".codex/config.toml", "model = ", "was left alone: it is not valid TOML"],
  ["codex", ".codex/hooks.json", "{", "was left alone: it is not valid JSON"],
  ["pi", ".pi/agent/extensions/leantail.js", "// Mine.", "was left alone"],
])("%s is refused, and nothing is written, where %s holds %j", async (agent, file, content, cause) => {
  const cli = commandLine();
  put(cli.home, file, content);
  const before = readdirSync(cli.home, { recursive: true });
  expect(await cli.run("install", agent, "--yes")).toMatchObject({ code: 1, stderr: expect.stringContaining(cause) });
  expect([readdirSync(cli.home, { recursive: true }), readFileSync(join(cli.home, file))]).toEqual([
    before,
    Buffer.from(content),
  ]);
});

test("the hooks show each cut once, and the user's own status line goes on working, from any folder", async () => {
  const statusLine = { type: "command", command: `grep -o '"s"' && echo "it's $((1 + 1))"`, padding: 1 };
  const home = join(scratchFolder(), "it's a $HOME");
  const { cli, settings, call, hook, read, original } = await withClaude({ home, more: { statusLine } });
  await cli.run("install", "claude", "--yes");
  const show = () => runHook(cli, settings().statusLine.command, { session_id: "s" });
  expect(await show()).toBe(`"s"\nit's 2\nleantail is on\n`);
  await (await call()).text();
  await expect
    .poll(show)
    .toMatch(/^"s"\nit's 2\nleantail · 1\d\.?\d?K of 6\d\.?\d?K tokens · 1 cut · costs about \d\d% less\n$/);
  expect(JSON.parse(await hook("Stop"))).toEqual({
    systemMessage: expect.stringMatching(/^leantail freed .* cache was cold/),
  });
  expect([await hook("Stop"), await hook("SessionStart"), await hook("UserPromptSubmit")]).toEqual(["", "", ""]);

  put(home, "bin/claude", `#!/bin/sh\ncat "\${1#--settings=}"`, { mode: 0o755 });
  cli.env.PATH += `:${join(home, "bin")}`;
  const underRun = JSON.parse((await cli.run("run", "claude")).stdout);
  expect(underRun.statusLine).toEqual(settings().statusLine);
  expect(underRun.env.ANTHROPIC_BASE_URL).toMatch(/\/r\/\w+\/via\/anthropic$/);
  await cli.run("uninstall");
  expect(read()).toBe(original);
});

test("the service comes back by itself after a crash, and with the next hook after a reboot", async () => {
  const { cli, service, hook, call } = await withClaude();
  await cli.run("install", "claude", "--yes");
  const { pid, url } = service.announced();
  process.kill(pid, "SIGKILL");
  await expect.poll(() => service.announced()?.pid, { timeout: 30_000 }).toSatisfy((now) => now && now !== pid);

  await service.killOutright();
  expect((await cli.run("doctor")).stdout).toMatch(/warning +service +it is not running/);
  put(cli.home, "config.yaml", "mode: [");
  expect(await Promise.all([1, 2, 3].map(() => hook("SessionStart")))).toEqual(["", "", ""]);
  expect([await answers(url), (await call()).status]).toEqual([true, 200]);
});

test("where another program has taken its port, the prompt is held back and doctor says why", async () => {
  const { cli, service, hook } = await withClaude();
  await cli.run("install", "claude", "--yes");
  const { url } = service.announced();
  await service.killOutright();
  const { server } = await listen((_, reply) => reply.end("{}"));
  await new Promise((done) => server.close(() => server.listen(new URL(url).port, "127.0.0.1", done)));
  expect(JSON.parse(await hook("UserPromptSubmit"))).toMatchObject({ decision: "block" });
  expect(await cli.run("doctor")).toMatchObject({
    code: 1,
    stdout: expect.stringContaining("held by another program"),
  });
});

test("after an upgrade a new service takes over, while a stream of the old one runs to its end", async () => {
  const { folder: copy, script, upgrade } = copyOfLeantail();
  const { cli, provider, service, call } = await withClaude({ script });
  await cli.run("install", "claude", "--yes");
  const { pid, url } = service.announced();
  let finish;
  provider.raw = (reply) => {
    reply
      .writeHead(200, { "content-type": "text/event-stream" })
      .write('data: {"type":"message_start","message":{}}\n\n');
    reply.write('data: {"type":"ping"}\n\n');
    finish = () => reply.end('data: {"type":"message_stop"}\n\n');
  };
  const streaming = call(history("anthropic", 1, { stream: true })).then((reply) => reply.text());
  await expect.poll(() => finish, { timeout: 30_000 }).toBeDefined();
  provider.raw = undefined;

  put(copy, "dist/service.js", "process.exit(1)");
  await expect
    .poll(() => readFileSync(join(cli.home, "service.log"), "utf8"), { timeout: 30_000 })
    .toContain("this version goes on");
  expect((await cli.run("doctor")).stdout).toContain("it is stale");
  upgrade();
  await expect.poll(() => service.announced()?.pid, { timeout: 30_000 }).toSatisfy((now) => now && now !== pid);
  expect([await answers(url), (await call()).status]).toEqual([true, 200]);
  finish();
  expect(await streaming).toContain("message_stop");
  await expect.poll(async () => (await cli.run("doctor")).stdout).toMatch(/ok +service +version/);
});

test("a service that is told to stop lets a running stream end", async () => {
  const { cli, provider, service, call } = await withClaude();
  await cli.run("install", "claude", "--yes");
  const { pid, url } = service.announced();
  const held = new Promise((resolve) => (provider.raw = resolve));
  const streaming = call(history("anthropic", 1, { stream: true })).then((reply) => reply.text());
  const reply = (await held).writeHead(200, { "content-type": "text/event-stream" });
  reply.write('data: {"type":"message_start","message":{}}\n\n');
  process.kill(pid, "SIGTERM");
  await expect.poll(() => answers(url)).toBe(false);
  reply.end('data: {"type":"message_stop"}\n\n');
  expect(await streaming).toContain("message_stop");
});

test("doctor finds managed settings and project settings that bypass it, and a file that has lost its part", async () => {
  const { cli, original } = await withClaude();
  await cli.run("install", "claude", "--yes");
  put(cli.home, "etc/claude-code/managed-settings.d/1.json", original);
  put(cli.home, ".claude/settings.local.json", original);
  expect((await cli.run("doctor")).stdout).toMatch(/1.json sets the base URL.*bypasses leantail here/s);
  put(cli.home, SETTINGS, original);
  expect((await cli.run("doctor")).stdout).toContain("no longer has all that was installed");
  expect((await cli.run("install", "claude", "--yes")).stdout).toContain("Warning: ");
});
