import { createAnthropic } from "@ai-sdk/anthropic";
import { ChatAnthropic } from "@langchain/anthropic";
import { generateText, stepCountIs, wrapLanguageModel } from "ai";
import { createAgent } from "langchain";
import { expect, onTestFinished, test } from "vitest";
import { leantail } from "../../src/ai-sdk.ts";
import { leantailMiddleware } from "../../src/langchain.ts";
import { textOf } from "../support/payloads.ts";
import { startProvider } from "../support/provider.ts";
import { KEY } from "../support/proxy.ts";

const OPTIONS = { store: ":memory:", config: { recall: { scope: "project" } } };
const MODEL = "claude-opus-5-5";

function withAiSdk(url) {
  const { middleware, tools, close } = leantail(OPTIONS);
  onTestFinished(close);
  const model = wrapLanguageModel({ model: createAnthropic({ baseURL: `${url}/v1`, apiKey: KEY })(MODEL), middleware });
  return (system, prompt, whose) =>
    generateText({ model, tools, system, prompt, providerOptions: { leantail: whose }, stopWhen: stepCountIs(3) });
}

function withLangChain(url) {
  const lean = leantailMiddleware(OPTIONS);
  onTestFinished(lean.close);
  const model = new ChatAnthropic({ model: MODEL, apiKey: KEY, anthropicApiUrl: url });
  return (systemPrompt, content, whose) =>
    createAgent({ model, systemPrompt, middleware: [lean] }).invoke(
      { messages: [{ role: "user", content }] },
      { configurable: { leantail: whose } },
    );
}

test.each([
  ["the AI SDK", withAiSdk],
  ["LangChain", withLangChain],
])("through %s, a project's search finds only the same folder and end user", async (_, connect) => {
  const searching = { calls: [{ tool: "session_search", input: { query: "code", scope: "project" } }] };
  const replies = [{ text: "Noted." }, { text: "Noted." }, { text: "Noted." }, searching, { text: "Found." }];
  const provider = await startProvider({ script: () => replies.shift() });
  const ask = connect(provider.url);
  const say = (folder, user, sessionId, words) => ask(`Working directory: ${folder}`, words, { user, sessionId });
  await say("/code/app", "ann", "first", "The code is zanzibar.");
  await say("/code/app", "bob", "second", "The code is timbuktu.");
  await say("/code/other", "ann", "third", "The code is kilimanjaro.");
  await say("/code/app", "ann", "fourth", "What was it?");
  expect(textOf(provider.received.at(-1)).match(/zanzibar|timbuktu|kilimanjaro/g)).toEqual(["zanzibar"]);
});
