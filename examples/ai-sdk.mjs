// node examples/ai-sdk.mjs "Which of these files mention a lock?"
import { readFile } from "node:fs/promises";
import { createAnthropic } from "@ai-sdk/anthropic";
import { stepCountIs, ToolLoopAgent, tool, wrapLanguageModel } from "ai";
import { leantail } from "leantail/ai-sdk";
import { z } from "zod";

const read = tool({
  description: "Read a file.",
  inputSchema: z.object({ path: z.string() }),
  execute: ({ path }) => readFile(path, "utf8"),
});

const lean = leantail();
const agent = new ToolLoopAgent({
  model: wrapLanguageModel({ model: createAnthropic()("claude-opus-5-5"), middleware: lean.middleware }),
  tools: { read, ...lean.tools },
  providerOptions: { anthropic: { cacheControl: { type: "ephemeral" } } },
  stopWhen: stepCountIs(500),
});

const { text } = await agent.generate({ prompt: process.argv[2] });
console.log(text);
await lean.close();
