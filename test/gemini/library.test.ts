import { readFileSync } from "node:fs";
import { GoogleGenAI } from "@google/genai";
import { expect, onTestFinished, test } from "vitest";
import { createLeantail } from "../../src/index.ts";
import { Agent, deepFreeze, EAGER } from "../support/agent.ts";
import { bash, handlesIn, output, placeholdersOf, png, textOf, write } from "../support/payloads.ts";
import { startProvider } from "../support/provider.ts";
import { history, KEY } from "../support/proxy.ts";
import { scratchFile } from "../support/scratch-home.ts";
import { scriptedModel } from "../support/scripted-model.ts";

const [format, model] = ["gemini", "gemini-4-neon"];
const start = (more = {}) => Agent.start({ format, model, config: { eviction: EAGER }, ...more });
const resultsIn = ({ request }) =>
  request.contents.flatMap(({ parts }) => parts.flatMap((part) => part.functionResponse ?? []));

async function open(options = {}) {
  const lean = await createLeantail({ store: ":memory:", config: { eviction: EAGER }, ...options });
  onTestFinished(lean.close);
  return lean;
}

test("the SDK's own request goes through a cut, a recall and a search, and its usage is recorded", async () => {
  const { script, seen } = scriptedModel((command) => ({ tool: "Bash", input: { command } }));
  const provider = await startProvider({ script });
  const { models } = new GoogleGenAI({ apiKey: KEY, httpOptions: { baseUrl: provider.url } });
  const lean = await open({ config: { eviction: EAGER, compression: { threshold_tokens: 15_000 } } });
  const config = {
    systemInstruction: "You read files.",
    tools: [{ functionDeclarations: [{ name: "Bash" }, ...lean.tools(format)] }],
  };
  const contents = [{ role: "user", parts: [{ text: "Read the files." }] }];
  for (;;) {
    const view = await lean.assemble({ format, request: { model, contents, config } });
    const reply = await models.generateContent(view.request);
    await lean.observe(view, reply);
    if (!reply.functionCalls) break;
    const [{ id, name, args }] = reply.functionCalls;
    const { text } =
      name === "Bash"
        ? { text: output(args.command, 1000, `needle${/\d+/.exec(args.command)}z`) }
        : await lean.runTool({ name, input: args, sessionId: view.sessionId });
    contents.push(reply.candidates[0].content, {
      role: "user",
      parts: [{ functionResponse: { id, name, response: { output: text } } }],
    });
  }
  expect([provider.refusals, seen.recalled, seen.found]).toEqual([
    [],
    expect.stringContaining(seen.original),
    expect.stringContaining("needle1z"),
  ]);
  const { billed } = await lean.stats();
  expect([billed.replies, billed.outputTokens]).toEqual([provider.billed.length, provider.billed.length * 7]);
  expect(billed.promptTokens).toBe(provider.billed.reduce((sum, { tokens }) => sum + tokens, 0));
  expect(billed.dollars).toBeGreaterThan(0);
});

test.each([["Hello."], [{ text: "Hello." }], [["Hello.", { text: "There." }]], [{ parts: [{ text: "Hello." }] }]])(
  "contents of %j are one message, and go as they came",
  async (contents) => {
    const [lean, request] = [await open(), { model: `models/${model}`, contents }];
    const view = await lean.assemble({ format, request });
    expect([view.request === request, view.model]).toEqual([true, model]);
    expect(await lean.search({ query: "hello", sessionId: view.sessionId })).toMatchObject([{ snippet: "Hello." }]);
  },
);

test("nothing of the SDK's config is stored but the prompt, the functions and the plain settings", async () => {
  const store = scratchFile();
  const lean = await open({ store });
  const live = { callTool() {}, tool() {}, token: "SECRET" };
  live.client = live;
  const tools = [{ functionDeclarations: [{ name: "keptfunction" }] }, { exaAiSearch: { apiKey: "SECRET" } }, live];
  const httpOptions = { headers: { "x-goog-api-key": "SECRET" } };
  const config = { systemInstruction: "keptprompt", tools, httpOptions, abortSignal: AbortSignal.abort() };
  const { contents } = history(format, 3);
  expect((await lean.assemble({ format, request: { model, contents, config } })).request.config).toBe(config);
  await lean.assemble({ format, request: { model, contents, tools: tools.slice(0, 2) } });
  await lean.close();
  expect(new Set(readFileSync(store, "latin1").match(/SECRET|keptfunction|keptprompt/g))).toEqual(
    new Set(["keptfunction", "keptprompt"]),
  );
});

test("a body in snake case gets the same view, in its own spelling", async () => {
  const agent = (await start()).say("See.", png(64, 48));
  agent.reply({ calls: [write("a.ts", output("a", 9000)), bash("shot", output("b"), { image: png(80, 60) })] }).pad(3);
  const inSnakeCase = (request) =>
    JSON.parse(
      JSON.stringify(request).replace(/"\w+":/g, (key) => key.replace(/[A-Z]/g, (at) => `_${at.toLowerCase()}`)),
    );
  const view = await agent.send();
  const other = await (await open()).assemble({ format, request: inSnakeCase(agent.request), now: agent.now });
  expect(placeholdersOf(view).length).toBeGreaterThan(3);
  expect(other.request).toEqual(inSnakeCase(view.request));
});

