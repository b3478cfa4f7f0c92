import { expect, test } from "vitest";
import table from "./model-table.json" with { type: "json" };
import { isKnownModel, modelProfile } from "./models.ts";
import { parseConfig } from "./parse-config.ts";
import { findPrices } from "./prices.ts";

const { config } = parseConfig({});
const windowOf = (model) => modelProfile(model, config).contextLength;
const inputPrice = (model, tokens = 0) => Number((findPrices(model, config, tokens)?.input * 1e6).toFixed(4));

test.each([
  ["kimi-k3.1-pro k3 kimi-for-coding mistral-large-latest mimo-v2.6-pro gemini-pro-latest", 1_048_576],
  ["glm-5.4 qwen3.8-max MiniMax-M4 glm-4.7[1m] claude-sonnet-4-5[1m] deepseek-v5", 1_000_000],
  ["gpt-5.5 gpt-6.3-astra gpt-7-nova", 1_050_000],
  ["claude-sonnet-4-5 claude-3-5-haiku-20241022", 200_000],
])("%s have a window of %i", (models, window) => {
  expect(new Set(models.split(" ").map(windowOf))).toEqual(new Set([window]));
});

test("every name in the table, a host's included, has the window and the price that it lists", () => {
  const rows = Object.entries(table.models);
  expect(rows.length).toBeGreaterThan(900);
  expect(rows.filter(([name, { window }]) => window && windowOf(name) !== window)).toEqual([]);
  expect(rows.filter(([name, { price }]) => price && Math.abs(inputPrice(name) - price[0]) > 1e-3)).toEqual([]);
});

test.each([
  ["gpt-6.3-astra", 8, false],
  ["claude-fable-5-2", 8, false],
  ["us.anthropic.claude-sonnet-4-6", 3.3, false],
  ["us.anthropic.claude-3-5-haiku-20241022-v1:0", 0.8, false],
  ["claude-opus-4-5@20251101", 5, false],
  ["claude-opus-5-6", 4, true],
  ["anthropic/claude-sonnet-5.6", 2, true],
  ["gpt-6.4-sol", 2, true],
  ["glm-5.5", 1.4, true],
])("%s costs $%d, by estimate: %s", (model, price, isEstimate) => {
  expect([inputPrice(model), modelProfile(model, config).isPriceEstimated]).toEqual([price, isEstimate]);
});

test("a price rises with its tier, and a cache read has its listed share", () => {
  expect([inputPrice("claude-haiku-5-5", 100_000), inputPrice("claude-haiku-5-5", 100_001)]).toEqual([0.1, 0.5]);
  expect(modelProfile("mistral-large-latest", config).cacheRead).toBe(0.1);
});

test("another variant lends no price, and a model that its user serves gets no relative's window", () => {
  expect(findPrices("gpt-7-nova", config, 0)).toBeUndefined();
  expect(["qwen3:8b", "my-model", "constructor", ""].filter((model) => isKnownModel(model, config))).toEqual([]);
});

test("each figure names its source", () => {
  const own = parseConfig({ models: { "claude-opus-5-6": { context_length: 300_000 } } }).config;
  expect(modelProfile("claude-opus-5-6", own).sources).toMatchObject({
    window: "your settings",
    price: "an estimate, from claude-opus-5-5",
  });
  expect(modelProfile("glm-5.4", own).sources).toMatchObject({ window: table.source, lifetime: "a guess" });
});
