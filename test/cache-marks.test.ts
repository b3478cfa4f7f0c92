import { createAnthropic } from "@ai-sdk/anthropic";
import { ChatAnthropic } from "@langchain/anthropic";
import { generateText, stepCountIs, tool, wrapLanguageModel } from "ai";
import { createAgent, tool as langchainTool } from "langchain";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { leantail } from "../src/ai-sdk.ts";
import { parseConfig } from "../src/base/config/parse-config.ts";
import { layOut, toRewrite } from "../src/core/policy/layout.ts";
import { planMarks } from "../src/core/policy/plan-marks.ts";
import { assessRequest } from "../src/core/policy/request-state.ts";
import { buildTranscript } from "../src/core/transcript/build-transcript.ts";
import { codecFor, readRequest } from "../src/formats/index.ts";
import { leantailMiddleware } from "../src/langchain.ts";
import { Agent } from "./support/agent.ts";
import { bash, output } from "./support/payloads.ts";
import { PATHS, startProvider } from "./support/provider.ts";
import { history, KEY, NO_RECALL, proxied } from "./support/proxy.ts";
import { refuseIf } from "./support/strict/refusal.ts";

const MINUTE = 60_000;
const system = "You are a careful coding agent. ".repeat(300);
const [MARKED, UNMARKED] = [{ system }, { system, marks: false }];

/** Each mark as the path of its block, with its lifetime if it names one. */
function marksIn(value, path = []) {
  if (typeof value !== "object" || !value) return [];
  const mark = value.cache_control ?? value.prompt_cache_breakpoint;
  const inside = Object.entries(value).flatMap(([key, inner]) => marksIn(inner, [...path, key]));
  return mark ? [...inside, [path.join(".") || "request", mark.ttl].join(" ").trim()] : inside;
}
const marksOf = ({ request }) => marksIn(request).sort();
const refusingMarks = (request) => refuseIf(marksIn(request).length, "cache_control: Extra inputs are not permitted");

/** Takes turns of work with this many minutes before each, and gives every view's marks. */
async function paced(agent, gaps, before = () => {}) {
  for (const minutes of gaps) {
    agent.now += minutes * MINUTE;
    before();
    await agent.work(1, { tokens: 500 });
  }
  return agent.views.map(marksOf);
}

describe("a client that sets no marks", () => {
  test.each([
    ["anthropic", ["messages.2.content.0", "system.0"]],
    ["openai-chat", ["messages.0.content.0", "messages.3.content.0"]],
  ])("gets them in %s from its second call on", async (format, marks) => {
    expect(await paced(await Agent.start({ format, client: UNMARKED }), [0, 0])).toEqual([[], marks]);
  });

  test("is cut as rarely as one that sets its own", async () => {
    const cutsOf = async (options) => (await (await Agent.start(options)).work(25)).cuts.length;
    const own = await cutsOf({ client: MARKED });
    expect(await cutsOf({ client: UNMARKED })).toBe(own);
    expect(await cutsOf({ client: UNMARKED, config: { cache: { marks: false } } })).toBeGreaterThan(own * 3);
  });

  test.each([
    ["the setting is off", { config: { cache: { marks: false } } }, 0],
    ["it is only watched", { config: { mode: "watch" } }, 0],
    ["its model takes none", { model: "glm-5.4" }, 0],
    ["its user always pauses", {}, 10],
  ])("gets none if %s", async (_, options, minutes) => {
    const agent = await Agent.start({ client: UNMARKED, ...options });
    expect((await paced(agent, Array(4).fill(minutes))).flat()).toEqual([]);
  });

  test("gets none if its system prompt changes on each call", async () => {
    const agent = await Agent.start();
    const change = () => (agent.client = { marks: false, system: `${agent.now} ${system}` });
    expect((await paced(agent, [0, 0, 0, 0], change)).flat()).toEqual([]);
  });

  test("gets none on a history that it keeps rewriting", async () => {
    const agent = await Agent.start({ client: UNMARKED, sessionId: "clock" });
    const change = () => (agent.items[0] = agent.wire.user(`It is ${agent.now}. Fix the build.`)[0]);
    expect((await paced(agent, Array(8).fill(0), change)).at(-1)).toEqual(["system.0"]);
  });

  test("loses them once its calls no longer come in time", async () => {
    const marks = await paced(await Agent.start({ client: UNMARKED }), [0, 0, 90, 90, 90, 90]);
    expect([marks[1].length, marks.at(-1)]).toEqual([2, []]);
  });

  test("gets none if something further on sets them", async () => {
    const agent = await (await Agent.start({ client: UNMARKED })).work(1);
    await agent.lean.observe(agent.views[0], { usage: { input_tokens: 5, cache_creation_input_tokens: 3200 } });
    expect(marksOf(await agent.send())).toEqual([]);
  });
});

