import { expect, test } from "vitest";
import { CLI } from "../support/cli.ts";
import { put, serviceOf } from "../support/installed.ts";
import { textOf } from "../support/payloads.ts";
import { CASES } from "./cases.ts";
import { openTerminal } from "./open-terminal.ts";
import { onboardClaude, setUp } from "./set-up.ts";

const NOTICE = /leantail freed [\d.]+K tokens by (eviction|a summary) \([\d.]+K → [\d.]+K\): \w+/;

test.each(["install", "run"])("after %s, Claude Code shows the status line and each cut on its screen", async (way) => {
  const rig = await setUp(CASES["Claude Code"]);
  const { cli, provider, lastCall } = rig;
  const statusLine = { type: "command", command: "echo my own line" };
  put(cli.home, ".claude/settings.json", JSON.stringify({ env: { ANTHROPIC_BASE_URL: provider.url }, statusLine }));
  onboardClaude(rig);
  serviceOf(cli);
  if (way === "install") await cli.run("install", "claude", "--yes");
  const claude = ["claude", "--permission-mode", "default", "--allowedTools=Bash"];
  const terminal = openTerminal(rig, way === "run" ? [process.execPath, CLI, "run", ...claude] : claude);

  await terminal.shows(/my own line\s+leantail is on/);
  await terminal.type("Read the files.");
  await terminal.shows(NOTICE);
  await terminal.shows(/leantail · [\d.]+K of [\d.]+K tokens · \d+ cuts · costs about \d+% (less|more)/);
  await terminal.type("/compress");
  await terminal.shows(/leantail (compressed|left) the context/);
  await terminal.type("Anything else?");
  await expect.poll(() => textOf(lastCall()), { timeout: 30_000 }).toContain("Anything else?");
  expect(textOf(lastCall())).not.toMatch(/leantail freed|leantail ·|my own line/);
  expect(provider.refusals).toEqual([]);
});

test("after install, Codex shows each cut on its screen, once its hook is trusted", async () => {
  const rig = await setUp(CASES.Codex);
  const { cli, cwd, provider, lastCall } = rig;
  const settings = [
    `openai_base_url = "${provider.url}/v1"`,
    'check_for_update_on_startup = false\nsandbox_mode = "danger-full-access"\napproval_policy = "never"',
    "[analytics]\nenabled = false\n[features]\nplugins = false\napps = false",
    `[projects."${cwd}"]\ntrust_level = "trusted"\n`,
  ];
  put(cli.home, ".codex/config.toml", settings.join("\n"));
  put(cli.home, ".codex/auth.json", '{"OPENAI_API_KEY": "dummy"}');
  serviceOf(cli);
  await cli.run("install", "codex", "--yes");
  const terminal = openTerminal(rig, ["codex", "--no-daemon"]);

  await terminal.shows("2. Trust all and continue");
  await terminal.choose(2);
  await terminal.shows(/^(?!.*Hooks need review).*›/s);
  await terminal.type("Read the files.");
  await terminal.shows(NOTICE);
  await terminal.type("Anything else?");
  await expect.poll(() => textOf(lastCall()), { timeout: 30_000 }).toContain("Anything else?");
  expect(textOf(lastCall())).not.toContain("leantail freed");
  expect(provider.refusals).toEqual([]);
});
