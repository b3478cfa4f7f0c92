// node examples/fetch.mjs "Which of these files mention a lock?"
import { readFile } from "node:fs/promises";
import Anthropic from "@anthropic-ai/sdk";
import { leantailFetch } from "leantail/fetch";

const fetch = leantailFetch();
const client = new Anthropic({ fetch });

const input_schema = { type: "object", properties: { path: { type: "string" } }, required: ["path"] };
const tools = [{ name: "read", description: "Read a file.", input_schema }];
const messages = [{ role: "user", content: process.argv[2] }];

// An ordinary tool loop. It never sees a placeholder or a recall call.
for (;;) {
  const request = { model: "claude-opus-5-5", max_tokens: 8192, cache_control: { type: "ephemeral" }, tools, messages };
  const { content } = await client.messages.stream(request).finalMessage();
  const results = [];
  for (const { type, id, input, text } of content) {
    if (type === "text") console.log(text);
    if (type === "tool_use")
      results.push({ type: "tool_result", tool_use_id: id, content: await readFile(input.path, "utf8") });
  }
  if (!results.length) break;
  messages.push({ role: "assistant", content }, { role: "user", content: results });
}
await fetch.close();