test("a client that marks only its system prompt gets a mark at the end", async () => {
  const fields = { system: [{ type: "text", text: system, cache_control: { type: "ephemeral" } }] };
  const marks = await paced(await Agent.start({ client: UNMARKED, fields }), [0, 0]);
  expect(marks).toEqual([["system.0"], ["messages.2.content.0", "system.0"]]);
});

test("a turn of more than 20 blocks keeps a mark where the last prompt ended", async () => {
  const agent = await (await Agent.start({ client: MARKED })).work(2);
  await agent.turn({ calls: Array.from({ length: 12 }, (_, index) => bash(`ls ${index}`, "ok")) });
  expect(marksOf(await agent.send())).toEqual(["messages.4.content.0", "messages.6.content.11", "system.0"]);
});

test("a client that uses all four marks keeps them, and gets no fifth", async () => {
  const fields = {
    system: [system, "b", "c"].map((text) => ({ type: "text", text, cache_control: { type: "ephemeral" } })),
  };
  const agent = await (await Agent.start({ fields })).work(20);
  expect(marksOf(await agent.compress())).toHaveLength(4);
});

test.each([
  ["anthropic", "claude-sonnet-4-6", "messages.0.content.0"],
  ["openai-chat", "gpt-6.3-astra", "messages.1.content.0"],
  ["openai-responses", "gpt-6.3-astra", "input.0.content.0"],
])("a summary in %s has a mark of its own", async (format, model, place) => {
  const agent = await (await Agent.start({ format, model })).work(2);
  await agent.pad(25).compress();
  expect(marksOf(await agent.send()).some((mark) => mark.startsWith(place.slice(0, -1)))).toBe(true);
});

describe("a summary's front", () => {
  const request = history("anthropic", 6, { system });
  const transcript = buildTranscript(readRequest("anthropic", request));
  const state = assessRequest({ transcript, config: parseConfig({}).config, now: 0 });
  const codec = codecFor("anthropic");
  const layoutOf = (pieces) => {
    const front = pieces.slice(1).map((_, index) => pieces.slice(0, index + 1).join("").length);
    return layOut(
      transcript,
      { compaction: { summary: pieces.join(""), front, tailStart: 9, survivors: [] }, edits: [] },
      [],
    );
  };
  function viewAfter(before, pieces, longGain = undefined) {
    const [layout, habits] = [layoutOf(pieces), { allowed: true, depth: "end", longGain }];
    const view = codec.write(request, transcript.conversation, toRewrite(layout));
    const decision = { layout, record: { ...state.record, habits }, made: {} };
    const marks = planMarks({ ...state, layout: layoutOf(before) }, decision, codec.marker.read(view, "anthropic"));
    return { request: codec.marker.write(view, marks, "anthropic") };
  }

  test("is sent piece by piece, with a mark on the last", () => {
    const view = viewAfter(["a", "rest"], ["a", "b", "rest"]);
    expect(view.request.messages[0].content.map(({ text }) => text)).toEqual(["a", "b", "rest"]);
    expect(marksOf(view)).toContain("messages.0.content.1");
  });

  test("is marked where the last cut left it, if that is beyond the look-back", () => {
    const view = viewAfter(["a", "rest"], ["a", ...Array(22).fill("b"), "rest"]);
    expect(marksOf(view)).toEqual([
      "messages.0.content.0",
      "messages.0.content.22",
      "messages.4.content.0",
      "system.0",
    ]);
  });

  test("lasts an hour where that has paid, and so does all before it", () => {
    const view = viewAfter(["a", "rest"], ["a", "rest"], { fixed: 1, front: 1 });
    expect(marksOf(view)).toEqual([
      "messages.0.content.0 1h",
      "messages.0.content.1",
      "messages.4.content.0",
      "system.0 1h",
    ]);
  });
});

describe("the longer lifetime", () => {
  test("goes to the system prompt from the first pause on", async () => {
    const marks = await paced(await Agent.start({ client: MARKED }), [0, 0, 10, 0]);
    expect(marks.map((one) => one.at(-1))).toEqual(["system.0", "system.0", "system.0 1h", "system.0 1h"]);
  });

  test.each([
    ["pauses that outlast it", "claude-sonnet-4-6", 90],
    ["a model that lacks it on some routes", "claude-sonnet-4-20250514", 10],
  ])("is not asked for with %s", async (_, model, minutes) => {
    const marks = await paced(await Agent.start({ client: MARKED, model }), [0, 0, minutes, minutes]);
    expect(marks.flat().join()).not.toContain("1h");
  });
});

