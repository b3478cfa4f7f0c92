import { execFile } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { createOpenAI } from "@ai-sdk/openai";
import { ChatAnthropic } from "@langchain/anthropic";
import { ChatOpenAI } from "@langchain/openai";
import { generateText, wrapLanguageModel } from "ai";
import { createAgent, createMiddleware, tool as langchainTool } from "langchain";
import { expect, test } from "vitest";
import { leantail } from "../src/ai-sdk.ts";
import { leantailFetch } from "../src/fetch.ts";
import { leantailMiddleware } from "../src/langchain.ts";
import { commandLine } from "./support/cli.ts";
import { expectEvicted, expectRecalled, fileText, HEAVY, IMAGE, input, SMALL, shell } from "./support/frameworks.ts";
import { summaryOf, textOf } from "./support/payloads.ts";
import { startProvider } from "./support/provider.ts";
import { conversation, KEY, MODES } from "./support/proxy.ts";
import { scriptedModel } from "./support/scripted-model.ts";

const fileOf = (command) => command.replace("cat ", "");
const largestPrompt = ({ received }) => Math.max(...received.map(({ bytes }) => bytes.length / 3));

test.each([
  ["ai-sdk", (url) => `${url}/v1`],
  ["langchain", (url) => url],
  ["fetch", (url) => url],
])(
  "the %s example makes 200 tool calls with a bounded prompt, and recalls an evicted result",
  { timeout: 300_000 },
  async (name, baseOf) => {
    const { script, seen } = scriptedModel((command) => ({ tool: "read", input: { path: fileOf(command) } }), {
      files: 200,
      prose: 600,
    });
    const [{ home, env }, provider] = [commandLine(), await startProvider({ script })];
    for (let file = 0; file < 200; file++) writeFileSync(join(home, `file${file}.txt`), fileText(`file${file}`));
    const example = join(import.meta.dirname, `../examples/${name}.mjs`);
    const options = {
      cwd: home,
      env: { ...env, ANTHROPIC_API_KEY: KEY, ANTHROPIC_BASE_URL: baseOf(provider.url) },
      maxBuffer: 1e8,
    };
    expect((await promisify(execFile)(process.execPath, [example, "Read the files."], options)).stdout).toContain(
      "ALL DONE",
    );
    expectRecalled(provider, seen);
    expect(seen.files).toBe(200);
    // The whole history is over 600K tokens.
    expect(largestPrompt(provider)).toBeLessThan(200_000);
  },
);

test.each([
  [
    "Anthropic",
    (url) => new ChatAnthropic({ model: "claude-opus-5-5", apiKey: KEY, anthropicApiUrl: url, streaming: true }),
  ],
  [
    "Chat Completions",
    (url) => new ChatOpenAI({ model: "gpt-4.1", apiKey: KEY, configuration: { baseURL: `${url}/v1` } }),
  ],
  [
    "Responses",
    (url) =>
      new ChatOpenAI({ model: "gpt-5.5", apiKey: KEY, useResponsesApi: true, configuration: { baseURL: `${url}/v1` } }),
  ],
])("the LangChain middleware works over %s, and leaves the graph's state whole", async (_, create) => {
  const { script, seen } = scriptedModel(shell);
  const provider = await startProvider({ script });
  const lean = leantailMiddleware(SMALL);
  const tools = [
    langchainTool(({ command }) => fileText(command), { name: "shell", description: "Run it.", schema: input }),
  ];
  const content = [
    { type: "text", text: "Read." },
    { type: "image_url", image_url: { url: `data:image/png;base64,${IMAGE}` } },
  ];
  const agent = createAgent({ model: create(provider.url), tools, systemPrompt: "Be brief.", middleware: [lean] });
  const { messages } = await agent.invoke({ messages: [{ role: "user", content }] }, { recursionLimit: 200 });
  expectRecalled(provider, seen);
  expectEvicted(provider);
  expect(summaryOf(provider.received.at(-1))).toBeDefined();
  expect([messages[0].content, messages[1].tool_calls[0].args.notes, messages[2].content]).toEqual([
    content,
    HEAVY,
    fileText("cat file0.txt"),
  ]);
  await lean.close();
});

test.each(MODES)(
  "leantailFetch answers a recall inside the $format SDK, streamed: $streamed",
  async ({ format, streamed }) => {
    const replies = [{ calls: [{ tool: "session_search", input: { query: "build" } }] }, { text: "Found." }];
    const provider = await startProvider({ script: () => replies.shift() });
    const fetch = leantailFetch({ store: ":memory:" });
    expect((await conversation({ format, streamed }).turn(provider.url, { fetch })).text).toBe("Found.");
    expect(textOf(provider.received[1])).toContain("<tool_text>Fix the build.</tool_text>");
    expect((await fetch(`${provider.url}/v1/files`, { method: "POST", body: "as it is" })).status).toBe(404);
    expect(String(provider.received[2].bytes)).toBe("as it is");
    await fetch.close();
  },
);

test("a wrong handle comes back to a LangChain model as an error, beside middleware that wraps tool calls", async () => {
  const replies = [{ calls: [{ tool: "session_recall", input: { handle: "r_0000000000" } }] }, { text: "Done." }];
  const provider = await startProvider({ script: () => replies.shift() });
  const model = new ChatAnthropic({
    model: "claude-opus-5-5",
    apiKey: KEY,
    anthropicApiUrl: provider.url,
    streaming: true,
  });
  const wrapping = createMiddleware({ name: "wrapping", wrapToolCall: (call, handler) => handler(call) });
  const { messages } = await createAgent({
    model,
    middleware: [wrapping, leantailMiddleware({ store: ":memory:" })],
  }).invoke({ messages: "Go." });
  expect(messages[2]).toMatchObject({ status: "error", content: expect.stringContaining("nothing is stored") });
});

test("a store that cannot be opened fails no request", async () => {
  const provider = await startProvider();
  const warnings = [];
  const options = {
    store: join(import.meta.filename, "under-a-file.db"),
    onWarning: (message) => warnings.push(message),
  };
  expect((await conversation({ format: "anthropic" }).turn(provider.url, { fetch: leantailFetch(options) })).text).toBe(
    "Done.",
  );
  const model = createOpenAI({ baseURL: `${provider.url}/v1`, apiKey: KEY }).chat("gpt-5.5");
  const { text } = await generateText({
    model: wrapLanguageModel({ model, middleware: leantail(options).middleware }),
    prompt: "Go.",
  });
  expect([text, warnings.at(-1)]).toEqual(["Done.", expect.stringContaining("cannot use the store")]);
});
