import { expect, test } from "vitest";
import { parseConfig } from "../../base/config/parse-config.ts";
import { budgetsFor } from "./budgets.ts";

const budgets = (compression, context_length) =>
  budgetsFor("my-model", parseConfig({ compression, models: { "my-model": { context_length } } }).config);

test.each([
  ["legacy", 1_000_000, 170_000, 255_000],
  ["lean", 1_000_000, 25_000, 37_500],
  ["lean", 2_000_000, 25_000, 37_500],
  ["lean", 600_000, 15_000, 22_500],
  ["lean", 400_000, 10_000, 15_000],
  ["lean", 128_000, 10_000, 15_000],
])("a %s tail on a window of %i is %i, with a ceiling of %i", (tail_mode, window, tailTokens, tailCeiling) => {
  expect(budgets({ tail_mode, threshold: 0.85 }, window)).toMatchObject({ tailTokens, tailCeiling });
});

test("threshold_tokens caps the threshold, and the longest model_thresholds key wins", () => {
  expect(budgets({ threshold_tokens: 256_000 }, 1_000_000).thresholdTokens).toBe(256_000);
  expect(budgets({ model_thresholds: { my: 0.2, "my-mod": 0.3, other: 0.9 } }, 1_000_000).thresholdTokens).toBe(
    300_000,
  );
});

test.each([
  ["claude-sonnet-4-5-20250929", 200_000],
  ["anthropic/claude-sonnet-4.6", 1_000_000],
  ["claude-opus-5-6", 1_000_000],
  ["gpt-5.4-mini", 400_000],
  ["gpt-6.3-astra", 1_050_000],
  ["gemini-3.1-pro-preview", 1_048_576],
  ["a model that nobody lists", 128_000],
  ["constructor", 128_000],
])("%s has a window of %i", (model, contextLength) => {
  expect(budgetsFor(model, parseConfig({}).config).contextLength).toBe(contextLength);
});

test.each([
  [8000, 1000, 6000],
  [16_000, 12_000, 14_000],
  [64_000, 0, 32_000],
  [64_000, 15_000, 47_000],
  [128_000, 15_000, 64_000],
])("on a window of %i, beside a system prompt of %i, the default threshold is %i", (context_length, fixed, tokens) => {
  const { config } = parseConfig({ models: { m: { context_length } } });
  expect(budgetsFor("m", config, Infinity, fixed).thresholdTokens).toBe(tokens);
});

test.each([{ threshold: 0.4 }, { model_thresholds: { my: 0.4 } }, { threshold_tokens: 3200 }])(
  "%j is obeyed on a small window",
  (compression) => expect(budgets(compression, 8000).thresholdTokens).toBe(3200),
);
