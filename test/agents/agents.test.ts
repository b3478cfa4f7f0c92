import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { CLI } from "../support/cli.ts";
import { output, summaryOf } from "../support/payloads.ts";
import { serve } from "../support/proxy.ts";
import { CASES } from "./cases.ts";
import { onboardClaude, setUp } from "./set-up.ts";

/** A model that reads one large file after another. */
function readingFiles({ agent, cwd, count, tokens }) {
  let files = 0;
  return () => {
    if (files === count) return { text: "ALL DONE" };
    writeFileSync(join(cwd, `big${files}.txt`), output(`big ${files}`, tokens));
    return { calls: [agent.shell(`cat big${files++}.txt`)] };
  };
}

test.each(Object.entries(CASES))("%s evicts, recalls, compacts, searches, resumes and compresses", async (_, agent) => {
  const { provider, asked, cli, start, expectRecalled, lastCall } = await setUp(agent);
  const [settingsFile, settings] = agent.settings?.(provider.url) ?? [];
  if (settingsFile) {
    mkdirSync(dirname(join(cli.home, settingsFile)), { recursive: true });
    writeFileSync(join(cli.home, settingsFile), settings);
  }
  const command = [CLI, "run", ...(settingsFile ? [] : ["--upstream", provider.url]), agent.name, ...agent.start];
  const run = (...args) => start(process.execPath, [...command, ...args]);

  const first = await run("Read the files.");
  expectRecalled(first);
  expect(first.stderr).toMatch(/leantail: \d+ calls sent .* in place of .*\n$/);

  const [summary, calls] = [summaryOf(lastCall()), provider.received.length];
  await run(...agent.resume, "Anything else?");
  expect(provider.received.length).toBeGreaterThan(calls);
  expect(summaryOf(lastCall())).toBe(summary);

  const before = lastCall();
  expect((await run(...agent.resume, ...agent.compress)).stdout).toMatch(
    /leantail (compressed|left) the context.*\d → [\d,]+ tokens/,
  );
  expect(lastCall()).toBe(before);
  await run(...agent.resume, "Go on.");
  expect(provider.refusals).toEqual([]);
  expect(await cli.json("sessions")).toMatchObject([
    { id: expect.not.stringMatching(/^s_/), title: expect.stringContaining("Read the files.") },
  ]);
  // It has left a log of its own, in its usual place.
  const { sessions } = await cli.json("replay");
  expect(sessions).toMatchObject([
    { format: expect.stringContaining(agent.name), title: expect.stringContaining("Read the files.") },
  ]);
  expect(sessions[0].toolCalls).toBe(asked.length);
  if (settingsFile) expect(readFileSync(join(cli.home, settingsFile), "utf8")).toContain(settings);
});

