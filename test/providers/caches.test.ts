import { expect, test } from "vitest";
import { Agent } from "../support/agent.ts";
import { KIMI } from "../support/dialects.ts";
import { output } from "../support/payloads.ts";
import { conversation, proxied } from "../support/proxy.ts";
import { WIRES } from "../support/wires.ts";

const MINUTE = 60_000;
const HOUR_MARK = { cache_control: { type: "ephemeral", ttl: "1h" } };
const withoutMarks = (request) =>
  JSON.parse(JSON.stringify(request, (key, value) => (key === "cache_control" ? undefined : value)));
const markedForAnHour = (request) => {
  const last = request.messages.at(-1);
  const marked = { ...last, content: [{ type: "text", text: last.content, ...HOUR_MARK }] };
  return { ...request, messages: request.messages.with(-1, marked) };
};

/** An agent whose requests are changed by `edit` on their way out. */
async function agentWith(options, edit = (request) => request) {
  const agent = await Agent.start(options);
  const { request } = agent.wire;
  agent.wire = { ...agent.wire, request: (items) => edit(request(items)) };
  return agent;
}

test.each([
  ["DeepSeek", { model: "deepseek-v4-pro" }, 60, 240],
  ["gpt-5.5", { model: "gpt-5.5" }, 15, 40],
  ["gpt-5.1 with 24h retention", { model: "gpt-5.1", fields: { prompt_cache_retention: "24h" } }, 15, 40],
  ["gpt-5.1 in memory", { model: "gpt-5.1", fields: { prompt_cache_retention: "in_memory" } }, 5, 15],
  ["a mark for an hour over Chat", { model: "anthropic/claude-sonnet-4.6", edit: markedForAnHour }, 50, 70],
])("the cache of %s is taken for cold only once it is", async (_, { edit, ...options }, warm, cold) => {
  const agent = await (await agentWith({ format: "openai-chat", ...options }, edit)).work(10);
  const reasonAfter = async (minutes) => {
    agent.now += minutes * MINUTE;
    return (await agent.pad(1).send()).stats.reason;
  };
  await agent.send();
  expect([await reasonAfter(warm), await reasonAfter(cold)]).toEqual([undefined, "cold"]);
});

test("a view that has crossed into a dearer tier is cut at once", async () => {
  const firstCut = async (prices) => {
    const model = "claude-haiku-5-5";
    const config = { models: { [model]: prices }, compression: { early: false } };
    const agent = await (await Agent.start({ model, config })).work(30, { tokens: 9000 });
    return agent.views.findIndex(({ stats }) => stats.cut !== "none");
  };
  const [tiered, flat] = [await firstCut({}), await firstCut({ input_price: 0.1 })];
  // The twelfth view is the first above 100K.
  expect(tiered).toBeGreaterThanOrEqual(11);
  expect(tiered).toBeLessThanOrEqual(14);
  expect(flat).toBeGreaterThan(tiered + 4);
});

test.each([
  ["anthropic", undefined, false, true],
  ["anthropic", undefined, true, false],
  ["anthropic", 0, true, true],
  ["anthropic", 0.9, true, false],
  ["openai-chat", undefined, true, false],
  ["openai-chat", 0, true, true],
  ["openai-chat", 0.9, true, false],
])(
  "Claude with no cache mark in %s, a cached share of %s and cache.marks %s is cut on every call: %s",
  async (format, share, marks, cuts) => {
    const agent = await agentWith({ format, config: { cache: { marks } } }, withoutMarks);
    for (let turn = 0; turn < 14; turn++) {
      const view = await agent.send();
      const [all, read] = [view.stats.tokensAfter, Math.round(view.stats.tokensAfter * share)];
      const usage = {
        input_tokens: all - read,
        cache_read_input_tokens: read,
        prompt_tokens: all,
        cached_tokens: read,
      };
      if (share !== undefined) await agent.lean.observe(view, { usage });
      agent.pad(1);
    }
    expect(agent.views.slice(-5).map(({ stats }) => stats.cut)).toEqual(Array(5).fill(cuts ? "evict" : "none"));
  },
);

test("a cache that the list does not know of counts once a reply shows it", async () => {
  const cutsWith = async (cached_tokens) => {
    const agent = await Agent.start({ format: "openai-chat", model: "gpt-oss-120b" });
    const view = await agent.send();
    await agent.lean.observe(view, { usage: { prompt_tokens: view.stats.tokensAfter, cached_tokens } });
    return (await agent.pad(1).work(12)).cuts.length;
  };
  expect([await cutsWith(10), (await cutsWith(0)) > 4]).toEqual([0, true]);
});

test("Kimi's count of cached tokens is read", async () => {
  const { url, store } = await proxied({ provider: KIMI });
  const client = conversation({ format: "openai-chat", model: "kimi-k3", headers: { "x-leantail-session": "s" } });
  for (const _ of [1, 2]) await client.turn(url);
  await expect.poll(async () => (await store.ledger("s")).bills[1]?.cacheReadTokens).toBeGreaterThan(0);
});

test.each([
  ["a system message", [{ role: "system", content: [{ type: "text", text: "Be careful.", ...HOUR_MARK }] }]],
  [
    "a result that loads a tool",
    [
      { role: "assistant", content: [{ type: "tool_use", id: "load", name: "ToolSearch", input: {} }] },
      {
        role: "user",
        content: [
          {
            type: "tool_result",
            tool_use_id: "load",
            content: [{ type: "tool_reference", tool_name: "Bash" }],
            ...HOUR_MARK,
          },
        ],
      },
    ],
  ],
])("the summary's cache mark is no shorter than that of %s which it goes before", async (_, older) => {
  const agent = await agentWith({}, (request) => ({ ...request, system: "You are a coding agent." }));
  agent.items.push(...older);
  agent.pad(3);
  agent.items.push({
    role: "user",
    content: [{ type: "text", text: output("a note", 100), cache_control: { type: "ephemeral" } }],
  });
  const { request } = await agent.pad(25).compress();
  expect(request.messages[0].content[0]).toMatchObject({
    text: expect.stringContaining("<history_summary>"),
    ...HOUR_MARK,
  });
  expect(() => WIRES.anthropic.check(request)).not.toThrow();
});
