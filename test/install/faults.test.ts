import { execFile } from "node:child_process";
import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { CLI, commandLine } from "../support/cli.ts";
import { answers, copyOfLeantail, put, runHook, serviceOf } from "../support/installed.ts";
import { startProvider } from "../support/provider.ts";
import { history, post } from "../support/proxy.ts";
import { scratchFolder } from "../support/scratch-home.ts";

// After any fault, the agent works, or one line says how to make it work.

const SETTINGS = ".claude/settings.json";

async function withClaude(script = CLI) {
  const [cli, provider] = [commandLine(scratchFolder(), script), await startProvider()];
  const own = join(cli.home, ".leantail");
  cli.env.LEANTAIL_HOME = own;
  const original = JSON.stringify({ env: { ANTHROPIC_BASE_URL: `${provider.url}/gateway` } });
  put(cli.home, SETTINGS, original);
  const read = (name = SETTINGS) => fs.readFileSync(join(cli.home, name), "utf8");
  const settings = (name) => JSON.parse(read(name));
  const call = (name) =>
    post(`${settings(name).env.ANTHROPIC_BASE_URL}/v1/messages`, history("anthropic", 1)).then(
      (reply) => reply.text().then(() => reply.status),
      () => "no answer",
    );
  const hook = (event) =>
    runHook({ env: { ...cli.env, ...settings().env } }, settings().hooks[event][0].hooks[0].command);
  const start = (program, args, env) =>
    new Promise((resolve) => {
      execFile(program, args, { env: { ...cli.env, ...env } }, (error, stdout, stderr) =>
        resolve({ code: error?.signal ?? error?.code ?? 0, stdout, stderr }),
      );
    });
  return { cli, own, provider, original, read, settings, call, hook, start, service: serviceOf(cli) };
}

const listFiles = ({ home }) => fs.readdirSync(home, { recursive: true }).filter((name) => !/^\.leantail/.test(name));

test("an install for which there is no room says so, and leaves every file as it was", async () => {
  const { cli, start, read, original } = await withClaude();
  const state = JSON.stringify({ history: "x".repeat(100_000) });
  put(cli.home, ".claude.json", state);
  const before = listFiles(cli);
  const command = [process.execPath, CLI, "install", "claude", "--yes"];
  expect(await start("sh", ["-c", 'ulimit -f 64; exec "$@"', "sh", ...command])).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/^leantail: .*\.claude\.json was left alone: EFBIG.*\n$/),
  });
  expect([read(), read(".claude.json"), listFiles(cli)]).toEqual([original, state, before]);
  expect(await cli.json("status")).toMatchObject({ installed: [] });
});

test.each([1, 2, 3])(
  "an install that is killed as it replaces the agent's file %i is taken out whole",
  async (count) => {
    const { cli, start, read, original } = await withClaude();
    const before = listFiles(cli);
    const killer = scratchFolder();
    put(
      killer,
      "kill.mjs",
      `import fs from "node:fs";
    const { renameSync } = fs;
    let left = ${count};
    fs.renameSync = (from, to) => to.includes(".claude") && !--left ? process.kill(process.pid, 9) : renameSync(from, to);`,
    );
    const preload = ["--import", pathToFileURL(join(killer, "kill.mjs")).href];
    expect(await start(process.execPath, [...preload, CLI, "install", "claude", "--yes"])).toMatchObject({
      code: "SIGKILL",
    });
    // This spares the ten seconds after which its locks count as stale.
    for (const name of fs.readdirSync(cli.home, { recursive: true }))
      if (name.endsWith(".lock")) fs.utimesSync(join(cli.home, name), 0, 0);
    expect(await cli.run("uninstall")).toMatchObject({ code: 0 });
    expect([read(), listFiles(cli)]).toEqual([original, before]);
  },
);

test("installs that run at once share one record and one service", async () => {
  const { cli, read, service, provider } = await withClaude();
  const installs = [["claude"], ["codex", "--upstream", provider.url], ["pi"]];
  const results = await Promise.all(installs.map((args) => cli.run("install", ...args, "--yes")));
  expect(results.filter(({ code }) => code)).toEqual([]);
  const { url } = service.announced();
  for (const text of [
    ...results.map(({ stdout }) => stdout.split("The service runs")[1]),
    read(),
    read(".codex/config.toml"),
  ])
    expect(text).toContain(url);
  expect((await cli.json("status")).installed.sort()).toEqual(["claude", "codex", "pi"]);
});

test("what the agent writes while install waits for a yes is kept", async () => {
  const { cli, settings } = await withClaude();
  const child = execFile(process.execPath, [CLI, "install", "claude"], { env: cli.env });
  await new Promise((asked) => child.stdout.on("data", (text) => text.includes("[y/N]") && asked()));
  put(cli.home, ".claude.json", '{"numStartups": 1}');
  child.stdin.end("y\n");
  expect(await new Promise((ended) => child.on("exit", ended))).toBe(0);
  expect(settings(".claude.json")).toMatchObject({ numStartups: 1, mcpServers: { leantail: {} } });
});

