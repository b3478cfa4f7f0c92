import { expect, test } from "vitest";
import { Agent } from "./support/agent.ts";
import { bash, output, prose, read, summaryOf, textOf } from "./support/payloads.ts";
import { ALL_FORMATS } from "./support/wires.ts";

test("the summary has all four parts", async () => {
  const agent = (await Agent.start()).pad(1);
  const todos = [{ content: "Rename the queue", status: "pending" }];
  agent.reply({
    calls: [
      read("src/queue.ts", output("queue")),
      bash("grep -r Retry", output("hit", 2000, "class RetryQueue")),
      { tool: "TodoWrite", input: { todos }, result: "ok" },
    ],
  });
  agent.reply({ text: "The queue drops jobs under load." }).say("Then fix it.");
  const sections = summaryOf(await agent.pad(30).compress())
    .split("\n## ")
    .slice(1);
  expect(sections).toEqual([
    expect.stringMatching(
      /^The conversation.*Fix the build\..*read src\/queue.ts.*drops jobs under load\..*Then fix it\./s,
    ),
    expect.stringMatching(/^Open state.*\[pending\] Rename the queue/s),
    expect.stringMatching(/^Anchor index.*elsewhere: .*RetryQueue/s),
    expect.stringMatching(/^Recovery.*session_search\(.*session_recall\(/s),
  ]);
});

test("a focus gets material into the summary that would otherwise be left out", async () => {
  const summarise = async (focus) => {
    const agent = (await Agent.start())
      .reply({ text: `${prose("aside", 12)}\nThe webhook signs with the old key.\n${prose("note", 12)}` })
      .say("Go on.");
    for (let turn = 0; turn < 300; turn++) agent.reply({ text: prose(`finding ${turn}`, 20) }).say("Go on.");
    return summaryOf(await agent.compress(focus));
  };
  expect(await summarise()).not.toContain("webhook signs");
  expect(await summarise("webhooks")).toContain("The webhook signs with the old key.");
});

test("a 540K history goes under 60K in lean mode, and keeps a 170K tail in legacy mode", async () => {
  const compress = async (tail_mode) =>
    (await Agent.start({ config: { compression: { tail_mode, threshold: 0.85 } } })).pad(270).compress();
  const lean = await compress("lean");
  expect(lean.stats.tokensBefore).toBeGreaterThan(540_000);
  expect(lean.stats.tokensAfter).toBeLessThanOrEqual(60_000);
  const { request } = await compress("legacy");
  expect(request.messages.slice(1).length / 2).toBe(83);
  expect(JSON.stringify(request)).not.toContain("[evicted");
});

test.each([
  [{}, true],
  [{ early: false }, false],
  [{ tail_mode: "legacy" }, false],
  [{ enabled: false }, false],
])("with %j, prose far under the threshold is compacted early: %s", async (compression, compacts) => {
  const agent = await Agent.start({ config: { compression } });
  const view = await agent.pad(80, { text: output("prose", 2000), tokens: 10 }).send();
  expect(view.stats.cut).toBe(compacts ? "compact" : "none");
});

test.each([
  [{ idle_compact_after_seconds: 60 }, 60, "compact"],
  [{ idle_compact_after_seconds: 60 }, 59, "none"],
  [{ idle_compact_after_seconds: 60, enabled: false }, 60, "none"],
  [{}, 200, "none"],
])("with %j, a pause of %i seconds on a warm cache leads to this cut: %s", async (compression, seconds, cut) => {
  const agent = await Agent.start({ config: { compression } });
  const before = await agent.pad(20, { text: output("prose", 2000), tokens: 10 }).send();
  expect(before.stats.cut).toBe("none");
  agent.now += (seconds - 1) * 1000;
  const { stats } = await agent.pad(1, { tokens: 10 }).send();
  expect([stats.cut, stats.reason]).toEqual([cut, cut === "compact" ? "idle" : undefined]);
});

/** Which of the user's three last requests stand in the tail. Work of this many turns follows each. */
async function requestsInTail(min_tail_user_messages, { turns = 3, method = "compress" } = {}) {
  const agent = await Agent.start({ config: { compression: { min_tail_user_messages } } });
  const requests = ["Rename the queue.", "Update the docs.", "Tag the release."];
  const work = { text: output("prose", 2000), tokens: 10 };
  agent.pad(80, work);
  for (const request of requests) agent.reply({ text: "Done." }).say(request).pad(turns, work);
  const view = await agent.send(method);
  expect(view.stats.cut).toBe("compact");
  return requests.filter((request) => JSON.stringify(view.request.messages.slice(1)).includes(request));
}

test("min_tail_user_messages extends the tail to that many of the user's messages, up to its ceiling", async () => {
  expect(await requestsInTail(0, { turns: 5 })).toEqual(["Update the docs.", "Tag the release."]);
  expect(await requestsInTail(3, { turns: 5 })).toEqual(["Rename the queue.", "Update the docs.", "Tag the release."]);
  expect(await requestsInTail(3, { turns: 12 })).toEqual(["Tag the release."]);
});

test("an early compaction ignores min_tail_user_messages", async () => {
  const early = { method: "assemble" };
  expect(await requestsInTail(3, early)).toEqual(await requestsInTail(0, early));
  expect(await requestsInTail(3, early)).not.toContain("Rename the queue.");
});

test("the open state quotes a recent error whose turn has been summarised", async () => {
  const log = `Exit code 1\n${output("failing", 400)}`;
  const agent = (await Agent.start()).pad(10).reply({ calls: [bash("make", log)] });
  expect(summaryOf(await agent.pad(6, { tokens: 8000 }).compress())).toContain(log);
});

// Gemini has no system messages in its history.
test.each(ALL_FORMATS.filter((format) => format !== "gemini"))(
  "system messages survive compaction in valid places in %s",
  async (format) => {
    const agent = (await Agent.start({ format })).pad(2);
    agent.items.push(...agent.wire.system("Answer in French."));
    agent.pad(30).items.push(...agent.wire.system("The trailing one."));
    const view = await agent.compress();
    expect(view.request[agent.wire.key]).toContainEqual(agent.wire.system("Answer in French.")[0]);
    expect(view.request[agent.wire.key].at(-1)).toEqual(agent.wire.system("The trailing one.")[0]);
  },
);

test("a turn that loaded a tool survives compaction", async () => {
  const reference = { type: "tool_reference", tool_name: "Deploy" };
  const agent = (await Agent.start()).pad(2).reply({ calls: [{ tool: "ToolSearch", input: {}, result: [reference] }] });
  expect((await agent.pad(30).compress()).request.messages[2].content[0].content).toEqual([reference]);
});

test("blocks and fields that leantail does not know pass through an edited message", async () => {
  const agent = (await Agent.start()).pad(20);
  Object.assign(agent.items[2], { future: 1 }).content.push({ type: "hologram", depth: 3 });
  const { request } = await agent.send();
  expect(request.messages[2]).toMatchObject({
    future: 1,
    content: [{ content: expect.stringContaining("[evicted") }, { depth: 3 }],
  });
});

test.each([
  ["openai-responses", { previous_response_id: "resp_1" }],
  [
    "anthropic",
    { context_management: { edits: [{ type: "clear_tool_uses_20250919" }, { type: "compact_20260112" }] } },
  ],
])("a history that the provider manages passes through, and leantail says why once (%s)", async (format, fields) => {
  const agent = await (await Agent.start({ format, fields })).pad(60).work(2);
  expect(textOf(await agent.send())).toBe(textOf(agent));
  expect(agent.warnings[0]).toContain("left to the provider");
  expect(new Set(agent.warnings).size).toBe(agent.warnings.length);
});
