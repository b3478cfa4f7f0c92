import { expect, test } from "vitest";
import { history } from "../../test/support/proxy.ts";
import { parseConfig } from "../base/config/parse-config.ts";
import { assessRequest } from "../core/policy/request-state.ts";
import { buildTranscript } from "../core/transcript/build-transcript.ts";
import { PLAIN_TOOLS } from "../core/transcript/pointer.ts";
import { readRequest } from "../formats/index.ts";
import { decide, planCut } from "./decide.ts";

// Each turn of these histories has one result of 2,000 tokens.

/** The decision for a request that follows `after`. There is no store: the ancestor is handed in. */
async function decideAt(turns, { after, config = {}, seconds = 1, fields, tools = PLAIN_TOOLS, ...asked } = {}) {
  const transcript = buildTranscript(readRequest("anthropic", history("anthropic", turns, fields)));
  const now = (after?.record.at ?? 0) + seconds * 1000;
  const { correction } = asked;
  const state = assessRequest({
    transcript,
    config: parseConfig(config).config,
    tools,
    correction,
    ancestor: after,
    now,
  });
  const { record, made, layout } = decide(
    planCut(state, asked),
    transcript.messages.map(() => 0),
  );
  const index = transcript.messages.length - 1;
  return { index, record, cut: made?.cut ?? after?.cut, contested: false, reason: made?.reason, made, layout };
}

/** A warm session that holds stale payloads and has had no cut. */
async function uncutAt(turns, options = {}) {
  let last;
  for (let turn = 1; turn <= turns; turn++) last = await decideAt(turn, { ...options, after: last });
  expect(last.cut).toBeUndefined();
  return last;
}

test("a history with nothing stale is not cut", async () => {
  expect((await decideAt(3)).made).toBeUndefined();
});

test("a history that is first seen is cut for free", async () => {
  expect((await decideAt(12)).made).toMatchObject({ kind: "evict", reason: "cold" });
});

test("on a warm cache the rent grows until it pays for a cut, and then starts again", async () => {
  const rents = [];
  let last = await uncutAt(8);
  for (let turn = 9; !last.made; turn++) {
    rents.push(last.record.rent);
    last = await decideAt(turn, { after: last });
  }
  expect(rents.length).toBeGreaterThan(3);
  expect(rents).toEqual([...new Set(rents)].sort((a, b) => a - b));
  expect([last.reason, last.record.rent]).toEqual(["price", 0]);
});

test("a retry adds no rent and makes no cut, however late it comes", async () => {
  const after = await uncutAt(10);
  expect(await decideAt(10, { after, seconds: 3600 })).toMatchObject({
    made: undefined,
    record: { rent: after.record.rent },
  });
});

test.each([
  ["the cache has expired", { seconds: 301 }, "cold"],
  ["the system prompt has changed", { fields: { system: "Another." } }, "cold"],
  ["the model has changed", { fields: { model: "claude-haiku-4-5" } }, "model"],
  ["every call is to be cut", { config: { eviction: { timing: "always" } } }, "always"],
  ["the user asks", { compress: {} }, "compress"],
  ["the provider refused the size", { correction: { window: 16_000 } }, "refused"],
  ["the recall tools are gone", { tools: null }, "settings"],
  ["nothing has changed", { seconds: 299 }, undefined],
])("the reason to cut where %s", async (_, options, reason) => {
  expect((await decideAt(11, { after: await uncutAt(10), ...options })).reason).toBe(reason);
});

test("the threshold forces a cut, whatever the price", async () => {
  const config = { compression: { threshold_tokens: 21_000 } };
  expect((await decideAt(11, { config, after: await uncutAt(9, { config }) })).reason).toBe("threshold");
});

const HARMLESS = [
  { compression: { model_thresholds: { "gpt-5": 0.3 } } },
  { compression: { threshold: 0.6 } },
  { compression: { target_ratio: 0.5 } },
  { eviction: { tools: { never_called: { evict: false } } } },
];

test.each(HARMLESS)("a change to or from %j keeps the cut, as the view would be the same", async (config) => {
  for (const first of [await decideAt(12), await decideAt(20, { compress: {} })]) {
    const turns = first.index / 2;
    const changed = await decideAt(turns + 1, { config, after: first });
    const restored = await decideAt(turns + 2, { after: changed });
    expect(first.made).toBeDefined();
    expect([changed.made, restored.made]).toEqual([undefined, undefined]);
    expect(changed.record.settings).not.toBe(first.record.settings);
    expect(restored.record).toMatchObject({ settings: first.record.settings, cut: first.cut.id });
  }
});

test.each([{ enabled: false }, { min_tokens: 5000 }, { tools: { Bash: { evict: false } } }, { protect_last_n: 99 }])(
  "a change of eviction to %j brings the originals back",
  async (eviction) => {
    const { reason, layout } = await decideAt(13, { config: { eviction }, after: await decideAt(12) });
    expect([reason, layout.edited.size]).toEqual(["settings", 0]);
  },
);

test("switching compression off undoes a summary that the user asked for", async () => {
  const after = await decideAt(20, { compress: {} });
  const { reason, layout } = await decideAt(21, { config: { compression: { enabled: false } }, after });
  expect([Boolean(after.cut.compaction), reason, layout.compaction]).toEqual([true, "settings", undefined]);
});

test("a record that holds only the hash of its settings is kept under them, and cut under others", async () => {
  const config = { eviction: { min_tokens: 5000 } };
  const stored = await uncutAt(10, { config });
  const after = { ...stored, record: { ...stored.record, customSettings: undefined } };
  expect(await decideAt(11, { config, after })).toMatchObject({
    made: undefined,
    record: { customSettings: config },
  });
  expect((await decideAt(11, { after })).reason).toBe("settings");
});
