import { join } from "node:path";
import { expect, test } from "vitest";
import { TRAITS } from "../../src/agents/traits.ts";
import { expectCompactionAt } from "../../src/base/config/compaction-points.ts";
import { search } from "../support/as-owner.ts";
import { commandLine } from "../support/cli.ts";
import { PATHS } from "../support/provider.ts";
import { history, proxied } from "../support/proxy.ts";
import { WIRES } from "../support/wires.ts";

// Where a cut costs this much, only a limit brings one on.
const DEAR_CUTS = { models: { "claude-sonnet-4-6": { cache_write_ratio: 10, cache_read_ratio: 0.01 } } };
const CLAUDE = { "x-claude-code-session-id": "s" };
const compaction = (trigger) => ({
  ...CLAUDE,
  "x-claude-code-request-class": "compaction",
  "x-claude-code-compaction": trigger,
});

async function started(location = undefined) {
  const proxy = await proxied({ config: DEAR_CUTS, location });
  function send(turns, headers = CLAUDE, fields = {}) {
    const request = history("anthropic", turns, fields);
    request.messages[0] = { role: "user", content: `Work on ${headers["x-claude-code-session-id"]}.` };
    return proxy.post(PATHS.anthropic, request, { headers }).then((reply) => reply.text());
  }
  /** The size of the largest prompt on the way to so many turns. */
  async function growTo(turns, headers = CLAUDE) {
    const from = proxy.provider.billed.length;
    for (let turn = 1; turn <= turns; turn += 3) await send(turn, headers);
    return Math.max(...proxy.provider.billed.slice(from).map(({ tokens }) => tokens));
  }
  return { ...proxy, send, growTo };
}

test.each([
  ["claude-sonnet-4-6", { agent: "claude" }, 163_000],
  ["claude-opus-5-6", { agent: "claude" }, 352_000],
  ["claude-sonnet-4-6", { agent: "claude", longContext: true }, 880_000],
  ["claude-sonnet-4-6", { agent: "claude", settings: { window: 1_000_000 } }, 163_000],
  ["claude-opus-5-6", { agent: "claude", settings: { window: 120_000 } }, 83_000],
  ["claude-opus-5-6", { agent: "claude", longContext: true }, 352_000],
  ["glm-6", { agent: "claude" }, 880_000],
  ["gpt-6.3-astra", { agent: "codex" }, 244_800],
  ["gpt-6.3-astra", { agent: "codex", settings: { tokens: 90_000 } }, 90_000],
  ["big", { agent: "pi", settings: { byModel: { big: 111_616 } } }, 111_616],
  ["constructor", { agent: "opencode", settings: { byModel: {} } }, undefined],
])("%s under %j is expected to compact at %d", (model, client, tokens) => {
  const compacts = TRAITS.find(({ name }) => name === client.agent)?.compacts;
  expect(expectCompactionAt(model, { ...client, compacts })).toBe(tokens);
});

test("a known agent is cut well before it would compact, and any other client is not", async () => {
  const [agent, other] = [await started(), await started()];
  expect(await agent.growTo(90)).toBeLessThan(140_000);
  expect(agent.logged).toEqual([expect.stringContaining("(agent)")]);
  expect(await other.growTo(90, {})).toBeGreaterThan(180_000);
});

test("an automatic compaction is learnt, until the user resets it", async () => {
  const cli = commandLine();
  const { send, growTo, store, stores } = await started(join(cli.home, "leantail.db"));
  await growTo(46);
  await send(47, compaction("auto"));
  const [{ tokens }] = await store.points();
  expect(tokens).toBeGreaterThan(90_000);
  expect(await stores.of("ann").points()).toEqual([]);
  expect(await growTo(60, { "x-claude-code-session-id": "next" })).toBeLessThan(tokens * 0.86);
  expect((await cli.run("doctor")).stdout).toContain("it compacted by itself at");
  expect((await cli.run("forget", "--learnt")).stdout).toBe("Forgot 1 learnt compaction point.\n");
  expect(await store.points()).toEqual([]);
});

test.each([
  ["manual", 46, []],
  ["reactive", 46, []],
  ["auto", 4, [64_000]],
])("a %s compaction after %d turns teaches %j", async (trigger, turns, learnt) => {
  const { send, growTo, store } = await started();
  await growTo(turns);
  await send(turns + 1, compaction(trigger));
  expect((await store.points()).map(({ tokens }) => tokens)).toEqual(learnt);
});

test("after the agent's own compaction the session goes on, and even the last result before it is found", async () => {
  const { send, growTo, store, post } = await started();
  await growTo(10);
  await send(11, compaction("auto"), { more: WIRES.anthropic.user("Write a summaryprompt.") });
  const fresh = { model: "claude-sonnet-4-6", ...WIRES.anthropic.request(WIRES.anthropic.user("The summary.")) };
  await post(PATHS.anthropic, fresh, { headers: CLAUDE });
  expect(await store.sessions()).toMatchObject([{ id: "s" }]);
  for (const query of ["needle0z", "needle10z"])
    expect((await search(store, { query, sessionId: "s" }))[0].snippet).toContain(query);
  expect(await search(store, { query: "summaryprompt", sessionId: "s" })).toEqual([]);
});

test("stats lead with the saving against the agent's own compaction", async () => {
  const cli = commandLine();
  await (await started(join(cli.home, "leantail.db"))).growTo(100);
  const { directEstimate, untouchedEstimate } = await cli.json("stats");
  expect(directEstimate.compactions).toBe(1);
  expect(directEstimate.promptTokens).toBeLessThan(untouchedEstimate.promptTokens * 0.85);
  expect((await cli.run("stats")).stdout).toMatch(
    /against the agent alone with 1 compaction.*\nAgainst the whole history/,
  );
});
