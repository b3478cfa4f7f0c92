import { text } from "node:stream/consumers";
import { expect, test } from "vitest";
import { parseConfig } from "../../src/base/config/parse-config.ts";
import { isNearby } from "../../src/base/network/is-nearby.ts";
import { describeStats } from "../../src/cli/describe-stats.ts";
import { watchCounts } from "../../src/core/policy/silent-window.ts";
import { describeInBrief } from "../../src/engine/controls/describe-status.ts";
import { readSession } from "../../src/engine/controls/session-status.ts";
import { readStats } from "../../src/engine/stats/read-stats.ts";
import { bash, output } from "../support/payloads.ts";
import { listen, PATHS, startProvider } from "../support/provider.ts";
import { proxied } from "../support/proxy.ts";
import { WIRES } from "../support/wires.ts";

// The real llama.cpp and Ollama are in test/local.

const WINDOW = 16_000;
const TASK = "Never touch the vendor folder.";
const OPEN_MODEL = "openai/gpt-oss-120b";
const { config } = parseConfig({});
const sizeOf = (messages) => Math.round(JSON.stringify(messages).length / 3);
const list = (...data) => ({ "/v1/models": () => ({ data }) });

function ollama(name) {
  const models = [];
  return {
    ...list({ id: name, owned_by: "library" }),
    "/api/ps": () => ({ models }),
    "/api/generate": () => ({ done: models.push({ name, context_length: WINDOW }) > 0 }),
  };
}

/** Plays a session to a server that drops the oldest messages past its window, and does not report its cache. */
async function play({ routes = {}, model = OPEN_MODEL, turns = 1, window = WINDOW, headers, settings }) {
  const prompts = [];
  const { url } = await listen(async (incoming, outgoing) => {
    const [body, route] = [await text(incoming), routes[incoming.url.split("?")[0]]];
    if (!incoming.url.endsWith("completions"))
      return outgoing.writeHead(route ? 200 : 404).end(JSON.stringify(route?.()));
    const { messages } = JSON.parse(body);
    while (sizeOf(messages) > window) messages.splice(1, 1);
    prompts.push(JSON.stringify(messages).slice(0, -1));
    const choices = [{ message: { role: "assistant", content: "Done." }, finish_reason: "stop" }];
    outgoing.writeHead(200, headers).end(JSON.stringify({ choices, usage: { prompt_tokens: sizeOf(messages) } }));
  });
  const proxy = await proxied({ upstream: url, config: { models: settings && { [model]: settings } } });
  const wire = WIRES["openai-chat"];
  const items = wire.user(TASK);
  for (let turn = 0; turn < turns; turn++) {
    const request = { model, ...wire.request(items) };
    await (await proxy.post(PATHS["openai-chat"], request, { headers: { "x-leantail-session": "s" } })).text();
    await expect.poll(async () => (await proxy.store.ledger("s")).bills.length, { interval: 2 }).toBe(turn + 1);
    const calls = [{ id: `call_${turn}`, ...bash(`step ${turn}`, output(`step ${turn}`, 700 + ((turn * 170) % 600))) }];
    items.push(...wire.reply({ calls }), ...wire.results(calls));
  }
  const { entry } = (await proxy.store.ledger("s")).views.at(-1);
  const misses = prompts.filter((prompt, at) => at && !prompt.startsWith(prompts[at - 1])).length;
  return { ...proxy, prompts, entry, misses, blind: prompts.filter((one) => !one.includes(TASK)).length };
}

const llamaCpp = list({ id: "model.gguf", owned_by: "llamacpp", meta: { n_ctx: WINDOW, n_ctx_train: 131_072 } });

test.each([
  ["llama.cpp, under any name", { routes: llamaCpp }],
  ["llama.cpp, though the settings have a larger one", { routes: llamaCpp, settings: { context_length: 64_000 } }],
  [
    "an older llama.cpp",
    {
      routes: {
        ...list({ id: "a.gguf", owned_by: "llamacpp" }),
        "/props": () => ({ default_generation_settings: { n_ctx: WINDOW } }),
      },
    },
  ],
  ["Ollama, before it has loaded the model", { routes: ollama("qwen3:latest"), model: "Qwen3" }],
  ["vLLM", { routes: list({ id: OPEN_MODEL, owned_by: "vllm", max_model_len: WINDOW }) }],
  [
    "LM Studio",
    {
      routes: {
        ...list({ id: OPEN_MODEL, owned_by: "organization_owner" }),
        "/api/v0/models": () => ({
          data: [{ id: OPEN_MODEL, max_context_length: 131_072, loaded_context_length: WINDOW }],
        }),
      },
    },
  ],
])("the first request has the window in force at %s", async (_, server) => {
  expect((await play(server)).entry).toMatchObject({ threshold: WINDOW * 0.75, selfHosted: { window: WINDOW } });
});