test.each([
  ["Claude Code", (url) => ({ args: [], env: { ANTHROPIC_BASE_URL: url } })],
  ["Codex", (url) => ({ args: ["-c", `openai_base_url="${url}/v1"`], env: {} })],
])("%s recalls with nothing but a base URL, and gets its hidden rounds back when it resumes", async (name, wire) => {
  const agent = CASES[name];
  const { provider, cli, start, expectRecalled, lastCall } = await setUp(agent);
  const { args, env } = wire((await serve(cli, "--upstream", provider.url)).url);
  const run = (...more) => start(agent.name, [...agent.start, ...args, ...more], env);
  const first = await run("Read the files.");
  expectRecalled(first);
  expect(first.stdout + first.stderr).not.toContain("session_recall");
  await run(...agent.resume, "Anything else?");
  expect(provider.refusals).toEqual([]);
  expect(JSON.stringify(lastCall().request)).toMatch(/"query\\?":\\?"needle1z/);
});

test.each([
  ["Claude Code", ["--model", "claude-sonnet-4-6"], { ENABLE_PROMPT_CACHING_1H: "1" }, 163_000],
  ["Codex", [], {}, 244_800],
])(
  "with default settings, %s reads sixty files of 28 KB and never compacts by itself",
  async (name, args, env, point) => {
    const agent = CASES[name];
    const { provider, cli, cwd, start } = await setUp(agent);
    rmSync(join(cli.home, "config.yaml"));
    provider.script = readingFiles({ agent, cwd, count: 60, tokens: 9300 });
    const command = [CLI, "run", "--upstream", provider.url, agent.name, ...args, ...agent.start, "Read the files."];
    const { stdout, stderr } = await start(process.execPath, command, env);
    expect([stdout, provider.refusals]).toEqual([expect.stringContaining("ALL DONE"), []]);
    const isCompaction = ({ headers }) =>
      headers["x-claude-code-compaction"] || headers["x-codex-turn-metadata"]?.includes('"request_kind":"compaction"');
    expect(provider.received.filter(isCompaction)).toEqual([]);
    const peak = Math.max(...provider.billed.map(({ tokens }) => tokens));
    console.log(name, { peak }, stderr.trim().split("\n").at(-1));
    expect(peak).toBeLessThan(point);
    // All that the agent read would have been well past its limit.
    expect(stderr).toMatch(
      /against the agent alone they cost about (?:[\d.]+% less|0\.\d% more) \([2-9] compactions of/,
    );
  },
);

test("what run --watch estimates for Claude Code is within 5% of a real run", async () => {
  const agent = CASES["Claude Code"];
  const play = async (...flags) => {
    const { provider, cli, cwd, start } = await setUp(agent);
    rmSync(join(cli.home, "config.yaml"));
    provider.script = readingFiles({ agent, cwd, count: 70, tokens: 3500 });
    await start(process.execPath, [
      CLI,
      "run",
      ...flags,
      "--upstream",
      provider.url,
      "claude",
      ...agent.start,
      "Read.",
    ]);
    return {
      ...(await cli.json("stats")),
      hadTools: provider.received.some(({ bytes }) => bytes.includes("session_recall")),
    };
  };
  const [watch, real] = [await play("--watch"), await play()];
  expect([watch.hadTools, watch.cuts.length, real.cuts.length > 0]).toEqual([false, 0, true]);
  const ratio = watch.watched.estimate.inputUnits / real.billed.inputUnits;
  console.log({ ratio });
  expect(Math.abs(ratio - 1)).toBeLessThan(0.05);
});

test("Claude Code's background job runs after run has exited, and can do without the proxy once it has stopped", async () => {
  const { provider, cli, cwd, start } = await setUp(CASES["Claude Code"]);
  provider.script = () => ({ text: "ALL DONE" });
  onboardClaude({ cli, cwd });
  onTestFinished(() => start("claude", ["daemon", "stop", "--any"]).catch(() => {}));
  const { stdout, stderr } = await start(process.execPath, [
    CLI,
    "run",
    "--upstream",
    provider.url,
    "claude",
    "--bg",
    "Say hello.",
  ]);
  expect(stderr).toContain("stays up");
  await expect
    .poll(() => cli.json("sessions"), { timeout: 60_000, interval: 500 })
    .toMatchObject([{ title: "Say hello." }]);

  const folder = readdirSync(cli.home).find((name) => name.startsWith("run-"));
  const readSettings = () => readFileSync(join(cli.home, folder, "settings.json"), "utf8");
  const [proxy] = /http:\/\/[\d.:]+/.exec(readSettings());
  await start("claude", ["stop", /[0-9a-f]{8}/.exec(stdout)[0]]);
  await expect.poll(readSettings, { timeout: 90_000, interval: 500 }).toBe("{}");
  await expect.poll(() => fetch(`${proxy}/healthz`).catch(() => "gone"), { timeout: 30_000 }).toBe("gone");
  expect(existsSync(join(cli.home, folder, "mcp.json"))).toBe(true);
});
