import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { AGENTS } from "../src/agents/index.ts";
import { commandLine } from "./support/cli.ts";
import { put, serviceOf } from "./support/installed.ts";
import { startProvider } from "./support/provider.ts";

const POLICY = { ".claude/remote-settings.json": { permissions: { deny: ["Bash"] } } };
const onPlan = (subscriptionType) => ({ ".claude/.credentials.json": { claudeAiOauth: { subscriptionType } } });

function withFiles(files) {
  const cli = commandLine();
  for (const [name, value] of Object.entries(files)) put(cli.home, name, `\ufeff${JSON.stringify(value)}\r\n`);
  return cli;
}

test.each([
  [POLICY, {}, true],
  [POLICY, { ANTHROPIC_BASE_URL: "https://api.anthropic.com" }, true],
  [{ ".claude/policy-limits.json": { restrictions: { allow_web_fetch: { allowed: false } } } }, {}, true],
  [onPlan("team"), {}, true],
  [{ ".claude.json": { oauthAccount: { organizationType: "claude_enterprise" } } }, {}, true],
  [{ "etc/claude-code/managed-settings.json": { forceLoginOrgUUID: "a" } }, {}, true],
  [{ ".claude/remote-settings.json": {}, ".claude/policy-limits.json": { restrictions: {} } }, {}, false],
  [{ ...onPlan("max"), ".claude.json": { oauthAccount: { organizationType: "claude_max" } } }, {}, false],
  [POLICY, { ANTHROPIC_BASE_URL: "https://gateway.example" }, false],
  [POLICY, { CLAUDE_CODE_USE_VERTEX: "1" }, false],
])("with %j and %j, leantail would cost a policy: %s", (files, variables, isLost) => {
  const { home, env } = withFiles(files);
  const { findLostPolicy } = AGENTS.claude.plan({ args: [], env: { ...env, ...variables }, cwd: home, home });
  expect(Boolean(findLostPolicy())).toBe(isLost);
});

const STOPPED = { code: 1, stdout: "", stderr: expect.stringMatching(/remote-settings\.json.*--without-org-policy/) };

test("a run stops before the agent starts, even one that only watches, until it is told to go on", async () => {
  const [cli, { url }] = [withFiles(POLICY), await startProvider()];
  put(cli.home, "bin/claude", "#!/bin/sh\necho started", { mode: 0o755 });
  cli.env.PATH = join(cli.home, "bin");
  expect(await cli.run("run", "--upstream", url, "--watch", "claude")).toEqual(STOPPED);
  expect((await cli.run("run", "--upstream", url, "--without-org-policy", "claude")).stdout).toBe("started\n");
});

test("an install stops though it has a yes, and once it is told to go on, doctor still warns", async () => {
  const [cli, { url }] = [withFiles(POLICY), await startProvider()];
  put(cli.home, "config.yaml", `upstreams: {anthropic: "${url}"}`);
  serviceOf(cli);
  expect(await cli.run("install", "claude", "--yes")).toEqual(STOPPED);
  expect(existsSync(join(cli.home, ".claude/settings.json"))).toBe(false);
  expect((await cli.run("install", "claude", "--yes", "--without-org-policy")).code).toBe(0);
  expect((await cli.run("doctor")).stdout).toContain("an organisation seems to manage this account");
});