test("a small first request for a plain alias waits for no question", async () => {
  const askedBefore = [];
  const script = () => ({ text: `Asked ${askedBefore.push(provider.modelLists.length)}.` });
  const provider = await startProvider({ script });
  const proxy = await proxied({ upstream: provider.url });
  await (
    await proxy.post(PATHS["openai-chat"], { model: "smart", messages: WIRES["openai-chat"].user("Hello.") })
  ).text();
  expect(askedBefore).toEqual([0]);
  await expect.poll(() => provider.modelLists.length).toBe(1);
});

test("a question after a reply does not have Ollama load the model again", async () => {
  let loads = 0;
  const routes = { ...ollama("qwen3:latest"), "/api/generate": () => ({ done: ++loads > 0 }) };
  // This one never keeps the model, so it is asked again after the first reply.
  await play({ routes, model: "qwen3", turns: 4 });
  expect(loads).toBe(1);
});

test("llama.cpp under Claude's name is known by its reply", async () => {
  const { entry } = await play({
    routes: llamaCpp,
    model: "claude-opus-5-5",
    headers: { server: "llama.cpp" },
    turns: 2,
  });
  expect(entry.selfHosted).toEqual({ window: WINDOW });
});

test.each([
  ["a gateway", { routes: list({ id: OPEN_MODEL, owned_by: "openai" }) }],
  ["Ollama's cloud", { routes: ollama("gpt-oss:120b-cloud"), model: "gpt-oss:120b-cloud" }],
  ["a server that the settings call a provider", { routes: llamaCpp, settings: { self_hosted: false } }],
])("%s is not taken for self-hosted", async (_, server) => {
  expect((await play(server)).entry.selfHosted).toBeUndefined();
});

test("a server that tells no window is cut to the one at which its counts stall", async () => {
  const { blind, prompts, entry } = await play({ turns: 24, window: 8000 });
  expect([blind > 0, blind <= 3, prompts.at(-1).includes(TASK), entry.threshold <= 6000]).toEqual([
    true,
    true,
    true,
    true,
  ]);
});

test.each([
  ["one fall", [9000, 10_000, 6000, 7000, 8000], undefined],
  ["a slow rise", [9000, 9100, 9200, 9300, 9400], undefined],
  ["a made-up count", [100, 100, 100, 100], undefined],
  ["a count that leaves out what was cached", [15_000, 1100, 900, 1000], undefined],
  ["such a count, long after the first", [15_000, 1700, 1600, 1800, 1500, 1600, 1500], undefined],
  ["a router whose hosts count a little differently", [60_000, 59_800, 62_000, 61_900, 64_000], undefined],
  ["a stall", [7000, 8000, 7600, 7900], 8000],
])("the window that %s shows", (_, counts, window) => {
  const step = ({ recent }, reported, at) => watchCounts(recent, { estimated: counts[0] + at * 1000, reported });
  expect(counts.reduce(step, {}).window).toBe(window);
});

test("a server nearby is taken to have a cache that the table does not list, unless the settings call it a provider", async () => {
  const missesWith = async (settings) => (await play({ turns: 16, window: Infinity, settings })).misses;
  expect([await missesWith(), (await missesWith({ self_hosted: false })) > 4]).toEqual([0, true]);
});

test("stats and the status line give the tokens that the server read, and no dollars", async () => {
  const { store, prompts, misses } = await play({ routes: llamaCpp, turns: 20 });
  const stats = await readStats({ store, config });
  const shared = prompts
    .slice(1)
    .reduce((total, prompt, at) => total + (prompt.startsWith(prompts[at]) ? prompts[at].length / 3 : 0), 0);
  expect([stats.billed.dollars, stats.unpriced, stats.cuts.length]).toEqual([0, [], misses]);
  expect(stats.selfHosted.notRead / shared).toBeCloseTo(1, 1);
  const said = describeStats(stats, { eachCut: false, config });
  expect(said).toMatch(/did not have to read about .* read again because of a cut.*too long for its window/s);
  expect(said).not.toMatch(/\$|saving|price is known/);
  const { status } = await readSession({ store, config }, "s");
  expect(describeInBrief(status)).toMatch(/cuts · server read about [\d.]+K, skipped [\d.]+K$/);
});

test("a side request outside any session is not priced either", async () => {
  const { store, post } = await play({ routes: llamaCpp });
  const title = { model: OPEN_MODEL, messages: [{ role: "user", content: "Name this chat." }] };
  await (await post(PATHS["openai-chat"], title, { headers: { "x-claude-code-request-class": "auxiliary" } })).text();
  await (await post(PATHS["openai-chat"], title)).text();
  await expect.poll(async () => (await readStats({ store, config })).billed.replies).toBeGreaterThan(1);
  expect((await readStats({ store, config })).billed.dollars).toBe(0);
});

test("only private addresses and names are nearby", () => {
  const near = ["localhost", "127.0.0.1", "[::1]", "192.168.1.9", "172.20.0.2", "gpu-box", "mac.local", "[fd00::1]"];
  const far = ["172.32.0.1", "api.example.com", "10.example.com", "[2001:db8::1]"];
  expect([...near, ...far].filter((host) => isNearby(new URL(`http://${host}`)))).toEqual(near);
});
