import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { modelProfile } from "../../src/base/config/models.ts";
import { parseConfig } from "../../src/base/config/parse-config.ts";
import { describeStats } from "../../src/cli/describe-stats.ts";
import { planPings } from "../../src/core/policy/keep-alive.ts";
import { readStats } from "../../src/engine/stats/read-stats.ts";
import { PATHS } from "../support/provider.ts";
import { history, KEY, proxied } from "../support/proxy.ts";
import { scratchFile } from "../support/scratch-home.ts";

// A cache lasts three seconds here, so a ping follows each 2.4, and two of them keep it for seven.
const LIFETIME_MS = 3000;
const MODELS = { anthropic: "claude-sonnet-4-6", "openai-responses": "gpt-6.3-astra", "openai-chat": "gpt-6.3-astra" };
const models = Object.fromEntries(
  Object.values(MODELS).map((model) => [model, { cache_ttl_seconds: LIFETIME_MS / 1000 }]),
);
const config = { models, cache: { keep_alive_minutes: 7 / 60 } };
const pingsAt = ({ received }) =>
  received.filter(({ request }) => request.max_tokens === 0 || request.prompt_cache_options?.prewarm);

async function send({ post }, { format = "anthropic", turns = 4, session = "s", headers, ...fields } = {}) {
  const all = { "x-api-key": KEY, "x-leantail-session": session, ...headers };
  const reply = await post(PATHS[format], history(format, turns, { model: MODELS[format], stream: true, ...fields }), {
    headers: all,
  });
  expect(reply.status).toBe(200);
  await reply.text();
}

test.each([
  ["claude-sonnet-4-6", 0, 0],
  ["claude-sonnet-4-6", 5, 0],
  ["claude-sonnet-4-6", 20, 4],
  ["claude-sonnet-4-6", 600, 11],
  ["claude-opus-5-5", 600, 23],
  ["gpt-6.3-astra", 60, 2],
  ["gpt-5.5", 60, 0],
  ["gpt-oss-120b", 60, 0],
])("%s is kept for %i minutes by %i pings, as far as they pay", (model, minutes, most) => {
  expect(planPings(modelProfile(model, parseConfig({}).config), minutes).most).toBe(most);
});

describe.each(["anthropic", "openai-responses"])("in %s", (format) => {
  test("pings send the view, spare the next call a cold cut, and count against the saving", async () => {
    const proxy = await proxied({ config, provider: { cacheMs: LIFETIME_MS } });
    const { provider, store } = proxy;
    await send(proxy, { format, turns: 12 });
    for (const turns of [13, 14, 15]) await send(proxy, { format, turns });
    const view = provider.received.at(-1);
    await expect.poll(() => pingsAt(provider).length, { interval: 20 }).toBe(2);
    await send(proxy, { format, turns: 16 });

    const [ping] = pingsAt(provider);
    expect(ping.headers["x-api-key"]).toBe(KEY);
    expect(ping.request.messages ?? ping.request.input).toEqual(view.request.messages ?? view.request.input);
    const settings = parseConfig(config).config;
    const stats = () => readStats({ store, config: settings });
    await expect.poll(async () => (await stats()).billed.replies).toBe(5);
    const { pings, billed, cuts } = await stats();
    expect([pings.count, cuts.length, provider.refusals]).toEqual([2, 1, []]);
    expect(provider.billed.at(-1).cached).toBeGreaterThan(provider.billed.at(-1).tokens * 0.8);
    expect(billed.promptTokens).toBe(provider.billed.reduce((all, { tokens }) => all + tokens, 0));
    expect(describeStats(await stats(), { eachCut: false, config: settings })).toMatch(/Keep-alive: 2 pings cost \$/);
  });
});

test("it never pings by default, for a login or a sub-agent, or where no ping matches the request", async () => {
  const [off, on] = [await proxied({ config: { models } }), await proxied({ config })];
  await send(off);
  const cases = [
    { headers: { "anthropic-beta": "oauth-2025-04-20" } },
    { format: "openai-responses", headers: { "chatgpt-account-id": "a" } },
    { headers: { "x-claude-code-session-id": "s", "x-claude-code-agent-id": "a" } },
    { turns: 0, thinking: { type: "enabled", budget_tokens: 1024 } },
    { headers: { authorization: "Bearer gho_dummy" } },
    { tool_choice: { type: "any" } },
    { format: "openai-chat" },
    { session: "forgotten" },
    { session: "control" },
  ];
  for (const [index, one] of cases.entries()) await send(on, { session: `s${index}`, turns: index + 1, ...one });
  await on.store.forget(["forgotten"]);
  await expect.poll(async () => (await on.store.ledger("control")).bills.length).toBe(3);
  expect([off.provider.received.length, on.provider.received.length]).toEqual([1, cases.length + 2]);
});

test.each([
  ["is refused", { check: ({ max_tokens }) => expect(max_tokens).not.toBe(0) }, "answered a ping with 400", 0],
  ["gets a reply", { ignoresPings: true }, "wrote a reply", 0],
  ["misses the cache", { cacheMs: 0 }, "missed the cache", 1],
])("it stops when a ping %s", async (_, provider, why, forAnother) => {
  const proxy = await proxied({ config, provider });
  await send(proxy);
  await expect.poll(() => proxy.logged.join()).toContain(why);
  await send(proxy, { session: "another", turns: 3 });
  await sleep(LIFETIME_MS + 500);
  expect(pingsAt(proxy.provider)).toHaveLength(1 + forAnother);
});

test("of three replicas that have served a session, one pings, with its last view", async () => {
  const location = scratchFile();
  const first = await proxied({ config, location });
  const others = [
    await proxied({ config, location, upstream: first.provider.url }),
    await proxied({ config, location, upstream: first.provider.url }),
  ];
  await send(first, { turns: 3 });
  for (const replica of others) await send(replica, { turns: 4 });
  await expect.poll(() => pingsAt(first.provider).length).toBe(2);
  await sleep(LIFETIME_MS);
  expect(pingsAt(first.provider).map(({ request }) => request.messages.length)).toEqual([9, 9]);
});

test("a ping that is refused for one account stops no other account's", async () => {
  const proxy = await proxied({ config });
  const { provider, logged } = proxy;
  await send(proxy, { session: "empty", headers: { "x-api-key": "empty" } });
  Object.assign(provider, { ignoresPings: true, script: () => ({ status: 400, text: "No credit is left." }) });
  await expect.poll(() => logged.join(), { interval: 20 }).toContain("answered a ping with 400");
  Object.assign(provider, { ignoresPings: false, script: () => ({ text: "Done." }) });
  await send(proxy, { session: "paid" });
  await expect.poll(() => pingsAt(provider).at(-1).headers["x-api-key"], { interval: 20 }).toBe(KEY);
});
