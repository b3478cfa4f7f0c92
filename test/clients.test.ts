import { hash } from "node:crypto";
import { statSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { openStore } from "../src/store/open-store.ts";
import { Agent } from "./support/agent.ts";
import { bash, handlesIn, output, rowsOf, summaryOf, textOf } from "./support/payloads.ts";
import { scratchFile } from "./support/scratch-home.ts";
import { FORMATS, WIRES } from "./support/wires.ts";

// Clients that rewrite their own history on every call.

const timeAt = (call) => new Date(Date.UTC(2026, 0, 1, 12, call)).toISOString();
const blanked = (turn) => ({ ...turn, calls: turn.calls.map((call) => ({ ...call, result: "[cleared]" })) });
const CLIENTS = {
  plain: (opening, turns) => [opening, turns],
  blanks: (opening, turns) => [opening, turns.map((turn, index) => (index < turns.length - 5 ? blanked(turn) : turn))],
  clock: (opening, turns) => [`${opening} It is ${timeAt(turns.length)}.`, turns],
  window: (opening, turns) => [opening, turns.slice(-25)],
};

async function start(client, { cached = 0, words = 0, opening = "Fix the build.", ...options } = {}) {
  const agent = await Agent.start(options);
  const turns = [];
  const rebuild = () => {
    const [first, kept] = CLIENTS[client](opening, turns);
    const { user, reply, results } = agent.wire;
    agent.items = [...user(first), ...kept.flatMap((turn) => [...reply(turn), ...results(turn.calls)])];
  };
  async function play(count) {
    for (let left = count; left > 0; left--) {
      const step = turns.length;
      if (agent.views.length) {
        const call = { id: `toolu_${step}_x`, ...bash(`run ${step}`, output(`step ${step}`, 1500, `needle${step}z`)) };
        turns.push({ text: `On to step ${step}. ${output(`note ${step}`, words)}`, calls: [call] });
      }
      rebuild();
      const view = await agent.send();
      const { tokensAfter } = view.stats;
      const read = Math.round(tokensAfter * cached);
      const usage = {
        anthropic: { input_tokens: tokensAfter - read, cache_read_input_tokens: read },
        "openai-chat": { prompt_tokens: tokensAfter, prompt_tokens_details: { cached_tokens: read } },
        "openai-responses": { input_tokens: tokensAfter, input_tokens_details: { cached_tokens: read } },
      }[agent.format];
      await agent.lean.observe(view, { usage });
    }
    return agent.views.at(-1);
  }
  return { agent, turns, rebuild, play };
}

describe.each(FORMATS)("in %s", (format) => {
  test.each(["blanks", "clock", "window"])(
    "a client that %s keeps one session, and all of it is found",
    async (client) => {
      const { agent, play } = await start(client, { format });
      const { sessionId } = await play(45);
      expect((await agent.lean.stats()).sessions).toBe(1);
      for (const step of [0, 20, 43]) {
        const [hit] = await agent.lean.search({ query: `needle${step}z`, sessionId });
        expect(hit.snippet).toContain(`needle${step}z`);
      }
      for (const handle of handlesIn(agent.views.map(textOf).join())) await agent.lean.recall({ handle, limit: 1 });
      expect(agent.warnings.filter((warning) => !warning.includes("steps aside"))).toEqual([]);
    },
  );

  test.each(["blanks", "clock", "window"])("a summary outlasts the rewrites of a client that %s", async (client) => {
    const { agent, play } = await start(client, {
      format,
      cached: 0.98,
      words: client === "blanks" ? 1200 : 300,
      store: scratchFile(),
    });
    await play(30);
    const summary = summaryOf(await agent.compress());
    await agent.restart();
    const view = await play(3);
    expect([summaryOf(view), view.stats.cut]).toEqual([summary, "none"]);
    expect(textOf(view)).toContain("needle31z");
    for (const { handle } of rowsOf(summary))
      expect((await agent.lean.recall({ handle })).text).toContain("On to step");
    if (client === "clock") expect(textOf(view).replace(summary, "")).toContain(timeAt(32));
  });
});

test.each(["clock", "window"])("the store of a client with a %s grows in step with its history", async (client) => {
  const sizes = [];
  for (const name of ["plain", client]) {
    const store = scratchFile();
    const { agent, play } = await start(name, { store });
    await play(90);
    await agent.lean.close();
    sizes.push(statSync(store).size);
  }
  expect(sizes[1]).toBeLessThan(sizes[0] * 1.6);
});

test("what a client changes in an old message is stored too, and forgetting takes all of it", async () => {
  const store = scratchFile();
  const { agent, play } = await start("clock", { store });
  const { sessionId } = await play(8);
  const [hit] = await agent.lean.search({ query: timeAt(5), sessionId });
  expect((await agent.lean.recall({ handle: hit.handle })).text).toBe(`Fix the build. It is ${timeAt(5)}.`);
  await agent.lean.forget({ sessionId });
  expect(await agent.lean.search({ query: "Fix the build" })).toEqual([]);
  const opened = await openStore(store);
  expect(await opened.sessions().finally(opened.close)).toEqual([]);
});

test("a summary is written again once the client changes words that it stands for", async () => {
  const { agent, turns, play } = await start("plain", { words: 300 });
  await play(30);
  expect(textOf(await agent.compress())).toContain("On to step 3.");
  turns[3].text = "Removed.";
  expect(textOf(await play(1))).not.toContain("On to step 3.");
});

test("a cut is priced against the cache that the provider reports", async () => {
  const firstCut = async (cached) => {
    const { agent, play } = await start("window", { cached });
    await play(60);
    return agent.views.slice(30).filter(({ stats }) => stats.cut !== "none").length;
  };
  expect(await firstCut(0)).toBeGreaterThan(2 * (await firstCut(0.99)));
});

test("where no cut pays it steps aside, says so once, and counts those calls", async () => {
  const { agent, play } = await start("blanks", { cached: 0.9, words: 400 });
  expect((await play(40)).request).toEqual(agent.request);
  expect(agent.cuts).toEqual([]);
  expect(agent.warnings).toEqual([expect.stringMatching(/rewrites its history.*steps aside/)]);
  expect((await agent.lean.stats()).steppedAside).toBeGreaterThan(25);
});

test.each(["plain", "clock"])("two %s chats whose replies are alike keep their own sessions", async (client) => {
  const store = scratchFile();
  const chats = [
    await start(client, { store, opening: "Ticket 123." }),
    await start(client, { store, opening: "Ticket 456." }),
  ];
  for (const chat of chats) await chat.play(2);
  expect(new Set(chats.map(({ agent }) => agent.views.at(-1).sessionId)).size).toBe(2);
  for (let turn = 0; turn < 6; turn++) for (const chat of chats) await chat.play(1);
  const { sessionId } = chats[0].agent.views.at(-1);
  expect(JSON.stringify(await chats[0].agent.lean.search({ query: "Ticket 456", sessionId }))).not.toContain("456");
});

test.each([
  ["stays in its session, where a provider made its calls' ids", (turn) => `toolu_${hash("sha1", `${turn}`)}`, true],
  ["starts a new one, where a script could have made them", (turn) => `call_${turn}`, false],
])("an unlabelled agent that compacts and keeps its last turns %s", async (_, idOf, stays) => {
  const agent = await Agent.start();
  for (let turn = 0; turn < 12; turn++)
    await agent.turn({ calls: [{ id: idOf(turn), ...bash(`run step ${turn}`, output(`step ${turn}`, 2000)) }] });
  const { sessionId } = agent.views.at(-1);
  agent.items = [...WIRES.anthropic.user("A summary of the work so far."), ...agent.items.slice(-10)];
  agent.serial = 100;
  await agent.work(6);
  expect(agent.views.at(-1).sessionId === sessionId).toBe(stays);
  expect((await agent.tool("session_search", { query: "run step 1" })).text.includes("step 1 line")).toBe(stays);
});

test("an output limit that has collapsed goes out as it came, with a warning that names the client's setting", async () => {
  const agent = await Agent.start({ format: "openai-chat", fields: { max_completion_tokens: 8192 } });
  await agent.work(15);
  expect(agent.warnings).toEqual([]);
  agent.fields = { max_completion_tokens: 700 };
  expect((await agent.send()).request.max_completion_tokens).toBe(700);
  expect(agent.warnings).toEqual([expect.stringContaining("contextWindow")]);
});