describe("the bill", () => {
  async function statsAfter(client, calls) {
    const agent = await Agent.start({ client, sessionId: "billed" });
    for (const [minutes, usage] of calls) {
      await paced(agent, [minutes]);
      await agent.lean.observe(agent.views.at(-1), { usage });
    }
    return agent.lean.stats({ sessionId: "billed" });
  }
  const used = (read, written, more = {}) => ({
    cache_read_input_tokens: read,
    cache_creation_input_tokens: written,
    ...more,
  });

  test("sets an unmarked client beside no cache at all", async () => {
    const { billed, untouchedEstimate } = await statsAfter(UNMARKED, [
      [0, { input_tokens: 3000 }],
      [0, used(0, 4000)],
      [0, used(4000, 1000)],
    ]);
    expect([billed.inputUnits, untouchedEstimate.inputUnits]).toEqual([3000 + 5000 + 400 + 1250, 12_000]);
  });

  test("prices an hour's writes as they are reported, and direct without the hour", async () => {
    const { billed, untouchedEstimate } = await statsAfter(MARKED, [
      [0, used(0, 3000)],
      [10, used(0, 4000, { cache_creation: { ephemeral_1h_input_tokens: 2800 } })],
      [10, used(2800, 2200, { cache_creation: { ephemeral_1h_input_tokens: 0 } })],
    ]);
    expect([billed.inputUnits, untouchedEstimate.inputUnits]).toEqual([3750 + 5600 + 1500 + 280 + 2750, 15_000]);
  });
});

test("a route that refuses the marks gets one repair, and no more marks in any session", async () => {
  const { post, provider } = await proxied({ config: NO_RECALL, provider: { check: refusingMarks, cacheMs: 0 } });
  for (const session of ["one", "two"]) {
    for (const turns of [1, 2, 3, 4]) {
      const request = history("openai-chat", turns);
      const reply = await post(PATHS["openai-chat"], request, { headers: { "x-leantail-session": session } });
      expect([reply.status, await reply.text()]).toEqual([200, expect.stringContaining("Done.")]);
    }
  }
  expect([provider.refusals.length, provider.received.length]).toEqual([1, 9]);
});

test("a breakpoint that is refused late in a cached session is repaired too", async () => {
  const error = {
    message: "Unknown parameter: 'input[0].content[0].prompt_cache_breakpoint'.",
    code: "unknown_parameter",
  };
  const { post, provider } = await proxied({
    config: { ...NO_RECALL, compression: { threshold_tokens: 30_000 }, eviction: { enabled: false } },
  });
  for (const turns of [1, 2, 3, 20]) {
    if (turns === 20)
      provider.raw = (outgoing) => {
        provider.raw = undefined;
        outgoing.writeHead(400).end(JSON.stringify({ error: { ...error, param: "input[0]" } }));
      };
    const reply = await post(PATHS["openai-responses"], history("openai-responses", turns, { model: "gpt-6.3-astra" }));
    expect([reply.status, await reply.text()]).toEqual([200, expect.stringContaining("Done.")]);
  }
  expect(provider.received.slice(-2).map(marksOf)).toEqual([["input.0.content.0"], []]);
});

const [model, input, execute] = ["claude-sonnet-4-6", z.object({}), () => output("file", 500)];
const FRAMEWORKS = {
  async "the AI SDK"(url, onEvent) {
    const { middleware, close } = leantail({ store: ":memory:", onEvent });
    const claude = createAnthropic({ baseURL: `${url}/v1`, apiKey: KEY })(model);
    const tools = { read: tool({ inputSchema: input, execute }) };
    const asked = { system, tools, prompt: "Read.", stopWhen: stepCountIs(9) };
    await generateText({ model: wrapLanguageModel({ model: claude, middleware }), ...asked }).finally(close);
  },
  async LangChain(url, onEvent) {
    const lean = leantailMiddleware({ store: ":memory:", onEvent });
    const agent = createAgent({
      model: new ChatAnthropic({ model, apiKey: KEY, anthropicApiUrl: url }),
      systemPrompt: system,
      tools: [langchainTool(execute, { name: "read", description: "Reads.", schema: input })],
      middleware: [lean],
    });
    await agent.invoke({ messages: [{ role: "user", content: "Read." }] }).finally(lean.close);
  },
};
const readsTwice = ({ request }) =>
  request.messages.length < 5 ? { calls: [{ tool: "read", input: {} }] } : { text: "Done." };

describe.each([
  ["the AI SDK", "messages.4.content.0"],
  ["LangChain", "request"],
])("an app on %s", (name, end) => {
  test("gets marks on the wire", async () => {
    const provider = await startProvider({ script: readsTwice });
    await FRAMEWORKS[name](provider.url);
    expect([marksOf(provider.received[0]), marksOf(provider.received[2])]).toEqual([[], [end, "system.0"]]);
  });

  test("goes on without them once they are refused", async () => {
    const provider = await startProvider({ script: readsTwice, check: refusingMarks });
    const events = [];
    await FRAMEWORKS[name](provider.url, (event) => events.push(event));
    expect([provider.refusals.length, provider.received.length]).toEqual([1, 4]);
    expect(events.filter(({ type }) => type === "repair")).toMatchObject([{ of: "marks" }]);
  });
});
