import { createAmazonBedrock } from "@ai-sdk/amazon-bedrock";
import { ChatBedrockConverse } from "@langchain/aws";
import { generateText, stepCountIs, tool, wrapLanguageModel } from "ai";
import { createAgent, tool as langchainTool } from "langchain";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { leantail } from "../../src/ai-sdk.ts";
import { codecFor, readRequest } from "../../src/formats/index.ts";
import { leantailMiddleware } from "../../src/langchain.ts";
import { CLOUD_KEY, NO_METADATA } from "../support/clouds/cloud.ts";
import { bedrockClient } from "../support/converse-sdk.ts";
import { output, textOf } from "../support/payloads.ts";
import { startProvider } from "../support/provider.ts";

Object.assign(process.env, NO_METADATA);

const CLAUDE = "us.anthropic.claude-opus-5-5";
const system = "You are a careful coding agent. ".repeat(300);
const [input, execute] = [z.object({}), () => output("file", 1500)];
const POINT = { cachePoint: { type: "default" } };
const EAGER = { eviction: { timing: "always", protect_last_n: 2, min_age_turns: 1 } };

const APPS = {
  async "the AI SDK"(baseURL, { model = CLAUDE, config, hasPoint, thinking }) {
    const { middleware, close } = leantail({ store: ":memory:", config });
    const bedrock = createAmazonBedrock({ baseURL, apiKey: CLOUD_KEY, region: "us-west-2" });
    await generateText({
      model: wrapLanguageModel({ model: bedrock(model), middleware }),
      system,
      messages: [{ role: "user", content: "Read.", providerOptions: hasPoint && { bedrock: POINT } }],
      tools: { read: tool({ inputSchema: input, execute }) },
      providerOptions: thinking && { bedrock: { reasoningConfig: { type: "enabled", budgetTokens: 1024 } } },
      stopWhen: stepCountIs(20),
    }).finally(close);
  },
  async LangChain(url, { model = CLAUDE, config, hasPoint, thinking }) {
    const lean = leantailMiddleware({ store: ":memory:", config });
    const agent = createAgent({
      model: new ChatBedrockConverse({
        model,
        region: "us-west-2",
        credentials: { accessKeyId: "AKIDCLIENT", secretAccessKey: "client-dummy" },
        client: bedrockClient(url, { fetch }),
        additionalModelRequestFields: thinking && { thinking: { type: "enabled", budget_tokens: 1024 } },
      }),
      systemPrompt: system,
      tools: [langchainTool(execute, { name: "read", description: "Reads.", schema: input })],
      middleware: [lean],
    });
    const content = [{ type: "text", text: "Read." }, ...(hasPoint ? [POINT] : [])];
    await agent.invoke({ messages: [{ role: "user", content }] }).finally(lean.close);
  },
};

const pointsIn = (call) => JSON.stringify(call.request).match(/"cachePoint"/g)?.length ?? 0;

describe.each(Object.entries(APPS))("an app on %s and Bedrock", (_, app) => {
  async function run(options = {}, thinking = undefined) {
    let calls = 0;
    const script = () => (calls++ < 5 ? { thinking, calls: [{ tool: "read", input: {} }] } : { text: "Done." });
    const provider = await startProvider({ script });
    await app(provider.url, options);
    expect(provider.refusals).toEqual([]);
    return provider;
  }

  test("gets cache points from its second call on, and reads each prompt from the cache", async () => {
    const { received, billed } = await run();
    expect([pointsIn(received[0]), received[2].request.messages.at(-1).content.at(-1)]).toEqual([0, POINT]);
    expect(billed.at(-1).cached).toBe(billed.at(-2).tokens);
  });

  test("gets none for a model that refuses them", async () => {
    expect((await run({ model: "us.meta.llama3-3-70b-instruct-v1:0" })).received.filter(pointsIn)).toEqual([]);
  });

  test("keeps a point of its own", async () => {
    const { received } = await run({ hasPoint: true });
    expect(received.at(-1).request.messages[0].content).toEqual([{ text: "Read." }, POINT]);
  });

  test("loses bound thinking at a cut", async () => {
    expect(textOf((await run({ config: EAGER }, "Hm.")).received.at(-1))).toContain("[evicted: ");
  });

  test("is not cut in mid-turn under manual thinking", async () => {
    const { received } = await run({ config: EAGER, thinking: true }, "Hm.");
    expect(textOf(received.at(-1))).not.toContain("[evicted: ");
  });
});

test.each([
  [{ reasoningText: { text: "Hm.", signature: "signed" } }, "Hm."],
  [{ redactedContent: "signed" }, ""],
])("LangChain's reasoning in Bedrock's own shape %j is thinking", (fields, text) => {
  const reply = { type: "ai", content: [{ type: "reasoning_content", ...fields }] };
  const [, { thinking, parts }] = readRequest("langchain", {
    messages: [{ type: "human", content: "Hi." }, reply],
  }).messages;
  expect([thinking, parts]).toEqual([{ text, signature: expect.stringContaining("signed") }, []]);
});

test.each([
  [{ type: "text", text: "Read." }, true],
  [{ type: "document", document: { format: "docx" } }, false],
])("LangChain on Bedrock can be marked only at its end, and after %j: %s", (last, takesMark) => {
  const messages = [{ type: "human", content: [{ type: "text", text: "See." }, last] }];
  const view = { model: CLAUDE, modelType: "bedrock", messages };
  const { blocks } = codecFor("langchain").marker.read(view, "anthropic");
  expect(blocks.map((block) => block.takesMark)).toEqual([false, false, takesMark]);
});
