import { mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { scriptedSession } from "../src/demo/scripted-session.ts";
import { openEngine } from "../src/engine/open-engine.ts";
import { replay } from "../src/replay/replay.ts";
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
    /total .* \$0\.\d\d → \$0\.\d\d.*Over 9 sessions, by estimate/s,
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
    const engine = await openEngine({ store: ":memory:", config: settings });
    const given = { recording: scriptedSession(250), config: engine.config };
    const [quick, whole] = [await replay(given), await replay({ ...given, through: { engine } })];
    await engine.close();
    expect(whole.leantail.cuts).toBeGreaterThan(1);
    const counts = ({ evictions, compactions, leantail }) => [
      evictions,
      compactions,
      leantail.cuts,
      leantail.factsInView,
    ];
    expect(counts(quick)).toEqual(counts(whole));
    expect(quick.leantail.bill / whole.leantail.bill).toBeCloseTo(1, 2);
    // Sonnet 4.6 costs $3 for a million input tokens.
    expect(quick.leantail.dollars).toBeCloseTo((3 * quick.leantail.bill) / 1e6, 4);
  },
);

test("--since goes by a session's last call, however new its file is", async () => {
  const { run, json } = homeWith({ "a.jsonl": LOGS.codex });
  expect((await json("replay", "a.jsonl", "--since", "2025-12-30")).sessions).toHaveLength(1);
  expect((await run("replay", "a.jsonl", "--since", "2026-01-03")).stderr).toContain("model call in that time");
});
