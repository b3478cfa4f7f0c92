import { expect, test } from "vitest";
import { withModel } from "../../agents/logs/recording.ts";
import { parseConfig } from "../../base/config/parse-config.ts";
import { scriptedSession } from "../../cli/demo/scripted-session.ts";
import { replay } from "../../cli/replay/replay.ts";
import { addStats } from "./add-stats.ts";
import { explainSaving } from "./explain-saving.ts";
import { computeSavings, describePrices } from "./savings.ts";
import { tally } from "./tally.ts";

async function play(recording, settings = {}) {
  const { config } = parseConfig(settings);
  const { stats } = await replay({ recording, config, lengths: [] });
  return { stats, why: explainSaving(stats, config).join("\n") };
}

const withPauses = (recording, minutes) => ({
  ...recording,
  calls: recording.calls.map((call, index) => ({ ...call, at: call.at + Math.floor(index / 5) * minutes * 60_000 })),
});

test("a short session's loss is all put down to the recall tools", async () => {
  const { stats, why } = await play(scriptedSession(8));
  expect(stats.savedEstimate.dollars).toBeCloseTo(-stats.causes.tools.dollars, 8);
  expect(why).toMatch(/^Too short to cut: in 8 turns the history reached [\d.]+K tokens.* The recall tools cost/);
});

test.each([
  ["short pauses", withPauses(scriptedSession(30), 10), {}, /cold in 5 pauses.*Set cache.keep_alive_minutes/],
  ["long pauses", withPauses(scriptedSession(30), 300), {}, /cold in 5 pauses.*Keep-alive would not have paid/],
  [
    "a cut on every call",
    scriptedSession(30),
    { eviction: { timing: "always" } },
    /filling the cache again.*\n.*eviction.timing was always/,
  ],
  ["eviction switched off", scriptedSession(30), { eviction: { enabled: false } }, /Set eviction.enabled to true/],
  ["a model with no price", withModel(scriptedSession(8), "mine"), {}, /tools cost [\d.K]+ uncached tokens/],
])("it names %s", async (_, recording, settings, sentence) => {
  expect((await play(recording, settings)).why).toMatch(sentence);
});

test("it names a client that rewrites its history, and what the lost cache cost", () => {
  const { config } = parseConfig({});
  const [model, size] = ["claude-sonnet-4-6", { terminal: 100_000 }];
  const views = [0, 1, 2].map((at) => ({
    id: `${at}`,
    at,
    entry: { model, whole: size, sent: size, added: 0, aside: true },
  }));
  const usage = { promptTokens: 100_000, cacheReadTokens: 0, cacheWriteTokens: 100_000, outputTokens: 0 };
  const bills = views.map(({ id, at }) => ({ view: id, at, model, ...usage }));
  // Two misses of 100,000 tokens, each at 1.25 in place of 0.1 of $3 for a million.
  expect(explainSaving(tally({ sessionId: "s", ledger: { views, bills }, config }), config)).toEqual([
    expect.stringContaining("stepped aside on 3 calls"),
    expect.stringContaining("on 2 calls. The lost cache cost $0.69, 61% of the bill"),
  ]);
});

test("a model with no price changes neither the dollars nor their percentage, and gets a figure of its own", async () => {
  const [priced, unpriced] = [await play(scriptedSession(120)), await play(withModel(scriptedSession(8), "mine"))];
  const savings = computeSavings(addStats([priced.stats, unpriced.stats]));
  expect(savings.share).toBe(priced.stats.savedEstimate.share);
  expect(savings.share).toBeCloseTo(1 - savings.dollars.sent / savings.dollars.without, 10);
  expect(savings.unpricedShare).toBeCloseTo(unpriced.stats.savedEstimate.share, 10);
  expect(describePrices(savings)[0]).toMatch(/leave out mine.*That input cost \d+% more/);
});
