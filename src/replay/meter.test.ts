import { expect, test } from "vitest";
import { Meter } from "./meter.ts";

const tariff = { cacheRead: 0.1, cacheWrite: 1.25, cacheTtlMs: 300, price: () => 2 };
const prompt = (...keys) => keys.map((key, index) => ({ key, tokens: 1000 * (index + 1) }));

test.each([
  ["extends the last", { prefixes: prompt("system", "a", "ab", "abc") }, 3000 * 0.1 + 1000 * 1.25],
  ["edits a message", { prefixes: prompt("system", "a", "ax", "axc") }, 1000 * 0.1 + 3000 * 1.25],
  ["comes too late", { prefixes: prompt("system", "a", "ab"), at: 301 }, 3000 * 1.25],
  ["goes to another model", { prefixes: prompt("system", "a", "ab"), name: "other" }, 3000 * 1.25],
])("a prompt that %s is billed by what it can read from the cache", (_, second, cost) => {
  const meter = new Meter();
  meter.charge({ prefixes: prompt("system", "a", "ab"), at: 0, name: "m", tariff });
  meter.charge({ at: 1, name: "m", tariff, ...second });
  expect(meter.totals.bill).toBeCloseTo(3000 * 1.25 + cost);
  expect(meter.totals.dollars).toBeCloseTo(2 * meter.totals.bill);
});
