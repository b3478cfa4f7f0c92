import { fork } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { createServer } from "node:net";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { issuePass } from "../../src/agents/service/service-urls.ts";
import { CLI, commandLine } from "../support/cli.ts";
import { put, runHook, serviceOf } from "../support/installed.ts";
import { startProvider } from "../support/provider.ts";
import { history, post } from "../support/proxy.ts";

// The fixture is what release 0e8dced wrote for each of its agents, with Claude Code on Bedrock by a variable in the shell.

const FIXTURE = readFileSync(join(import.meta.dirname, "../fixtures/installation/0e8dced.json"), "utf8");
const SETTINGS = ".claude/settings.json";

async function asReleased() {
  const [cli, provider] = [commandLine(), await startProvider()];
  const socket = createServer().listen(0, "127.0.0.1");
  await once(socket, "listening");
  const here = {
    "/HOME": cli.home,
    "/NODE": process.execPath,
    "/PROGRAMS": dirname(CLI),
    23917: socket.address().port,
  };
  const { before, installed, record } = JSON.parse(
    FIXTURE.replace(/\/HOME|\/NODE|\/PROGRAMS|23917/g, (one) => here[one]),
  );
  for (const [name, text] of Object.entries(installed)) put(cli.home, name, text);
  put(cli.home, "install.json", JSON.stringify(record));
  put(cli.home, "config.yaml", `upstreams: {anthropic: "${provider.url}"}`);
  serviceOf(cli);
  const read = (name) => (existsSync(join(cli.home, name)) ? readFileSync(join(cli.home, name), "utf8") : undefined);
  const isRenewed = () => Object.values(JSON.parse(read("install.json")).agents).every(({ writtenFor }) => writtenFor);
  return { cli, socket, before, installed, read, isRenewed, pass: issuePass(record.secret) };
}

const urlsIn = (texts) => texts.join().match(/http:[^"]+\/installed\/[^"]+/g);
const call = async (settings) =>
  (await post(`${JSON.parse(settings).env.ANTHROPIC_BASE_URL}/v1/messages`, history("anthropic", 1))).status;

test("the released service hands over, and every agent is brought up to date with no step by the user", async () => {
  const { cli, socket, before, installed, read, isRenewed, pass } = await asReleased();
  const next = fork(join(dirname(CLI), "service.js"), { env: cli.env, execArgv: [], stdio: "ignore" });
  await once(next, "message");
  next.send({ lastCallAt: Date.now(), awsSessions: [] }, socket);
  await once(next, "message");
  next.disconnect();
  socket.close();
  await expect.poll(isRenewed).toBe(true);

  const names = Object.keys(installed);
  const withPass = urlsIn(Object.values(installed)).map((url) => url.replace(/installed\/\w+/, `$&-${pass}`));
  expect(urlsIn(names.map(read))).toEqual(withPass);
  // Codex would ask again whether to trust a hook that has changed.
  expect(read(".codex/hooks.json")).toBe(installed[".codex/hooks.json"]);
  expect([await call(installed[SETTINGS]), await call(read(SETTINGS))]).toEqual([200, 200]);
  const { findings } = await cli.json("doctor");
  expect(findings.filter(({ detail }) => detail === "leantail is installed")).toHaveLength(6);
  expect(findings.filter(({ fix }) => fix?.includes("leantail install"))).toEqual([]);
  for (const agent of ["codex", "opencode", "pi", "openclaw"])
    expect((await cli.run("install", agent)).stdout).toContain("no file changes");

  await cli.run("uninstall", "--now");
  expect(names.map(read)).toEqual(names.map((name) => before[name]));
});

test("after a reboot the released hook does the same, and what the user has changed or taken out stays so", async () => {
  const { cli, socket, installed, read, isRenewed, pass } = await asReleased();
  await once(socket.close(), "close");
  const { statusLine: _, ...settings } = JSON.parse(installed[SETTINGS]);
  settings.hooks.Stop = [{ hooks: [{ type: "command", command: "echo mine" }] }];
  const edited = { [SETTINGS]: JSON.stringify(settings), ".pi/agent/extensions/leantail.js": "// Off for now." };
  for (const [name, text] of Object.entries(edited)) put(cli.home, name, text);
  expect(await runHook(cli, settings.hooks.SessionStart[0].hooks[0].command)).toBe("");
  await expect.poll(isRenewed).toBe(true);

  const { env, hooks, statusLine } = JSON.parse(read(SETTINGS));
  expect([env.ANTHROPIC_BASE_URL, hooks.Stop, statusLine]).toEqual([
    expect.stringContaining(pass),
    settings.hooks.Stop,
    undefined,
  ]);
  expect([read(".pi/agent/extensions/leantail.js"), await call(read(SETTINGS))]).toEqual(["// Off for now.", 200]);
});
