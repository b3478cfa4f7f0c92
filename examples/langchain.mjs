// node examples/langchain.mjs "Which of these files mention a lock?"
import { readFile } from "node:fs/promises";
import { createAgent, tool } from "langchain";
import { leantailMiddleware } from "leantail/langchain";
import { z } from "zod";

const read = tool(({ path }) => readFile(path, "utf8"), {
  name: "read",
  description: "Read a file.",
  schema: z.object({ path: z.string() }),
});

const lean = leantailMiddleware();
const agent = createAgent({ model: "anthropic:claude-opus-5-5", tools: [read], middleware: [lean] });

const { messages } = await agent.invoke({ messages: process.argv[2] }, { recursionLimit: 1000 });
console.log(messages.at(-1).text);
await lean.close();
