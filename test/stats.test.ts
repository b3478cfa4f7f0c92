import { join } from "node:path";
import { expect, test } from "vitest";
import { sum } from "../src/base/lists.ts";
import { createLeantail } from "../src/index.ts";
import { Agent, EAGER } from "./support/agent.ts";
import { bash, output, read } from "./support/payloads.ts";
import { PATHS, startProvider } from "./support/provider.ts";
import { conversation, history, NO_RECALL, post, proxied, working } from "./support/proxy.ts";
import { startRig, take } from "./support/rig.ts";
import { scratchFile } from "./support/scratch-home.ts";
import { FORMATS } from "./support/wires.ts";

test("the command, the library and /metrics all total what the provider billed", async () => {
  const rig = await startRig();
  const { url } = await rig.serve();
  await take(12, [rig.session(), rig.session(), rig.session(), rig.session()], url);
  // A session with no label, a title that belongs to none, and a count, which is not billed.
  const unlabelled = conversation({ format: "anthropic" });
  for (let turn = 0; turn < 3; turn++) await unlabelled.turn(url);
  const headers = { "x-claude-code-request-class": "auxiliary" };
  for (const path of [PATHS.anthropic, `${PATHS.anthropic}/count_tokens`])
    await (
      await post(
        url + path,
        { model: "claude-opus-5-5", max_tokens: 9, messages: [{ role: "user", content: "Title?" }] },
        { headers },
      )
    ).text();

  const { billed, received } = rig.provider;
  const stats = await rig.cli.json("stats");
  const [prompt, cached] = [sum(billed, ({ tokens }) => tokens), sum(billed, (one) => one.cached)];
  expect(stats.billed).toMatchObject({
    replies: billed.length,
    promptTokens: prompt,
    cacheReadTokens: cached,
    outputTokens: 7 * billed.length,
  });
  // Opus 5.5 costs $4 in and $20 out for a million tokens. Its cache reads cost 0.05 of that, and writes 1.25.
  const { cacheWriteTokens: written } = stats.billed;
  expect(stats.billed.dollars).toBeCloseTo(
    (4 * (prompt - 0.95 * cached + 0.25 * written) + 20 * 7 * billed.length) / 1e6,
    8,
  );
  const recallRounds = received.length - 4 * 12 - 3 - 2;
  expect(recallRounds).toBeGreaterThan(0);
  expect(stats).toMatchObject({ sessions: 5, recalls: recallRounds, recallRounds, cacheHitRate: cached / prompt });

  const lean = await createLeantail({ store: join(rig.cli.home, "leantail.db") });
  expect(await lean.stats()).toEqual(stats);
  await lean.close();
  const metrics = await (await fetch(`${url}/metrics`)).text();
  const total = (name) =>
    sum([...metrics.matchAll(new RegExp(`^leantail_${name}\\S* (\\d+)$`, "gm"))], ([, count]) => Number(count));
  expect([total("billed_tokens"), total("cuts"), total("recalls")]).toEqual([
    prompt + 7 * billed.length,
    stats.cuts.length,
    recallRounds,
  ]);

  const { stdout } = await rig.cli.run("stats", "session-0", "--since", "1h");
  expect(stdout).toMatch(
    /without leantail \(estimate\).*Estimated (saving|loss).*Cache hit rate.*Recalls: \d.*turn \d+ .* (price|threshold): .*terminal.*Bash/s,
  );
  expect((await rig.cli.run("stats", "--since", "2999-01-01")).stdout).toContain("No model call");
});

async function billOf(format, turns, config) {
  const location = scratchFile();
  const { url } = await proxied({ location, config, provider: { script: working } });
  const direct = await startProvider({ script: working });
  for (const to of [url, direct.url]) {
    const client = conversation({ format, model: "claude-sonnet-4-6" });
    for (let turn = 0; turn < turns; turn++) await client.turn(to);
  }
  const lean = await createLeantail({ store: location });
  const write = format === "anthropic" ? 1.25 : 1;
  const truth = sum(direct.billed, ({ tokens, cached }) => cached * 0.1 + (tokens - cached) * write);
  return { truth, ...(await lean.stats().finally(lean.close)) };
}

test.each(FORMATS)("the untouched estimate is near what the same %s session costs without leantail", async (format) => {
  const { truth, untouchedEstimate, savedEstimate, cuts } = await billOf(format, 50, {});
  expect(cuts).not.toEqual([]);
  // The scripted provider counts the JSON around a text as tokens too, which blurs the estimate.
  expect(Math.abs(untouchedEstimate.inputUnits / truth - 1)).toBeLessThan(0.08);
  expect(savedEstimate.dollars).toBeGreaterThan(0);
});

test("a session that was left alone shows no saving, and one that lost its cache shows a loss", async () => {
  expect((await billOf("anthropic", 5, NO_RECALL)).savedEstimate).toEqual({ tokens: 0, dollars: 0, share: 0 });
  const { savedEstimate, billed, truth } = await billOf("anthropic", 20, { eviction: { timing: "always" } });
  expect(billed.inputUnits).toBeGreaterThan(truth);
  expect(savedEstimate.tokens).toBeGreaterThan(0);
  expect(Math.max(savedEstimate.dollars, savedEstimate.share)).toBeLessThan(0);
});

test("a hidden round does not make the cache look cold", async () => {
  const script = ({ request }) =>
    JSON.stringify(request.messages.at(-2) ?? "").includes("session_search")
      ? working()
      : { calls: [{ tool: "session_search", input: { query: "x" } }] };
  const { url, logged } = await proxied({ provider: { script } });
  const client = conversation({ format: "anthropic" });
  for (let turn = 0; turn < 10; turn++) await client.turn(url);
  expect(logged.filter((line) => line.includes("(cold)"))).toEqual([]);
});

test("each evicted token is counted once, by class and by tool, and a model with no price is named", async () => {
  const agent = await Agent.start({ model: "my-model", config: { eviction: { ...EAGER, keep_files_turns: 0 } } });
  await agent.turn({ calls: [read("a.ts", output("a", 3000)), bash("npm test", output("log", 1000))] });
  const view = await (await agent.work(4, { tokens: 50 })).send();
  await agent.lean.observe(view, { usage: { input_tokens: 1000 } });
  const stats = await agent.lean.stats({ sessionId: view.sessionId });
  const { file_read, test_log } = view.stats.byClass;
  expect(stats.evicted).toEqual({
    tokens: file_read + test_log,
    byClass: { file_read, test_log },
    byTool: { Read: file_read, Bash: test_log },
  });
  expect(stats).toMatchObject({
    calls: 6,
    cuts: [{ turn: 3, kind: "evict", reason: "always" }],
    unpriced: ["my-model"],
  });
  expect(stats.compressionDelay.tokens).toBe(stats.evicted.tokens);
  expect((await agent.lean.stats({ since: agent.now })).calls).toBe(1);

  await agent.restart({ models: { "my-model": { input_price: 2 } } });
  await agent.lean.observe(
    await agent.lean.assemble({ format: "anthropic", request: history("anthropic", 0, { model: "my-model" }) }),
    { usage: { input_tokens: 1e6 } },
  );
  expect((await agent.lean.stats()).billed.dollars).toBeCloseTo(2);
});
