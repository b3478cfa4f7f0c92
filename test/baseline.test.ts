import { writeFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { readLogFile } from "../src/agents/logs/read-log.ts";
import { readReported, withModel } from "../src/agents/logs/recording.ts";
import { parseConfig } from "../src/base/config/parse-config.ts";
import { findPrices } from "../src/base/config/prices.ts";
import { sum } from "../src/base/lists.ts";
import { scriptedSession } from "../src/cli/demo/scripted-session.ts";
import { replay } from "../src/cli/replay/replay.ts";
import { readStats } from "../src/engine/stats/read-stats.ts";
import { EAGER } from "./support/agent.ts";
import { billedLog } from "./support/billed-log.ts";
import { jsonl, LOGS } from "./support/logs.ts";
import { PATHS, startProvider } from "./support/provider.ts";
import { conversation, history, proxied, working } from "./support/proxy.ts";
import { scratchFile } from "./support/scratch-home.ts";

function load(text) {
  const file = scratchFile();
  writeFileSync(file, text);
  return readLogFile(file, () => {})[0];
}
const play = async (recording, settings = {}) =>
  (await replay({ recording, config: parseConfig(settings).config, lengths: [] })).stats;
const missed = (usage) => ({
  ...usage,
  cache_read_input_tokens: 0,
  cache_creation_input_tokens: usage.cache_read_input_tokens + usage.cache_creation_input_tokens,
});

describe("a log's baseline", () => {
  test.each([
    ["hits", (usage) => usage],
    ["misses that no pause explains", (usage, call) => (call % 3 ? usage : missed(usage))],
    [
      "no cache at all",
      (usage) => ({
        ...missed(usage),
        input_tokens: missed(usage).cache_creation_input_tokens,
        cache_creation_input_tokens: 0,
      }),
    ],
  ])("is what its usage cost, with %s, and leantail gains nothing where it cuts nothing", async (_, alter) => {
    const { text, dollars } = billedLog({ turns: 10, alter });
    const { directEstimate, savedAgainstDirect, cuts } = await play(load(text));
    expect([directEstimate.dollars, cuts]).toEqual([expect.closeTo(dollars, 6), []]);
    // The recall tools are all that differs.
    expect(savedAgainstDirect.share).toBeLessThan(0);
    expect(savedAgainstDirect.share).toBeGreaterThan(-0.03);
  });

  test("does not take one model's misses for another's", async () => {
    const { text, dollars } = billedLog({ turns: 10, alter: missed });
    const { directEstimate } = await play(withModel(load(text), "claude-sonnet-4-5"));
    expect(directEstimate.dollars).toBeLessThan(dollars / 2);
  });

  test("has the compactions of a log that reports no usage", async () => {
    const { records } = billedLog({ turns: 30, compactsAt: 20_000, alter: () => ({}) });
    const recording = load(jsonl(...records));
    const { directEstimate, untouchedEstimate } = await play(recording);
    expect(recording.hostCompactions).toBeGreaterThan(0);
    expect(directEstimate.compactions).toBe(recording.hostCompactions);
    expect(directEstimate.promptTokens).toBeLessThan(untouchedEstimate.promptTokens * 0.8);
  });

  test("never holds more than the model's window", async () => {
    const models = { "claude-sonnet-4-6": { context_length: 40_000 } };
    const { directEstimate, untouchedEstimate } = await play(scriptedSession(60), { models });
    expect(directEstimate.compactions).toBeGreaterThan(0);
    expect(directEstimate.promptTokens).toBeLessThan(untouchedEstimate.promptTokens);
  });

  test.each([
    ["codex", /"input_tokens":1200/g, '$&,"cached_input_tokens":700'],
    ["gemini-cli", /"input": ?1200/g, '$&,"cached":700'],
    ["copilot", /"inputTokens":1200/g, '$&,"cacheReadTokens":700'],
  ])("takes the cache's reads from a %s log, and models them where it has none", (format, count, withReads) => {
    const lastUsage = (text) => readReported(load(text).calls.at(-1));
    expect(lastUsage(LOGS[format].replace(count, withReads))).toMatchObject({
      promptTokens: 1200,
      cacheReadTokens: 700,
    });
    expect(lastUsage(LOGS[format])).toBeUndefined();
  });
});

test("where a client shortens results that the view has evicted, only the baseline loses its cache", async () => {
  const { url, store } = await proxied({ config: { eviction: EAGER }, provider: { script: working } });
  const direct = await startProvider({ script: working });
  for (const to of [url, direct.url]) {
    const client = conversation({ format: "gemini", model: "gemini-3.8-flash" });
    for (let turn = 0; turn < 16; turn++) {
      const old = turn % 4 === 3 ? client.items.slice(turn, -6).flatMap(({ parts }) => parts) : [];
      for (const { functionResponse: result } of old)
        if (result) result.response.output = `${result.response.output.slice(0, 4000)} [shortened at ${turn}]`;
      await client.turn(to);
    }
  }
  const read = () => readStats({ store, config: parseConfig({}).config });
  await expect.poll(async () => (await read()).billed.replies).toBe(16);
  const truth = sum(direct.billed, ({ tokens, cached }) => tokens - 0.9 * cached);
  expect(Math.abs((await read()).directEstimate.inputUnits / truth - 1)).toBeLessThan(0.08);
});

describe("a tier of service", () => {
  test.each([
    ["claude-opus-4-8", "fast", 2],
    ["claude-opus-4-6", "fast", 6],
    ["gpt-4.1", "fast", 1.75],
    ["gpt-5.5", "fast", 2.5],
    ["gemini-2.5-pro", "fast", 1.8],
    ["gpt-4.1", "slow", 0.5],
  ])("on %s, %s costs %d times the usual", (model, tier, factor) => {
    const [usual, served] = [undefined, tier].map((one) => findPrices(model, parseConfig({}).config, 0, one));
    expect([served.input / usual.input, served.output / usual.output]).toEqual(Array(2).fill(expect.closeTo(factor)));
  });

  test("in a log prices both sides, call by call", async () => {
    const served = (fields) => play(load(billedLog({ turns: 4, alter: (usage) => ({ ...usage, ...fields }) }).text));
    const [usual, batch] = [await served({ service_tier: "priority" }), await served({ service_tier: "batch" })];
    for (const side of ["billed", "directEstimate"])
      expect(batch[side].dollars).toBeCloseTo(usual[side].dollars / 2, 8);
  });

  const inUsage = (key, fields) => (part) => (part[key] ? { ...part, [key]: { ...part[key], ...fields } } : part);
  const beside = (part) => ({ ...part, service_tier: "priority" });
  test.each([
    [
      "anthropic",
      (part) => (part.message ? { ...part, message: inUsage("usage", { speed: "fast" })(part.message) } : part),
    ],
    ["openai-chat", beside],
    ["openai-responses", (part) => (part.response ? { ...part, response: beside(part.response) } : part)],
    ["gemini", inUsage("usageMetadata", { trafficType: "ON_DEMAND_PRIORITY" })],
  ])("that a %s stream reports is stored and priced", async (format, asFast) => {
    const { config } = parseConfig({});
    async function bill(rewrite) {
      const { post, store } = await proxied({ provider: { rewrite } });
      const options = {
        model: "claude-opus-4-8",
        stream: true,
        stream_options: format === "openai-chat" ? { include_usage: true } : undefined,
      };
      await (await post(PATHS[format], history(format, 1, options))).text();
      await expect.poll(async () => (await readStats({ store, config })).billed.replies).toBe(1);
      return (await readStats({ store, config })).billed.dollars;
    }
    expect((await bill((part) => [asFast(part)])) / (await bill(undefined))).toBeCloseTo(2);
  });
});
