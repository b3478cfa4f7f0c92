import { anthropic, createAnthropic } from "@ai-sdk/anthropic";
import { createOpenAI, openai } from "@ai-sdk/openai";
import { asSchema, generateText, jsonSchema, wrapLanguageModel } from "ai";
import { expect, onTestFinished, test, vi } from "vitest";
import { leantail } from "../../src/ai-sdk.ts";
import { openLibrary } from "../support/chats.ts";
import { output, prose, summaryOf, textOf } from "../support/payloads.ts";
import { startProvider } from "../support/provider.ts";
import { KEY } from "../support/proxy.ts";
import { COMPACTS, EVICTS, picker, sampleOf } from "../support/tool-samples.ts";

const SEED = Number(process.env.SEED ?? 1);
const PACKAGES = [
  [openai.tools, (settings) => createOpenAI(settings).responses("gpt-5.5")],
  [anthropic.tools, (settings) => createAnthropic(settings)("claude-sonnet-4-6")],
];
/** What any of the tools requires to be defined. */
const SETTINGS = {
  name: "own",
  vectorStoreIds: ["store"],
  serverLabel: "server",
  serverUrl: "http://127.0.0.1:1",
  displayWidthPx: 1280,
  displayHeightPx: 720,
  model: "claude-opus-5-5",
};
const TOOLS = PACKAGES.flatMap(([tools, connect]) =>
  Object.entries(tools)
    .map(([name, define]) => define(name === "imageGeneration" ? {} : SETTINGS))
    .map((tool) => ({ id: tool.id, tool, connect })),
);
/** AI SDK 6 does not say which tools the provider runs. They have a schema for their results, as only these others do. */
const runsAtProvider = ({ id, outputSchema, isProviderExecuted }) =>
  isProviderExecuted ?? (Boolean(outputSchema) && !/shell|apply_patch|openai.tool_search/.test(id));

async function historyOf(tool, toolName, pick) {
  const [input, result] = await Promise.all(
    [tool.inputSchema, tool.outputSchema].map((one) => one && asSchema(one).jsonSchema),
  );
  const turns = Array.from({ length: 5 }, (_, turn) => {
    const named = { toolCallId: `call_${turn}`, toolName };
    const given = sampleOf(input, pick);
    for (const key of ["callId", "call_id"]) if (given[key]) given[key] = named.toolCallId;
    const call = { type: "tool-call", ...named, input: given };
    const value = result
      ? { type: "json", value: sampleOf(result, pick) }
      : { type: "text", value: output(`turn ${turn}`, 500) };
    const answer = { type: "tool-result", ...named, output: value };
    const said = { type: "text", text: `Done with ${turn}.` };
    const work = runsAtProvider(tool)
      ? [{ role: "assistant", content: [{ ...call, providerExecuted: true }, answer, said] }]
      : [
          { role: "assistant", content: [call] },
          { role: "tool", content: [answer] },
          { role: "assistant", content: [said] },
        ];
    return [{ role: "user", content: `Now task ${turn}.` }, ...work];
  });
  // A turn that loads tools outlasts a compaction, so some others must be there to make room.
  const talk = [1, 2, 3].flatMap((turn) => [
    { role: "user", content: `Tell me of ${turn}.` },
    { role: "assistant", content: [{ type: "text", text: prose(turn, 100) }] },
  ]);
  return [...talk, ...turns.flat(), { role: "user", content: "Go on." }];
}

/** The types of the items or blocks that a provider was sent, but for plain text. */
const typesIn = ({ request }) =>
  (request.input ?? request.messages.flatMap(({ content }) => content))
    .map(({ type = "message" }) => type)
    .filter((type) => type !== "message" && type !== "text");

test.each(TOOLS)("$id keeps its shape through an eviction and a compaction", async ({ id, tool, connect }) => {
  const provider = await startProvider();
  const model = connect({ baseURL: `${provider.url}/v1`, apiKey: KEY });
  const name = id === "openai.custom" ? "own" : id.replace(/^\w+\.|_\d+$/g, "");
  const messages = await historyOf(tool, name, picker(SEED));
  async function send(config) {
    const lean = config && leantail({ engine: (await openLibrary({ config })).lean });
    await generateText({
      model: lean ? wrapLanguageModel({ model, middleware: lean.middleware }) : model,
      tools: { [name]: tool, ...lean?.tools },
      messages,
      maxRetries: 0,
      providerOptions: { openai: { store: false } },
    });
    return provider.received.at(-1);
  }
  vi.stubGlobal("AI_SDK_LOG_WARNINGS", false);
  onTestFinished(() => vi.unstubAllGlobals());
  const [whole, evicted, compacted] = [await send(), await send(EVICTS), await send(COMPACTS)];

  expect(provider.refusals).toEqual([]);
  expect(typesIn(evicted)).toEqual(typesIn(whole));
  if (!runsAtProvider(tool) && id !== "openai.tool_search") {
    expect(textOf(evicted)).toContain("[evicted");
    expect(evicted.bytes.length).toBeLessThan(whole.bytes.length);
  }
  expect(summaryOf(compacted)).toBeDefined();
  expect(typesIn(whole).join()).toContain(typesIn(compacted).join());
});

test("a provider's tool that leantail does not know keeps its input and its JSON result", async () => {
  const { middleware } = leantail({ engine: (await openLibrary({ config: EVICTS })).lean });
  const text = { type: "object", properties: { text: { type: "string" } } };
  const schema = jsonSchema(text);
  const history = await historyOf(
    { inputSchema: schema, outputSchema: schema, isProviderExecuted: false },
    "new",
    picker(SEED),
  );
  const prompt = history.map((one) =>
    one.role === "user" ? { ...one, content: [{ type: "text", text: one.content }] } : one,
  );
  const model = { modelId: "gpt-5.5", doGenerate: async (sent) => ({ content: [], sent }) };
  const send = async (tool) =>
    (await middleware.wrapGenerate({ model, params: { prompt, tools: [tool] } })).sent.prompt;
  expect(await send({ type: "provider", id: "other.new", name: "new", args: {} })).toEqual(prompt);
});
