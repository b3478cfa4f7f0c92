import { expect, test } from "vitest";
import { CONVENTIONS } from "../../src/agents/traits.ts";
import { parseConfig } from "../../src/base/config/parse-config.ts";
import { keepLetters } from "../../src/base/text.ts";
import { toolPolicy } from "../../src/core/policy/tool-policy.ts";
import { buildSummary } from "../../src/core/summary/build-summary.ts";
import { buildTranscript } from "../../src/core/transcript/build-transcript.ts";
import { workingSet } from "../../src/core/working-set/working-set.ts";
import { storedView } from "../../src/engine/archive/stored-request.ts";
import { readRequest } from "../../src/formats/index.ts";
import { openStore } from "../../src/store/open-store.ts";
import { Agent } from "../support/agent.ts";
import { output, prose, rowsOf, summaryBlocksOf, summaryOf, userFramesOf } from "../support/payloads.ts";
import { scratchFile } from "../support/scratch-home.ts";

const CONFIG = {
  compression: { threshold_tokens: 90_000 },
  eviction: { enabled: false },
  recall: { remind_tokens: 0 },
};

/** Adds finished tasks, each with a long conclusion, until the view is compacted again. */
async function workUntilCompacted(agent) {
  for (;;) {
    const view = await agent.send();
    if (view.stats.cut === "compact") return view;
    agent.pad(1, { tokens: 6000 });
    agent.reply({ text: prose(`task ${agent.serial}`, 12) }).say(`Now take up task ${agent.serial}.`);
  }
}

async function compactTwice(options = {}, between = (_agent) => {}) {
  const agent = await Agent.start({ config: CONFIG, ...options });
  await options.first?.(agent);
  const first = await workUntilCompacted(agent);
  await between(agent.pad(1));
  return { agent, first, second: await workUntilCompacted(agent) };
}

const frontOf = (view) => summaryBlocksOf(view).slice(0, -1);

test.each([
  ["anthropic", "claude-sonnet-4-6"],
  ["openai-responses", "gpt-5.5"],
])("in %s, a summary opens with the last one's front, and tells each message once", async (format, model) => {
  const { first, second } = await compactTwice({ format, model });
  const [before, after] = [summaryOf(first), summaryOf(second)];
  const lastRow = before.lastIndexOf("\n### ");
  expect(lastRow).toBeGreaterThan(3000);
  expect(after.slice(0, lastRow)).toBe(before.slice(0, lastRow));
  const rows = rowsOf(after);
  expect(rows.length).toBeGreaterThan(rowsOf(before).length);
  expect(rows.slice(1).map(({ from }) => from)).toEqual(rows.slice(0, -1).map(({ to }) => to + 1));
  expect(new Set(userFramesOf(after)).size).toBe(userFramesOf(after).length);
});

test("a front outlasts a restart, and its quotes still lead to their originals", async () => {
  const options = { store: scratchFile(), sessionId: "s" };
  const { agent, first, second } = await compactTwice(options, (one) => one.restart());
  expect(frontOf(second)).toEqual([...frontOf(first), expect.any(String)]);

  const store = await openStore(agent.store);
  const { views } = await store.ledger("s");
  const { transcript, layout } = await storedView({ store, conventions: CONVENTIONS }, views.at(-1));
  await store.close();
  const { summary, quotes, front } = layout.compaction;
  for (const [at, length, start, end, message, slot] of quotes) {
    const { text } = transcript.messages[message].originals[slot].part;
    expect(keepLetters(text.slice(start, end))).toBe(keepLetters(summary.slice(at, at + length)));
  }
  expect(new Set(quotes.map(([at]) => front.filter((end) => end <= at).length))).toEqual(new Set([0, 1, 2]));
});

test("the conversation stays bounded, as its front is thinned in steps", async () => {
  const agent = await Agent.start({ config: CONFIG });
  const fronts = [];
  for (let cut = 0; cut < 12; cut++) {
    fronts.push(frontOf(await workUntilCompacted(agent)).join(""));
    agent.pad(1);
  }
  const thinned = fronts.filter((front, cut) => cut && !front.startsWith(fronts[cut - 1]));
  expect(thinned.length).toBeGreaterThan(0);
  expect(thinned.length).toBeLessThan(5);
  expect(Math.max(...fronts.map(({ length }) => length))).toBeLessThan(32_000 * 3);
});