test.each([
  ["neither has an id", () => undefined, () => undefined],
  ["only the calls have ids", (id) => id, () => undefined],
  ["the client made up the results' ids", () => undefined, (id) => `made-up-${id}`],
])("results find their calls by name and order where %s", async (_, ofCall, ofResult) => {
  const agent = await start();
  const fetched = { tool: "fetch", input: { url: "https://example.com" }, result: output("page") };
  agent.reply({ calls: [bash("first", output("one")), fetched, bash("second", output("two"))] });
  for (const { functionCall } of agent.items[1].parts) functionCall.id = ofCall(functionCall.id);
  for (const { functionResponse } of agent.items[2].parts) functionResponse.id = ofResult(functionResponse.id);
  const labels = placeholdersOf(await agent.pad(2).send()).map((text) => /`(.*?)`/.exec(text)[1]);
  expect(labels.slice(0, 3)).toEqual(["first", "https://example.com", "second"]);
  // A call that is taken for unanswered would outlast the compaction.
  expect(resultsIn(await agent.pad(20).compress()).map(({ name }) => name)).not.toContain("fetch");
});

test("a signed call loses its heavy argument and keeps its signature, and a result stays an object", async () => {
  const agent = await start({ config: { eviction: { ...EAGER, working_set_tokens: 0 } } });
  agent.reply({ calls: [write("a.ts", output("a")), bash("make", output("log"), { isError: true })] });
  agent.items[2].parts[0].functionResponse.response = { written: true, bytes: 6000 };
  const view = await agent.pad(3).send();
  const [signed] = agent.items[1].parts;
  expect(view.request.contents[1].parts[0]).toEqual({
    functionCall: { ...signed.functionCall, args: { file_path: "a.ts" } },
    thoughtSignature: signed.thoughtSignature,
  });
  expect(resultsIn(view).slice(0, 2)).toMatchObject([
    { response: { output: { written: true, bytes: 6000 }, notice: expect.stringContaining("tool_args") } },
    { response: { error: expect.stringContaining("[evicted: Bash `make`") } },
  ]);
});

test("a result's image leaves with the pointer to it, and an image that the model made stays", async () => {
  const [agent, image] = [await start(), png(1280, 720)];
  agent.reply({ calls: [bash("shot", "", { image })] });
  const result = agent.items[2].parts[0].functionResponse;
  result.parts[0].inlineData.displayName = "shot.png";
  result.response = { screen: { $ref: "shot.png" }, zoom: 2 };
  const made = { role: "model", parts: [{ inlineData: { mimeType: "image/png", data: png(640, 480) } }] };
  agent.items.push(made);
  const view = await agent.say("Go on.").pad(3).send();
  const [{ parts, response }] = resultsIn(view);
  expect([parts, response.output, view.request.contents[3]]).toEqual([
    undefined,
    { screen: "shot.png", zoom: 2 },
    made,
  ]);
  expect(response.notice).toContain("1,120 tokens");
  expect((await agent.lean.recall({ handle: handlesIn(response.notice)[0], limit: 1e6 })).media.data).toBe(image);
});

test("a summary brings no unsigned call of an older model under the check of signatures", async () => {
  const agent = await start({ config: { eviction: { enabled: false } } });
  agent.pad(30);
  for (const { parts } of agent.items) for (const part of parts) delete part.thoughtSignature;
  const view = await agent.say("Now with a newer model.").pad(1).compress();
  expect([view.stats.cut, textOf(view).includes("skip_thought")]).toEqual(["compact", false]);
  expect(view.request.contents[1].parts.at(-1)).toEqual({ functionCall: expect.anything() });
});

test("a continuation gets the very same view, though a cut is due, and its usage calibrates nothing", async () => {
  const agent = await start({ sessionId: "s", store: scratchFile(), config: {} });
  const first = await agent.pad(30).send();
  await agent.restart({ eviction: { enabled: false } });
  const request = deepFreeze({ ...agent.request, continuationToken: "more" });
  const next = await agent.lean.assemble({ format, request, sessionId: "s" });
  expect([first.stats.cut, next.request]).toEqual(["evict", { ...first.request, continuationToken: "more" }]);
  await agent.lean.observe(next, { usageMetadata: { promptTokenCount: first.stats.tokensAfter * 1.5 } });
  expect((await agent.pad(1).send()).stats.calibration).toBe(1);
  expect((await agent.lean.stats()).billed.replies).toBe(1);
});

test("where the provider reports no cache hit, a cut costs nothing and comes sooner", async () => {
  const countCuts = async (hits) => {
    const agent = await start({ config: {} });
    for (let turn = 0; turn < 12; turn++) {
      const view = await agent.send();
      const promptTokenCount = view.stats.tokensAfter;
      await agent.lean.observe(view, { usage: { promptTokenCount, cachedContentTokenCount: hits * promptTokenCount } });
      agent.pad(1);
    }
    return agent.cuts.length;
  };
  expect([await countCuts(0.9), (await countCuts(0)) > 4]).toEqual([0, true]);
});

test("a cut comes when the client's own shortening of its results has lost the cache anyway", async () => {
  const agent = await (await start({ config: {} })).work(16);
  expect(agent.cuts).toEqual([]);
  const request = structuredClone(agent.request);
  for (const { response } of resultsIn({ request }).slice(0, -3)) response.output = response.output.slice(0, 3000);
  const { stats } = await agent.lean.assemble({ format, request, now: agent.now });
  expect(stats).toMatchObject({ cut: "evict", reason: "price" });
});

test("a view stays under Google's 100 MB", async () => {
  const agent = await start({ config: { eviction: { min_age_turns: 100 } } });
  for (let shot = 0; shot < 8; shot++)
    agent.reply({ calls: [bash("shot", "ok", { image: png(800 + shot, 600, 10e6) })] });
  const view = await agent.send();
  expect([view.stats.reason, JSON.stringify(view.request).length < 100e6]).toEqual(["media", true]);
});
