import { expect, test } from "vitest";
import { parseConfig } from "../../base/config/parse-config.ts";
import { learntLimits } from "./learnt-limits.ts";

const [model, MINUTE] = ["my-model", 60_000];

const after = (before, minutes, { settings, ...more } = {}) =>
  learntLimits({
    model,
    config: parseConfig({ models: settings && { [model]: settings } }).config,
    before,
    now: minutes * MINUTE,
    ...more,
  });

const stalled = { observed: { window: 8000, recent: [{ estimated: 12_000, reported: 7900 }] } };

test.each([
  ["window", 20_000],
  ["sizeLimits", { bytes: 1e5 }],
])("a guess at the %s lapses an hour after its refusal, and a named one stays", (key, limit) => {
  const overTime = (isGuessedLimit) => {
    const soon = after(after(undefined, 0, { correction: { [key]: limit, isGuessedLimit } }), 59);
    return [soon[key], after(soon, 61)[key]];
  };
  expect([overTime(true), overTime(false)]).toEqual([
    [limit, undefined],
    [limit, limit],
  ]);
});

test("a stalled count's window outlasts a guess at a size, as to find it again loses text", () => {
  const learnt = after(stalled, 0, { correction: { sizeLimits: { bytes: 1e5 }, isGuessedLimit: true } });
  expect(after({ ...learnt, observed: {} }, 61)).toMatchObject({ window: 8000, sizeLimits: undefined });
});

test.each([
  ["a refusal", after(undefined, 0, { correction: { window: 8000 } })],
  ["a stalled count", after(stalled, 0)],
])("the window from %s gives way for good to one that is stated anew", (_, learnt) => {
  const settings = { context_length: 32_768 };
  const raised = after(learnt, 1, { settings });
  expect([learnt.window, raised.window, after(raised, 2, { settings }).window]).toEqual([8000, undefined, undefined]);
});

test.each([
  [{ isNearby: false }, undefined],
  [{ isNearby: true, settings: { self_hosted: false } }, undefined],
  [{ isNearby: false, settings: { self_hosted: true } }, 8000],
  [{ isNearby: true }, 8000],
])("at an upstream with %j, a stalled count gives the window %s", (upstream, window) => {
  expect(after(stalled, 0, upstream).window).toBe(window);
});
