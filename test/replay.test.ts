import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { parseLogs } from "../src/agents/logs/read-log.ts";
import { CONVENTIONS } from "../src/agents/traits.ts";
import { expectCompactionAt } from "../src/base/config/compaction-points.ts";
import { scriptedSession } from "../src/cli/demo/scripted-session.ts";
import { inferClient } from "../src/cli/replay/infer-client.ts";
import { play } from "../src/cli/replay/play.ts";
import { enginePlayer } from "../src/cli/replay/players.ts";
import { prepareRecording } from "../src/cli/replay/prepare-recording.ts";
import { replay } from "../src/cli/replay/replay.ts";
import { openEngine } from "../src/engine/open-engine.ts";
import { commandLine } from "./support/cli.ts";
import { DATABASES, jsonl, LOGS } from "./support/logs.ts";

function homeWith(files) {
  const cli = commandLine();
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(cli.home, path)), { recursive: true });
    writeFileSync(join(cli.home, path), text);
  }
  return cli;
}

test("with no arguments it finds every agent's logs, names one that it cannot read, and stores nothing", async () => {
  const { run, home, env } = homeWith({
    ".claude/projects/p/a.jsonl": LOGS["claude-code"],
    ".claude/projects/p/a/subagents/agent-1.jsonl": LOGS["claude-code"],
    ".claude/projects/p/titles.jsonl": jsonl({ type: "summary", leafUuid: "1" }),
    ".claude/projects/p/broken.jsonl": "{oops",
    "elsewhere/sessions/2026/01/01/rollout-1.jsonl": LOGS.codex,
    ".copilot/session-state/s/events.jsonl": LOGS.copilot,
    ".pi/agent/sessions/--p--/a.jsonl": LOGS.pi,
    ".gemini/tmp/p/chats/session-1.jsonl": LOGS["gemini-cli"],
    ".gemini/tmp/p/chats/session-1.json": "an older copy of the same session",
    ".hermes/sessions/first.jsonl": "an older copy of what the database holds",
    "mini/last_mini_run.traj.json": LOGS["mini-swe-agent"],
    "trajectories/me/a/a.traj": LOGS["swe-agent"],
  });
  Object.assign(env, { CODEX_HOME: join(home, "elsewhere"), MSWEA_GLOBAL_CONFIG_DIR: join(home, "mini") });
  DATABASES.opencode(join(home, ".local/share/opencode/opencode.db"));
  DATABASES.hermes(join(home, ".hermes/state.db"));
  const before = readdirSync(home, { recursive: true });

  const { stdout, stderr, code } = await run("replay", "--json");
  expect(
    JSON.parse(stdout)
      .sessions.map(({ format }) => format)
      .sort(),
  ).toEqual([...Object.keys(LOGS), "claude-code"].sort());
  expect([code, stderr]).toEqual([0, expect.stringMatching(/^leantail: cannot read \S+broken.jsonl: .*; skipped\n$/)]);
  expect(readdirSync(home, { recursive: true })).toEqual(before);
  expect((await run("replay", "--last", "3")).stdout).toMatch(/no price.*leave out m, for which no price is known/s);
  expect((await run("replay", "--model", "claude-sonnet-4-6")).stdout).toMatch(
    /total .* \$0\.\d\d → \$0\.\d\d.*Over 10 sessions, the estimated loss/s,
  );
});

