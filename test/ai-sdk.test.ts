import { createAnthropic } from "@ai-sdk/anthropic";
import { createOpenAI } from "@ai-sdk/openai";
import { generateText, stepCountIs, streamText, tool, wrapLanguageModel } from "ai";
import { VERSION } from "openai/version";
import { expect, test } from "vitest";
import { leantail } from "../src/ai-sdk.ts";
import { expectEvicted, expectRecalled, fileText, IMAGE, input, SMALL, shell } from "./support/frameworks.ts";
import { textOf } from "./support/payloads.ts";
import { startProvider } from "./support/provider.ts";
import { KEY } from "./support/proxy.ts";
import { scriptedModel } from "./support/scripted-model.ts";

test("this run has the versions of the SDKs that its name says", ({ task }) => {
  const versions = [createAnthropic({ apiKey: KEY })("claude-opus-5-5").specificationVersion, VERSION[0]];
  expect(versions).toEqual(task.file.projectName === "newer-sdks" ? ["v4", "7"] : ["v3", "6"]);
});

test.each([
  ["Anthropic", (settings) => createAnthropic(settings)("claude-opus-5-5"), streamText],
  ["Chat Completions", (settings) => createOpenAI(settings).chat("gpt-5.5"), generateText],
  ["Responses", (settings) => createOpenAI(settings).responses("gpt-5.5"), generateText],
])("the AI SDK middleware works over %s, and keeps provider options", async (name, create, generate) => {
  const { script, seen } = scriptedModel(shell);
  const provider = await startProvider({ script });
  const lean = leantail(SMALL);
  const providerOptions = { anthropic: { cacheControl: { type: "ephemeral" } } };
  const result = await generate({
    model: wrapLanguageModel({
      model: create({ baseURL: `${provider.url}/v1`, apiKey: KEY }),
      middleware: lean.middleware,
    }),
    tools: {
      shell: tool({ inputSchema: input, execute: ({ command }) => ({ stdout: fileText(command) }) }),
      ...lean.tools,
    },
    messages: [
      {
        role: "user",
        content: [
          { type: "text", text: "Read." },
          { type: "image", image: Buffer.from(IMAGE, "base64") },
        ],
        providerOptions,
      },
    ],
    providerOptions: { openai: { store: false } },
    stopWhen: stepCountIs(50),
  });
  expect(await result.text).toBe("ALL DONE");
  expectRecalled(provider, seen);
  expectEvicted(provider);
  expect(JSON.stringify((await result.response).messages)).not.toContain("[evicted");
  if (name === "Anthropic")
    for (const { request } of provider.received) expect(request.messages[0].content.at(-1).cache_control).toBeDefined();
  await lean.close();
});

test("an image that has left the view comes back whole", async () => {
  let turns = 0;
  const script = (call) => {
    const [, handle] = /\[evicted: .*media.* (r_\w+)\]/.exec(textOf(call)) ?? [];
    if (!handle) return { calls: [shell(`cat file${turns++}.txt`)] };
    return textOf(call).includes(IMAGE)
      ? { text: "Seen." }
      : { calls: [{ tool: "session_recall", input: { handle } }] };
  };
  const provider = await startProvider({ script });
  const lean = leantail(SMALL);
  const model = createAnthropic({ baseURL: `${provider.url}/v1`, apiKey: KEY })("claude-opus-5-5");
  const { text } = await generateText({
    model: wrapLanguageModel({ model, middleware: lean.middleware }),
    tools: { shell: tool({ inputSchema: input, execute: ({ command }) => fileText(command) }), ...lean.tools },
    messages: [
      { role: "user", content: [{ type: "file", mediaType: "image/png", data: Buffer.from(IMAGE, "base64") }] },
      ...[1, 2, 3, 4].flatMap((request) => [
        { role: "assistant", content: "Done." },
        { role: "user", content: `Now task ${request}.` },
      ]),
    ],
    stopWhen: stepCountIs(20),
  });
  expect([text, provider.refusals]).toEqual(["Seen.", []]);
  const [result] = provider.received.at(-1).request.messages.at(-1).content;
  expect(result.content.at(-1)).toMatchObject({ type: "image", source: { data: IMAGE } });
  await lean.close();
});