test("each profile keeps its own upstream, a copied one too, and is taken out by itself", async () => {
  const { cli, provider, original, read, call } = await withClaude();
  await cli.run("install", "claude", "--yes");
  fs.cpSync(join(cli.home, ".claude"), join(cli.home, "copy"), { recursive: true });
  put(cli.home, "own/settings.json", "{}");
  await cli.run("config", "set", "upstreams.anthropic", `${provider.url}/usual`);
  const inProfile = async (name, ...args) => {
    cli.env.CLAUDE_CONFIG_DIR = join(cli.home, name);
    return cli.run(...args);
  };
  for (const name of ["own", "copy"]) await inProfile(name, "install", "claude", "--yes");
  for (const name of [".claude", "own", "copy"]) await call(`${name}/settings.json`);
  expect(provider.received.map(({ path }) => path.split("/")[1])).toEqual(["gateway", "usual", "gateway"]);
  expect((await cli.run("doctor")).stdout.match(/^ok +claude.* leantail is installed/gm)).toHaveLength(3);
  expect((await cli.json("sessions")).map(({ agent }) => agent)).toContain("claude");

  fs.mkdirSync(join(cli.home, "linked"));
  fs.symlinkSync(join(cli.home, SETTINGS), join(cli.home, "linked/settings.json"));
  expect((await inProfile("linked", "install", "claude", "--yes")).stderr).toContain("is also a file of claude");
  expect((await inProfile("linked", "uninstall", "claude")).stdout).toContain("not installed for claude here");
  expect((await inProfile("copy", "uninstall", "claude")).stdout).toMatch(/stays for claude, claude in .*own/);
  expect([read("copy/settings.json"), fs.readdirSync(join(cli.home, "copy"))]).toEqual([original, ["settings.json"]]);

  const shared = read();
  fs.renameSync(join(cli.home, "linked/settings.json"), join(cli.home, "own/settings.json"));
  await inProfile("own", "uninstall", "claude");
  expect([read(), await call()]).toEqual([shared, 200]);
});

test("a service that cannot announce itself holds back no prompt, and announces itself once it can", async () => {
  const { cli, own, hook, service, settings } = await withClaude();
  fs.mkdirSync(join(own, "service.json"), { recursive: true });
  expect(await cli.run("install", "claude", "--yes")).toMatchObject({ code: 0 });
  expect([await hook("UserPromptSubmit"), await runHook(cli, settings().statusLine.command)]).toEqual([
    "",
    "leantail is on\n",
  ]);
  const { pid } = (await cli.json("status")).service;
  fs.rmdirSync(join(own, "service.json"));
  await expect.poll(() => service.announced()?.pid).toBe(pid);
});

test("the agent outlasts a deleted home, with the service running or not, and its sessions are stored anew", async () => {
  const { cli, own, hook, call, service, read, original } = await withClaude();
  await cli.run("install", "claude", "--yes");
  await call();
  fs.rmSync(own, { recursive: true, maxRetries: 5 });
  await expect.poll(() => fs.existsSync(join(own, "install.json"))).toBe(true);
  expect(await call()).toBe(200);
  await expect.poll(() => call().then(() => cli.json("sessions"))).not.toEqual([]);

  await service.killOutright();
  fs.rmSync(own, { recursive: true });
  expect([await hook("UserPromptSubmit"), await call()]).toEqual(["", 200]);
  await cli.run("uninstall", "--now");
  expect([read(), listFiles(cli).sort()]).toEqual([original, [".claude", SETTINGS]]);
});

test("with no record at all, the prompt, doctor and uninstall each say what to do, and that works", async () => {
  const { cli, own, hook, call, service } = await withClaude();
  await cli.run("install", "claude", "--yes");
  await service.killOutright();
  for (const path of [own, join(cli.home, ".local"), join(cli.home, ".claude.json")])
    fs.rmSync(path, { recursive: true });
  expect(JSON.parse(await hook("UserPromptSubmit"))).toEqual({
    decision: "block",
    reason: expect.stringContaining("leantail doctor"),
  });
  const advice = expect.stringContaining('run "leantail install claude"');
  expect([await cli.run("doctor"), await cli.run("uninstall")]).toMatchObject([
    { code: 1, stdout: advice },
    { stdout: advice },
  ]);
  await cli.run("install", "claude", "--yes");
  expect([await hook("UserPromptSubmit"), await call()]).toEqual(["", 200]);
});

test("hooks name Node by its link, and once that is gone they use the one on the PATH and are rewritten", async () => {
  const { cli, start, read, hook, call, service } = await withClaude();
  const link = join(scratchFolder(), "node");
  fs.symlinkSync(process.execPath, link);
  await start("node", [CLI, "install", "claude", "--yes"], { PATH: dirname(link) });
  const namesLink = () => [read(), read(".claude.json")].map((text) => text.includes(link));
  expect(namesLink()).toEqual([true, true]);
  await service.killOutright();
  fs.rmSync(link);
  expect([await hook("SessionStart"), await call()]).toEqual(["", 200]);
  await expect.poll(namesLink).toEqual([false, false]);
  await expect.poll(async () => (await cli.run("doctor")).stdout).toMatch(/ok +service.*ok +claude +leantail is/s);
});

test("once leantail's files are gone the prompt says so, and one install from elsewhere mends every agent", async () => {
  const { folder, script } = copyOfLeantail();
  const { cli, start, read, hook, call, service } = await withClaude(script);
  for (const agent of ["claude", "pi"]) await cli.run("install", agent, "--yes");
  const { url } = service.announced();
  await service.killOutright();
  fs.rmSync(folder, { recursive: true });
  expect(JSON.parse(await hook("UserPromptSubmit")).reason).toContain("Install it again");
  expect((await start(process.execPath, [CLI, "doctor"])).stdout).toMatch(/is gone\s+fix: leantail install claude/);
  await start(process.execPath, [CLI, "install", "claude", "--yes"]);
  expect([await hook("UserPromptSubmit"), await answers(url), await call()]).toEqual(["", true, 200]);
  expect(read() + read(".claude.json") + read(".pi/agent/extensions/leantail.js")).not.toContain(folder);
});