test("with no logs at all it says where it looked", async () => {
  const { code, stderr } = await commandLine().run("replay");
  expect([code, stderr]).toEqual([
    1,
    expect.stringMatching(/found no agent's logs in .*\.claude\/projects.*leantail demo/),
  ]);
});

test.each([{}, { compression: { enabled: false } }])(
  "it makes the cuts that the whole engine makes, with the settings %j",
  async (settings) => {
    const engine = await openEngine({ store: ":memory:", config: settings }, CONVENTIONS);
    const given = { recording: scriptedSession(250), config: engine.config };
    const { replay: quick, ledger } = await replay(given);
    const [recording, cuts] = [prepareRecording(given.recording), []];
    const player = enginePlayer(recording, engine, ({ stats }) => cuts.push(stats.cut));
    const whole = await play({ ...given, recording, player }).finally(engine.close);
    expect(whole.cuts).toBeGreaterThan(1);
    expect(ledger.views.map(({ entry }) => entry.cut?.kind ?? "none")).toEqual(cuts);
    expect(quick.leantail.factsInView).toBe(whole.factsInView);
    expect(quick.leantail.bill / whole.bill).toBeCloseTo(1, 2);
    // Sonnet 4.6 costs $3 for a million input tokens.
    expect(quick.leantail.dollars).toBeCloseTo((3 * quick.leantail.bill) / 1e6, 4);
  },
);

test("it cuts before the agent would compact, as the whole engine does", async () => {
  const engine = await openEngine({ store: ":memory:" }, CONVENTIONS);
  const client = { agent: "own", compacts: { windows: [{ usual: 30_000 }], share: 1 } };
  const given = { recording: { ...scriptedSession(60), client }, config: engine.config };
  const { replay: quick, stats, ledger } = await replay({ ...given, lengths: [] });
  const [recording, cuts] = [prepareRecording(given.recording), []];
  const player = enginePlayer(recording, engine, ({ stats }) => cuts.push(stats.cut));
  await play({ ...given, recording, player }).finally(engine.close);
  expect(stats.cuts.map(({ reason }) => reason)).toContain("agent");
  expect(quick.leantail.peakTokens).toBeLessThan(30_000);
  expect(ledger.views.map(({ entry }) => entry.cut?.kind ?? "none")).toEqual(cuts);
});

test.each([
  ["the usual size", "claude-sonnet-4-6", [170_000], undefined, 163_000],
  ["that of the long window, where a prompt needed it", "claude-sonnet-4-6", [300_000], undefined, 880_000],
  ["the size at which it did so by itself", "claude-sonnet-5", [166_000, 30_000], "auto", 166_000],
  ["the usual size, where the user asked it to", "claude-sonnet-5", [166_000, 30_000], "manual", 352_000],
  ["the usual size, where it later went further", "claude-sonnet-5", [90_000, 300_000], "auto", 352_000],
  ["no known size, where a prompt rules out every window", "claude-sonnet-5", [600_000], undefined, undefined],
])("a log's agent is taken to compact at %s", (_, model, prompts, trigger, expected) => {
  const records = prompts.flatMap((input_tokens, id) => [
    { type: "user", parentUuid: null, message: { content: "Go on." } },
    { type: "assistant", message: { id, model, content: [{ type: "text", text: "Yes." }], usage: { input_tokens } } },
    ...(trigger && !id ? [{ type: "system", subtype: "compact_boundary", compactMetadata: { trigger } }] : []),
  ]);
  expect(expectCompactionAt(model, inferClient(parseLogs(records)[0]))).toBe(expected);
});

test("--since goes by a session's last call, however new its file is", async () => {
  const { run, json } = homeWith({ "a.jsonl": LOGS.codex });
  expect((await json("replay", "a.jsonl", "--since", "2025-12-30")).sessions).toHaveLength(1);
  expect((await run("replay", "a.jsonl", "--since", "2026-01-03")).stderr).toContain("model call in that time");
});

test("a fork's copies of its parent's calls count once, in Codex's logs and in Claude Code's", async () => {
  const rewritten = (log, change) =>
    jsonl(
      ...log
        .trim()
        .split("\n")
        .map((line) => change(JSON.parse(line))),
    );
  const later = { timestamp: "2026-01-02T10:00:00Z" };
  const said = (role, content) => ({ ...later, type: "response_item", payload: { type: "message", role, content } });
  const claude = (sessionId) => rewritten(LOGS["claude-code"], (record) => ({ ...record, sessionId }));
  const { json } = homeWith({
    "a.jsonl": LOGS.codex,
    "fork.jsonl":
      jsonl({ type: "session_meta", payload: { id: "2", forked_from_id: "1" } }) +
      rewritten(LOGS.codex, (record) => ({ ...record, ...later })) +
      jsonl(said("user", "And this?"), said("assistant", "That too.")),
    "one.jsonl": claude("1"),
    "two.jsonl": claude("2"),
  });
  const count = async (...files) =>
    (await json("replay", ...files)).sessions.map(({ modelCalls, toolCalls }) => [modelCalls, toolCalls]);
  expect(await count("fork.jsonl", "a.jsonl", "one.jsonl", "two.jsonl")).toEqual([
    [1, 0],
    [2, 2],
    [2, 2],
    [0, 0],
  ]);
  expect(await count("fork.jsonl")).toEqual([[3, 2]]);
});

test("no output goes over an agent's log, even a damaged one, but an earlier output is replaced", async () => {
  const logs = {
    "torn.jsonl": `{"cut sho\n${LOGS.codex}`,
    "session.json": JSON.stringify({ model: "m", messages: [{ role: "user", content: "Hi" }] }),
  };
  const { run, home } = homeWith({ ...logs, "b.jsonl": LOGS.pi });
  DATABASES.hermes(join(home, "state.db"));
  for (const [command, flag] of [
    ["replay", "--html"],
    ["compress", "--out"],
  ]) {
    const refusals = await Promise.all(
      [...Object.keys(logs), "state.db"].map((log) => run(command, flag, log, "b.jsonl")),
    );
    for (const { code, stderr } of refusals)
      expect([code, stderr]).toEqual([1, expect.stringContaining("would overwrite")]);
    const write = async () => (await run(command, flag, command, "session.json")).code;
    expect([await write(), await write()]).toEqual([0, 0]);
  }
  for (const [name, text] of Object.entries(logs)) expect(readFileSync(join(home, name), "utf8")).toBe(text);
});
