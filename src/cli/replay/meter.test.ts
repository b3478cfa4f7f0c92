import { expect, test } from "vitest";
import { Meter } from "./meter.ts";

const prompt = (...keys) => keys.map((key, index) => ({ key, tokens: 1000 * (index + 1) }));

test.each([
  ["extends the last", { prefixes: prompt("system", "a", "ab", "abc") }, 3000, 1000],
  ["edits a message", { prefixes: prompt("system", "a", "ax", "axc") }, 1000, 3000],
  ["comes too late", { prefixes: prompt("system", "a", "ab"), at: 301 }, 0, 3000],
  ["goes to another model", { prefixes: prompt("system", "a", "ab"), model: "other" }, 0, 3000],
])("a prompt that %s is billed by what it can read from the cache", (_, second, cacheReadTokens, cacheWriteTokens) => {
  const meter = new Meter();
  meter.charge({ prefixes: prompt("system", "a", "ab"), at: 0, model: "m", ttlMs: 300 });
  expect(meter.charge({ at: 1, model: "m", ttlMs: 300, ...second })).toMatchObject({
    cacheReadTokens,
    cacheWriteTokens,
  });
});
