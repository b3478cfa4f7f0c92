import { expect, test } from "vitest";
import { Agent, EAGER } from "./support/agent.ts";
import { bash, output, placeholdersOf, png, read, textOf, write } from "./support/payloads.ts";
import { scratchFile } from "./support/scratch-home.ts";
import { FORMATS } from "./support/wires.ts";

const start = (eviction = {}, more = {}) => Agent.start({ config: { eviction: { ...EAGER, ...eviction } }, ...more });
const reasonsOf = (agent) => agent.views.flatMap(({ stats }) => stats.reason ?? []);

test.each(FORMATS)("every class of payload is evicted and counted in %s", async (format) => {
  const agent = await start({}, { format });
  const calls = [
    bash("ls -R", output("ls"), { image: png(1280, 720) }),
    bash("npm test", `${output("test")}\nTests: 84 passed\nDone`),
    read("a.ts", output("a")),
    write("b.ts", output("b", 30_000)),
    { tool: "mcp__docs__fetch", input: {}, result: output("docs") },
    { tool: "Grep", input: { pattern: "x" }, result: output("grep") },
  ];
  const view = await agent.reply({ calls }).pad(2, { tokens: 10 }).send();
  const { byClass, tokensEvicted, tokensBefore, tokensAfter, compressionDelay } = view.stats;
  expect(Object.keys(byClass).filter((name) => byClass[name] < 1000)).toEqual([]);
  expect(tokensEvicted).toBe(tokensBefore - tokensAfter);
  expect(compressionDelay).toEqual({ tokens: tokensEvicted, turns: expect.closeTo(3, 0) });
  for (const preview of ["> Tests: 84 passed", "> 125 lines", "> image/png, 1280×720"])
    expect(textOf(view)).toContain(preview);

  const image = await agent.lean.recall({ handle: /· media .*/.exec(textOf(view))[0] });
  expect(image.media).toEqual({ mediaType: "image/png", data: png(1280, 720) });
});

test("a placeholder gives the tool, message, time, size, preview, handle and the anchors that the view lacks", async () => {
  const agent = await start();
  await agent
    .reply({
      calls: [
        bash("npm test", output("log", 2000, "FAIL rotateRefreshToken TOKEN_SKEW_MS\nat src/auth/store.ts keptInView")),
      ],
    })
    .send();
  const [placeholder] = placeholdersOf(await agent.pad(2, { text: "See keptInView." }).send());
  expect(placeholder).toMatch(
    /^\[evicted: Bash `npm test` · test_log · message 3 · 12:00:01Z · 2,0\d\d tokens · error · session_recall r_\w{12}\]\n> FAIL rotateRefreshToken TOKEN_SKEW_MS.*\nnames: src\/auth\/store.ts$/,
  );
});

test.each([
  [{ protect_last_n: 8 }, 6],
  [{ min_age_turns: 7 }, 3],
  [{ min_tokens: 2500 }, 0],
  [{ enabled: false }, 0],
  [{ tools: { Bash: { evict: false } } }, 0],
  [{ tools: { "B*": { min_age_turns: 8 } } }, 2],
  [{ tools: { Bash: { min_age_turns: 6 }, "*": { min_age_turns: 9 } } }, 4],
])("with %j, %i of ten results are evicted", async (settings, count) => {
  expect(placeholdersOf(await (await start(settings)).pad(10).send())).toHaveLength(count);
});

test("an error stays whole for keep_errors_turns, though no client flagged it", async () => {
  const agent = await start({ keep_errors_turns: 5 });
  const log = `${output("build")}\nProcess exited with code 3`;
  expect(
    textOf(
      await agent
        .reply({ calls: [bash("build", log)] })
        .pad(4)
        .send(),
    ),
  ).toContain(log);
  expect(textOf(await agent.pad(1).send())).not.toContain(log);
});

test("a skill stays", async () => {
  const agent = (await start()).reply({ calls: [{ tool: "Skill", input: {}, result: output("skill") }] });
  expect(textOf(await agent.pad(6).send())).toContain(output("skill"));
});

test("a cut waits until the rent paid reaches its cost, and a retry pays none", async () => {
  const [agent, retrying] = [await start({ timing: "priced" }), await start({ timing: "priced" })];
  await agent.work(14);
  for (let turn = 0; turn < 14; turn++) {
    await retrying.send();
    await retrying.work(1);
  }
  expect(new Set(reasonsOf(agent))).toEqual(new Set(["price"]));
  expect(agent.cuts.length).toBeLessThan(5);
  expect(retrying.views.at(-1).stats.tokensAfter).toBe(agent.views.at(-1).stats.tokensAfter);
  expect(retrying.cuts).toEqual(agent.cuts);
});

test.each([
  ["cold", (agent) => Object.assign(agent, { now: agent.now + 301_000 })],
  ["cold", (agent) => Object.assign(agent, { fields: { system: "Another prompt." } })],
  ["model", (agent) => Object.assign(agent, { model: "claude-opus-4-6" })],
])("a cut is free once the cache is lost (%s)", async (reason, loseCache) => {
  const agent = await (await start({ timing: "priced" })).work(2);
  await loseCache(agent).send();
  expect(reasonsOf(agent)).toEqual([reason]);
});

test("a model with no cache discount is cut on every call", async () => {
  const config = {
    eviction: { ...EAGER, timing: "priced" },
    models: { m: { cache_read_ratio: 1, cache_write_ratio: 1 } },
  };
  expect((await (await Agent.start({ model: "m", config })).work(8)).cuts).toHaveLength(6);
});

test("switching off restores the originals", async () => {
  const agent = (await start({}, { store: scratchFile() })).pad(30);
  await agent.compress();
  await agent.restart({ eviction: { enabled: false }, compression: { enabled: false } });
  const view = await agent.pad(1).send();
  expect(view.stats.reason).toBe("settings");
  expect(view.request).toEqual(agent.request);
});

test("parallel requests on one conversation agree on one cut", async () => {
  const store = scratchFile();
  const agents = [await start({}, { store }), await start({}, { store, now: 0 })];
  const [one, other] = await Promise.all(agents.map((agent) => agent.pad(6).send()));
  expect(one.request).toEqual(other.request);
  expect(placeholdersOf(one)).toHaveLength(5);
});

test("a newest result that alone overflows the window keeps its head, its tail and a handle", async () => {
  const agent = await Agent.start({ model: "m", config: { models: { m: { context_length: 20_000 } } } });
  const view = await agent.reply({ calls: [bash("cat", `HEAD${output("big", 50_000)}TAIL`)] }).send();
  const { content } = view.request.messages[2].content[0];
  expect(content).toMatch(/^HEAD.*clipped to fit the context window.*TAIL$/s);
  expect(view.stats.tokensAfter).toBeLessThan(20_000);
  expect((await agent.lean.recall({ handle: content })).length).toBe(output("big", 50_000).length + 8);
});

test.each([
  ["cat src/a.ts && npm test", "FAIL src/a.test.ts"],
  ["cargo test", "test parse::empty ... FAILED"],
])("a recent failure of `%s` stays whole, with no flag and no exit code", async (command, line) => {
  const agent = (await start({ keep_errors_turns: 12 })).reply({ calls: [bash(command, output("log", 2000, line))] });
  expect(textOf(await agent.pad(6).send())).toContain(output("log", 2000, line));
});
