import { describe, expect, test } from "vitest";
import { Agent, EAGER } from "../support/agent.ts";
import {
  bash,
  handlesIn,
  output,
  placeholdersOf,
  png,
  read,
  stringsIn,
  summaryOf,
  textOf,
  withoutNeighbours,
  write,
} from "../support/payloads.ts";
import { scratchFile } from "../support/scratch-home.ts";
import { ALL_FORMATS, CONVERSE } from "../support/wires.ts";

// An agent has the strict provider check every view that it sends.
const eager = (more = {}) => Agent.start({ config: { eviction: EAGER }, ...more });
const thoughtsIn = (view) =>
  view.request.messages.flatMap(({ content }) => content).filter((block) => block.type === "thinking");

describe.each(ALL_FORMATS)("in %s", (format) => {
  test("parallel calls and their results stay or go together, on every compaction", async () => {
    const agent = await Agent.start({ format });
    for (let round = 0; round < 3; round++) {
      for (let turn = 0; turn < 6; turn++) {
        agent.reply({ calls: ["a", "b"].map((name) => bash(name, output(`${name} ${round} ${turn}`, 3700))) });
      }
      const view = await agent.compress();
      expect(view.stats.cut).toBe("compact");
      const kept = (name) => stringsIn(view.request).filter((text) => text.startsWith(`${name} ${round}`)).length;
      expect(kept("a")).toBe(kept("b"));
    }
  });

  test("results that share an id are each paired with their own call", async () => {
    const agent = await eager({ format });
    for (const name of ["first", "second", "third"])
      agent.reply({ calls: [bash(name, output(name), { id: "call_0" })] });
    const placeholders = placeholdersOf(await agent.pad(2).send());
    for (const [index, name] of ["first", "second", "third"].entries()) {
      expect(placeholders[index]).toContain(`Bash \`${name}\``);
      expect((await agent.lean.recall({ handle: placeholders[index] })).text).toBe(output(name));
    }
  });

  test("a heavy argument is dropped by its key, and its result carries the notice", async () => {
    const agent = await eager({ format });
    const view = await agent
      .reply({ calls: [write("a.ts", output("source", 30_000))] })
      .pad(2)
      .send();
    expect(view.request[agent.wire.key].flatMap(agent.wire.authored).slice(0, 2)).toEqual(["a.ts", "On to step 1."]);
    const [notice] = placeholdersOf(view);
    // On Converse, the notice is a block of its own in the result.
    const texts = stringsIn(view.request);
    const result = format === CONVERSE ? `${texts[texts.indexOf(notice) - 1]}\n${notice}` : notice;
    expect(result).toMatch(/Written\.\n\[evicted: Write `a.ts` · tool_args .* argument content: session_recall/);
    expect((await agent.lean.recall({ handle: notice, limit: 1e6 })).text).toBe(output("source", 30_000));
  });

  test("an image is priced by its pixels, not by its base64", async () => {
    const agent = await Agent.start({ format });
    const view = await agent
      .reply({ calls: [bash("screenshot", "done", { image: png(1280, 720, 1_000_000) })] })
      .send();
    expect(view.stats.tokensBefore).toBeGreaterThan(1000);
    expect(view.stats.tokensBefore).toBeLessThan(1400);
  });

  test("between rare cuts, every view repeats the one before byte for byte, across restarts", async () => {
    const agent = await Agent.start({ format, store: scratchFile() });
    for (let stretch = 0; stretch < 10; stretch++) await (await agent.work(12)).restart();
    const broken = agent.views.filter((view, index) => index && !agent.extends(view, agent.views[index - 1]));
    expect(broken.map(({ stats }) => stats.cut)).toEqual(agent.cuts);
    expect(broken.length).toBeGreaterThan(0);
    expect(broken.length).toBeLessThan(8);
  });
});

test("a model that does not bind thinking keeps every block as it came", async () => {
  const agent = await (await eager()).work(6, { thinking: "Let me see." });
  const view = await agent.send();
  expect(view.stats.cut).toBe("evict");
  expect(thoughtsIn(view)).toEqual(thoughtsIn({ request: agent.request }));
});

test("a cut removes bound thinking whole and for good, and keeps what is thought after it", async () => {
  const agent = await (await Agent.start({ model: "claude-opus-5-5" })).work(20, { thinking: "before" });
  const cut = await agent.compress();
  expect(thoughtsIn(cut)).toEqual([]);
  expect(cut.request.messages.at(-2).content).toEqual(agent.items.at(-2).content.slice(1));
  await agent.work(2, { thinking: "after" });
  expect(thoughtsIn(await agent.send()).map(({ thinking }) => thinking)).toEqual(["after", "after"]);
});

test("with manual thinking on a binding model, a cut waits for the user to speak", async () => {
  const agent = await eager({
    model: "claude-opus-5-5",
    fields: { thinking: { type: "enabled", budget_tokens: 1024 } },
  });
  await agent.work(8, { thinking: "hm" });
  expect(agent.cuts).toEqual([]);
  await agent.turn({ thinking: "hm", text: "Done." });
  expect((await agent.say("Next.").send()).stats.cut).toBe("evict");
});

test("a reasoning item stays with its call", async () => {
  const agent = await (await eager({ format: "openai-responses", model: "gpt-6.2" })).work(20, {
    text: undefined,
    thinking: "opaque",
  });
  for (const { request } of [await agent.send(), await agent.compress()]) {
    const count = (type) => request.input.filter((item) => item.type === type).length;
    expect(count("reasoning")).toBe(count("function_call"));
    expect(count("reasoning")).toBeGreaterThan(0);
  }
});

test("an old failure keeps its flag and its telling line, even with exit code 0", async () => {
  const agent = await eager();
  const silent = bash("./deploy", `Exit code 0\n${output("deploy", 2000, "TypeError: bucket is undefined")}`);
  const flagged = bash("make", `Exit code 2\n${output("make")}\nno rule for target`, { isError: true });
  const view = await agent
    .reply({ calls: [silent, flagged] })
    .pad(3)
    .send();
  const [first, second] = view.request.messages[2].content;
  expect(first.content).toMatch(/^\[evicted: .* error .*\n> TypeError: bucket is undefined/);
  expect(second).toMatchObject({ is_error: true, content: expect.stringMatching(/exit 2 .*\n> no rule for target/) });
});

test("a refused call keeps its first line, which says why", async () => {
  const agent = await eager();
  agent.reply({ calls: [bash("patch", `Verification failed: no such lines\n${output("hunk")}`, { isError: true })] });
  expect(placeholdersOf(await agent.pad(3).send())[0]).toContain("> Verification failed: no such lines");
});

test("where a tool says that a file is unchanged, the evicted copy says how to recall it", async () => {
  const agent = await eager();
  agent.reply({ calls: [read("notes.md", output("notes"))] }).pad(3);
  const view = await agent.reply({ calls: [read("notes.md", "File unchanged since the last read.")] }).send();
  const placeholder = placeholdersOf(view).find((text) => text.includes("Read `notes.md`"));
  const { text } = await agent.tool("session_recall", { handle: handlesIn(placeholder)[0] });
  expect(withoutNeighbours(text)).toBe(output("notes"));
});

test.each(["session_recall", "mcp__leantail__session_recall", "leantail_session_search"])(
  "fresh output of %s reaches the model whole",
  async (tool) => {
    const agent = await eager();
    const view = await agent
      .reply({ calls: [{ tool, input: {}, result: output("recalled", 6000) }] })
      .pad(6)
      .send();
    expect(view.stats.cut).toBe("evict");
    expect(textOf(view)).toContain(output("recalled", 6000));
  },
);

test.each([0, 1])("no truncation splits an emoji (shifted by %i)", async (shift) => {
  const emoji = `${"x".repeat(shift)}${"😀".repeat(9000)}`;
  const agent = await eager({
    opening: emoji,
    model: "small",
    config: { eviction: EAGER, models: { small: { context_length: 60_000 } } },
  });
  agent.reply({
    text: emoji,
    calls: [bash(emoji, emoji), bash("x", `Error: ${emoji}`), write(emoji.slice(0, 400 + shift), emoji)],
  });
  agent.say("Go on.").pad(12);
  const views = [await agent.send(), await agent.compress(emoji)];
  views.push(await agent.reply({ calls: [bash("cat", emoji.repeat(9))] }).send());
  expect(textOf(views[2])).toContain("clipped to fit");
  const { text } = await agent.tool("session_search", { query: "😀" });
  for (const shown of [...views.map(textOf), text]) expect(shown.isWellFormed()).toBe(true);
});

test("Chinese costs about a token for each character, and reported usage corrects the estimate", async () => {
  const agent = await Agent.start({ opening: "数据库迁移".repeat(2000) });
  const view = await agent.send();
  expect(view.stats.tokensBefore).toBeCloseTo(10_000, -3);
  await agent.lean.observe(view, { usage: { input_tokens: 1000, cache_read_input_tokens: 14_000 } });
  expect((await agent.reply({ text: "好" }).say("继续").send()).stats.tokensBefore).toBeCloseTo(15_000, -3);
});

test.each(["字", "a", " ", "a.", "/", "\n", "Error: ", "token="])(
  "a million-character run of %j is evicted, summarised and recalled",
  async (unit) => {
    const run = "".padEnd(1_000_000, unit);
    const agent = await eager();
    await agent
      .reply({ calls: [bash("cat big", run)] })
      .pad(20)
      .send();
    const view = await agent.compress();
    expect(view.stats.tokensAfter).toBeLessThan(60_000);
    const [hit] = await agent.lean.search({ query: "cat big" });
    expect(hit.target).toBe("cat big");
  },
);

test("a switch from a 1M to a 400K model stays lean, with a tail of 10,000", async () => {
  const agent = await Agent.start({ config: { compression: { threshold: 0.85 } } });
  const tailOf = ({ request }) => JSON.stringify(request.messages.slice(1)).length / 3;
  const large = await agent.pad(60).compress();
  expect(large.stats.budgets).toMatchObject({ tailTokens: 25_000, tailCeiling: 37_500 });
  expect(tailOf(large)).toBeGreaterThan(20_000);
  agent.model = "gpt-5.2";
  const small = await agent.pad(5).compress();
  expect(small.stats.budgets).toEqual({
    contextLength: 400_000,
    thresholdTokens: 340_000,
    tailTokens: 10_000,
    tailCeiling: 15_000,
  });
  expect(tailOf(small)).toBeLessThan(11_000);
});

test("a threshold of 0.6 on a 262K window fires at 0.6", async () => {
  const config = {
    compression: { threshold: 0.6, early: false },
    eviction: { enabled: false },
    models: { m: { context_length: 262_144 } },
  };
  const agent = await (await Agent.start({ model: "m", config })).work(18, { tokens: 10_000 });
  const fired = agent.views.findIndex(({ stats }) => stats.cut === "compact");
  expect(agent.views[fired].stats.tokensBefore).toBeGreaterThanOrEqual(157_286);
  expect(agent.views[fired - 1].stats.tokensBefore).toBeLessThan(157_286);
});

test("the client's four cache marks stay where they are, and none is added", async () => {
  const agent = (await eager()).pad(20);
  for (const index of [2, 36]) agent.items[index].content[0].cache_control = { type: "ephemeral" };
  const marked = ({ messages }) =>
    messages.flatMap(({ content }, index) => (content.at(-1).cache_control ? [messages.length - index] : []));
  expect(marked((await agent.send()).request)).toEqual(marked(agent.request));
  const { request } = await agent.compress();
  expect(marked(request)).toEqual([request.messages.length, 5, 1]);
});

test("conversations that share a label and an opening share no cut", async () => {
  const store = scratchFile();
  const [parent, child] = [
    await Agent.start({ store, sessionId: "shared" }),
    await Agent.start({ store, sessionId: "shared" }),
  ];
  await parent.pad(30).compress();
  const view = await child.reply({ text: "Another reply." }).say("Go on.").send();
  expect(view.request).toEqual(child.request);
  expect(summaryOf(await parent.pad(1).send())).toBe(summaryOf(parent.views[0]));
});

test("an unlabelled session is named by its first reply, and keeps that name", async () => {
  const [one, other] = [await Agent.start(), await Agent.start()];
  const { sessionId } = await one.pad(1).send();
  expect((await other.reply({ text: "Other." }).say("Hm.").send()).sessionId).not.toBe(sessionId);
  one.items.push(...one.wire.system("A reminder."));
  expect((await one.pad(3).send()).sessionId).toBe(sessionId);
});

test("after the client compacts by itself, no old summary is sent and the archive stays searchable", async () => {
  const agent = await Agent.start({ sessionId: "kept" });
  await agent
    .reply({ calls: [bash("cat", output("old", 2000, "zanzibar"))] })
    .pad(30)
    .compress();
  agent.items = [];
  const view = await agent.say("The client's own summary.").pad(1).send();
  expect(view.request).toEqual(agent.request);
  expect((await agent.tool("session_search", { query: "zanzibar" })).text).toContain("zanzibar");
});
