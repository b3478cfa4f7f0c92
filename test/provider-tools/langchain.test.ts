import { tools as anthropicTools, ChatAnthropic } from "@langchain/anthropic";
import { toJsonSchema } from "@langchain/core/utils/json_schema";
import {
  ChatOpenAI,
  convertMessagesToResponsesInput,
  convertResponsesMessageToAIMessage,
  customTool,
  tools as openaiTools,
} from "@langchain/openai";
import { AIMessage, createAgent, HumanMessage, SystemMessage, ToolMessage, tool } from "langchain";
import { expect, test } from "vitest";
import { z } from "zod";
import { leantailMiddleware } from "../../src/langchain.ts";
import { openLibrary } from "../support/chats.ts";
import { output, prose, summaryOf, textOf } from "../support/payloads.ts";
import { startProvider } from "../support/provider.ts";
import { KEY } from "../support/proxy.ts";
import { COMPACTS, EVICTS, picker, SCREENSHOT, sampleOf } from "../support/tool-samples.ts";

const SEED = Number(process.env.SEED ?? 1);
/** What any of the tools requires to be defined. */
const SETTINGS = {
  execute() {},
  vectorStoreIds: ["store"],
  serverLabel: "server",
  serverName: "server",
  serverUrl: "http://127.0.0.1:1",
};
const overOpenai = (url) =>
  new ChatOpenAI({
    model: "gpt-5.5",
    apiKey: KEY,
    useResponsesApi: true,
    maxRetries: 0,
    configuration: { baseURL: `${url}/v1` },
  });
const overAnthropic = (url) =>
  new ChatAnthropic({ model: "claude-sonnet-4-6", apiKey: KEY, anthropicApiUrl: url, streaming: true, maxRetries: 0 });

/** A call of OpenAI's, as its package reads it from a reply. */
function openaiCall({ name, metadata, extras }, call_id, args) {
  const item = metadata?.customTool
    ? { type: "custom_tool_call", name, input: args.input }
    : /^computer/.test(extras?.providerToolDefinition?.type)
      ? { type: "computer_call", action: args.action }
      : { type: "function_call", name, arguments: JSON.stringify(args) };
  return convertResponsesMessageToAIMessage({
    id: `resp_${call_id}`,
    output: [{ ...item, id: `item_${call_id}`, call_id }],
  });
}
const anthropicCall = ({ name }, id, args) =>
  new AIMessage({ content: [{ type: "tool_use", id, name, input: args }], tool_calls: [{ id, name, args }] });

const { computerUse } = openaiTools;
const ofOpenai = { ...openaiTools, customTool: () => customTool(async () => "", { name: "own" }) };
const TOOLS = [
  ["OpenAI", ofOpenai, overOpenai, openaiCall],
  // Without the reply's own items, a call is put together from the message's fields.
  [
    "OpenAI, rebuilt",
    { computerUse, customTool: ofOpenai.customTool },
    overOpenai,
    (...call) => new AIMessage({ content: [], tool_calls: openaiCall(...call).tool_calls }),
  ],
  ["Anthropic", anthropicTools, overAnthropic, anthropicCall],
].flatMap(([provider, tools, connect, toCall]) =>
  Object.entries(tools).map(([name, define]) => ({ provider, name, given: define(SETTINGS), connect, toCall })),
);
const READ = tool(() => "", { name: "read", description: "Read.", schema: z.object({ text: z.string() }) });

function historyOf(used, toCall, screenshot = [{ type: "computer_screenshot", image_url: SCREENSHOT }]) {
  const pick = picker(SEED);
  const turns = Array.from({ length: 5 }, (_, turn) => {
    const tool_call_id = `call_${turn}`;
    const call = toCall(used, tool_call_id, sampleOf(toJsonSchema(used.schema), pick));
    const { isComputerTool, isCustomTool } = call.tool_calls[0];
    const result = isComputerTool
      ? { content: screenshot, additional_kwargs: { type: "computer_call_output" } }
      : { content: output(`turn ${turn}`, 500), additional_kwargs: { customTool: isCustomTool } };
    return [
      new HumanMessage(`Now task ${turn}.`),
      call,
      new ToolMessage({ ...result, tool_call_id }),
      new AIMessage(prose(turn, 60)),
    ];
  });
  return [...turns.flat(), new HumanMessage("Go on.")];
}

