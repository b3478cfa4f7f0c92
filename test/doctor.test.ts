import { chmodSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { commandLine } from "./support/cli.ts";
import { put } from "./support/installed.ts";
import { scratchFolder } from "./support/scratch-home.ts";

/** Its PATH holds these scripts, and no real agent. */
function withAgents(scripts = {}) {
  const cli = commandLine();
  cli.env.PATH = scratchFolder();
  for (const [name, script] of Object.entries(scripts))
    writeFileSync(join(cli.env.PATH, name), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  return cli;
}

test("it prints the budgets in force and the agents that it finds, and makes no file", async () => {
  const { run, home } = withAgents({ claude: "echo 9.9.9", pi: "exit 1" });
  const { stdout, code } = await run("doctor", "--model", "gpt-5.2");
  expect(stdout).toMatch(/ok +claude +9\.9\.9.*warning +pi .*fix: npm install -g .*not on the PATH: codex, opencode/s);
  expect(stdout).toMatch(/window +400,000.*threshold +200,000.*lean tail +10,000/s);
  expect([code, readdirSync(home)]).toEqual([0, []]);
});

test("it names each fault with its fix, and goes on to the next", async () => {
  const { json, run, home } = withAgents();
  writeFileSync(join(home, "config.yaml"), "compression: {threshold: 7}");
  writeFileSync(join(home, "leantail.db"), "This is no database. ".repeat(99));
  const { findings } = await json("doctor", "--model", "mystery");
  expect(findings.filter(({ status }) => status !== "ok")).toMatchObject([
    { subject: "settings", status: "fault", detail: expect.stringContaining("compression.threshold must be") },
    { subject: "store", status: "fault", fix: expect.stringContaining("move it aside") },
    { subject: "agents", fix: expect.stringContaining("npm install -g") },
    { subject: "model", fix: "leantail config set models.mystery.context_length TOKENS" },
  ]);
  expect((await run("doctor")).code).toBe(1);
});

test("it warns of a store that other users can read", async () => {
  const { run, home } = withAgents();
  await run("sessions");
  chmodSync(join(home, "leantail.db"), 0o644);
  expect((await run("doctor")).stdout).toMatch(/leantail\.db is open to other users\s+fix: chmod go-rwx/);
});

test("it names a home that is a file, and a threshold under the tail", async () => {
  const { run, home, env } = withAgents();
  await run("config", "set", "compression.threshold_tokens", "10");
  expect((await run("doctor")).stdout).toContain("no larger than its tail");
  env.LEANTAIL_HOME = join(home, "config.yaml");
  expect((await run("doctor")).stdout).toMatch(/fault +store .*is not a folder.*\s+fix: set LEANTAIL_HOME/);
});

test("it says that Gemini CLI with a Google login is not cut", async () => {
  const { run, home } = withAgents({ gemini: "echo 0.72.0" });
  put(home, ".gemini/settings.json", JSON.stringify({ security: { auth: { selectedType: "oauth-personal" } } }));
  expect((await run("doctor")).stdout).toMatch(/warning +gemini .*with a Google login/);
});

test.each([
  ["key_env: '', api_key_env: UNSET", true],
  ["key_env: UNSET, api_key: given", false],
])("with %s, it finds the summary model's key missing: %s", async (settings, missing) => {
  const { run, home } = withAgents();
  put(home, "config.yaml", `auxiliary: {compression: {model: m, base_url: "http://127.0.0.1:1", ${settings}}}`);
  expect((await run("doctor")).stdout.includes("the summary model has no key")).toBe(missing);
});