test("a request in the front is called the latest only until there is a later one", async () => {
  const agent = await Agent.start({ config: CONFIG, opening: "Port every module." });
  for (let turn = 0; turn < 40; turn++) agent.pad(1, { text: prose(`module ${turn}`, 12), tokens: 2500 });
  const first = await workUntilCompacted(agent);
  expect(summaryBlocksOf(first).at(-1)).toMatch(/latest request.* is message 1 above/);
  const second = await workUntilCompacted(agent.pad(1));
  expect(frontOf(second)[0]).toBe(frontOf(first)[0]);
  expect(summaryOf(second)).not.toContain("is message 1 above");
});

test("a front is told again once the plan in it is replaced", async () => {
  const plan = (title) => ({ tool: "ExitPlanMode", input: { plan: output(title, 400) }, result: "Approved." });
  const { second } = await compactTwice({ first: (agent) => agent.reply({ calls: [plan("old")] }) }, (agent) =>
    agent.reply({ calls: [plan("new")] }),
  );
  expect(summaryOf(second)).toMatch(/planned \(replaced since\): old/);
});

test("a front is told again once a command that it shows as started has ended", async () => {
  const chunk = (state, text) => `Chunk ID: 5c3e1a\nWall time: 1.0000 seconds\nProcess ${state}\nOutput:\n${text}`;
  const result = chunk("running with session ID 48211", "");
  const start = { tool: "exec_command", input: { cmd: "./migrate.sh" }, result };
  const poll = {
    tool: "write_stdin",
    input: { session_id: 48211 },
    result: chunk("exited with code 3", "error: locked"),
  };
  const { first, second } = await compactTwice({ first: (agent) => agent.reply({ calls: [start] }) }, (agent) =>
    agent.reply({ calls: [poll] }),
  );
  expect(frontOf(first)[0]).toMatch(/migrate\.sh.*started|started.*migrate\.sh/);
  expect(frontOf(second)[0]).toMatch(/migrate\.sh.*locked/);
});

test("a front is told again once the client changes the later result by which a command in it ended", async () => {
  const chunk = (state, text) => `Chunk ID: 5c3e1a\nWall time: 1.0000 seconds\nProcess ${state}\nOutput:\n${text}`;
  const agent = await Agent.start({ config: CONFIG });
  const result = chunk("running with session ID 48211", "");
  agent.reply({ calls: [{ tool: "exec_command", input: { cmd: "./migrate.sh" }, result }] });
  for (let task = 0; task < 8; task++) agent.reply({ text: prose(`step ${task}`, 12) }).say(`Now step ${task}.`);
  const ended = chunk("exited with code 3", "error: locked");
  agent.reply({ calls: [{ tool: "write_stdin", input: { session_id: 48211 }, result: ended }] });
  const summarise = (items, earlierFront) => {
    const transcript = buildTranscript(readRequest("anthropic", { model: "m", messages: items }, CONVENTIONS));
    const { config } = parseConfig({});
    return buildSummary({
      transcript,
      tailStart: transcript.messages.length,
      survivors: [],
      times: [],
      working: workingSet(transcript, () => 0),
      policyFor: (call) => toolPolicy(call, config),
      framedText: () => new Map(),
      ...{ budget: 20_000, conversationBudget: 15_000, errorBudget: 0, workingBudget: 0, anchorBudget: 0 },
      earlierFront,
    });
  };
  const { front } = summarise(agent.items, []);
  expect(front[0].text).toContain("locked");
  expect(summarise(agent.items, front).repeated).toBe(1);
  const edited = JSON.parse(JSON.stringify(agent.items).replace("locked", "withheld"));
  expect(summarise(edited, front).summary).not.toContain("locked");
});

test("an edited message, or a summary that is asked for, starts again from the originals", async () => {
  const { agent, second } = await compactTwice({}, (one) => {
    one.items.splice(0, 1, ...one.wire.user("Fix the tests."));
  });
  expect(userFramesOf(summaryOf(second))[0]).toBe("Fix the tests.");
  expect(frontOf(second)).toHaveLength(1);
  expect(frontOf(await agent.pad(1).compress("task 3"))).toEqual([]);
});

test("cuts come sooner where the front stays cached", async () => {
  const cutsWith = async (marks) => {
    const agent = await Agent.start({
      config: { cache: { marks }, eviction: { enabled: false }, recall: CONFIG.recall },
    });
    for (let task = 0; task < 40; task++)
      agent
        .pad(1)
        .reply({ text: prose(`task ${task}`, 20) })
        .say(`Now take up task ${task}.`);
    return (await agent.work(70, { tokens: 1500 })).cuts.length;
  };
  expect(await cutsWith(true)).toBeGreaterThan(await cutsWith(false));
});