const middlewareFor = async (config) => leantailMiddleware({ engine: (await openLibrary({ config })).lean });
const typesIn = ({ request }) =>
  (request.input ?? request.messages.flatMap(({ content }) => content))
    .map(({ type = "message" }) => type)
    .filter((type) => type !== "message" && type !== "text");

test.each(TOOLS)(
  "$name of $provider keeps its shape through an eviction and a compaction",
  async ({ given, connect, toCall }) => {
    const provider = await startProvider();
    // A tool that the provider runs leaves no call for the agent, so it is offered beside one that does.
    const used = given.invoke ? given : READ;
    const messages = historyOf(used, toCall);
    async function send(config) {
      const middleware = config ? [await middlewareFor(config)] : [];
      await createAgent({ model: connect(provider.url), tools: [...new Set([given, used])], middleware }).invoke({
        messages,
      });
      return provider.received.at(-1);
    }
    const [whole, evicted, compacted] = [await send(), await send(EVICTS), await send(COMPACTS)];

    expect(provider.refusals).toEqual([]);
    expect(typesIn(evicted)).toEqual(typesIn(whole));
    expect(textOf(evicted)).toContain("[evicted");
    expect(evicted.bytes.length).toBeLessThan(whole.bytes.length);
    for (const { type, action, input } of evicted.request.input ?? []) {
      if (type === "computer_call") expect(action).toBeDefined();
      if (type === "custom_tool_call") expect(input).toMatch(/^(input \d|$)/);
    }
    expect(summaryOf(compacted)).toBeDefined();
    expect(typesIn(whole).join()).toContain(typesIn(compacted).join());
  },
);

test.each([
  ["a data URL", SCREENSHOT],
  ["an input image", [{ type: "input_image", image_url: SCREENSHOT }]],
  ["an image's URL block", [{ type: "image_url", image_url: { url: SCREENSHOT } }]],
])("a screenshot that is given as %s is still an image once it is evicted", async (_, screenshot) => {
  const messages = historyOf(computerUse(SETTINGS), openaiCall, screenshot).slice(0, -2);
  const call = { model: { model: "gpt-5.5" }, messages, systemMessage: new SystemMessage(""), tools: [], runtime: {} };
  const view = await (await middlewareFor(EVICTS)).wrapModelCall(call, (sent) => sent);
  const items = convertMessagesToResponsesInput({ messages: view.messages, model: "gpt-5.5" });
  const urls = items.flatMap(({ output }) => output?.image_url ?? []);
  expect(urls).toEqual(Array(5).fill(expect.stringMatching(/^data:image\/png;base64,[\w+/=]+$/)));
  expect([urls[0] === SCREENSHOT, urls.at(-1) === SCREENSHOT]).toEqual([false, true]);
  expect(JSON.stringify(items)).toContain("[evicted");
});

const LARGE = output("a description", 8000);
const PARAMETERS = { type: "object", properties: { text: { type: "string", description: LARGE } } };
test.each([
  ["a JSON schema", tool(() => "", { name: "large", description: "Large.", schema: PARAMETERS })],
  [
    "a zod schema",
    tool(() => "", { name: "large", description: "Large.", schema: z.object({ text: z.string().describe(LARGE) }) }),
  ],
  ["a provider's own definition", { type: "function", function: { name: "large", parameters: PARAMETERS } }],
])("a tool with %s counts towards the size of the prompt", async (_, large) => {
  const provider = await startProvider();
  const messages = Array.from(
    { length: 21 },
    (_, index) => new [HumanMessage, AIMessage][index % 2](output(`part ${index}`, 600)),
  );
  for (const tools of [[READ], [large]]) {
    const middleware = [await middlewareFor({ compression: { threshold_tokens: 18_000, protect_last_n: 2 } })];
    await createAgent({ model: overOpenai(provider.url), tools, middleware }).invoke({ messages });
  }
  expect(provider.received.map((sent) => Boolean(summaryOf(sent)))).toEqual([false, true]);
});
