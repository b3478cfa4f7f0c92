import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { CLI } from "../support/cli.ts";
import { put, serviceOf } from "../support/installed.ts";
import { textOf } from "../support/payloads.ts";
import { CASES } from "./cases.ts";
import { setUp } from "./set-up.ts";

/** The user's own settings, which name the provider, and the files that `install` adds. */
const INSTALLS = {
  "Claude Code": {
    settings: (url) => [
      ".claude/settings.json",
      `{\r\n\t"env": { "ANTHROPIC_BASE_URL": "${url}" },\r\n\t"statusLine": { "type": "command", "command": "echo mine" }\r\n}`,
    ],
    added: [".claude/commands"],
    compress: ["/compress notes"],
    // A subscription's token, to which the proxy adds no tools.
    env: { ...CASES["Claude Code"].env, ANTHROPIC_API_KEY: undefined, CLAUDE_CODE_OAUTH_TOKEN: "sk-ant-oat01-dummy" },
  },
  Codex: {
    settings: (url) => [".codex/config.toml", `# Mine.\nopenai_base_url = '${url}/v1' # the gateway\n`],
    added: [".codex/hooks.json"],
  },
  "opencode with a provider of the user's": { added: [".config/opencode/plugins"] },
  "pi with a provider of the user's": { added: [".pi/agent/extensions"] },
};

test.each(Object.keys(INSTALLS))("%s is installed, outlives the service, and is uninstalled", async (name) => {
  const agent = { ...CASES[name], ...INSTALLS[name] };
  const { provider, cli, cwd, start, expectRecalled, lastCall } = await setUp(agent);
  const service = serviceOf(cli);
  const [file, settings] = agent.settings(provider.url);
  put(cli.home, file, settings);
  const bare = (...args) => start(agent.name, [...agent.start, ...args]);
  expect(await cli.run("install", agent.name, "--yes")).toMatchObject({ code: 0 });
  expect(agent.added.map((one) => existsSync(join(cli.home, one)))).not.toContain(false);

  await service.killOutright();
  expectRecalled(await bare("Read the files."));
  expect(await cli.json("sessions")).toMatchObject([{ agent: agent.name, folder: cwd }]);
  expect((await bare(...agent.resume, ...agent.compress)).stdout).toMatch(/leantail (compressed|left) the context/);

  await service.killOutright();
  const before = lastCall();
  await bare(...agent.resume, "Anything else?");
  expect(lastCall()).not.toBe(before);
  expect(textOf(lastCall())).toContain("<history_summary");
  expect(textOf(lastCall())).not.toContain("leantail freed");
  expect(provider.refusals).toEqual([]);

  expect(await cli.run("uninstall", "--now")).toMatchObject({ code: 0 });
  expect(readFileSync(join(cli.home, file), "utf8")).toBe(settings);
  expect(agent.added.filter((one) => existsSync(join(cli.home, one)))).toEqual([]);
  provider.script = () => ({ text: "Direct." });
  expect((await bare("Hello.")).stdout).toContain("Direct.");
  expect(textOf(lastCall())).not.toContain("session_recall");
});

test("run still works for a Claude Code that is installed", async () => {
  const agent = CASES["Claude Code"];
  const { provider, cli, start, expectRecalled } = await setUp(agent);
  serviceOf(cli);
  await cli.run("install", "claude", "--yes", "--upstream", provider.url);
  expectRecalled(await start(process.execPath, [CLI, "run", "claude", ...agent.start, "Read the files."]));
});
