import { onTestFinished } from "vitest";
import { leantailFetch } from "../../src/fetch.ts";
import { createLeantail } from "../../src/index.ts";

const TOOLS = [{ name: "lookup", description: "Finds an order.", input_schema: { type: "object" } }];

/** A request in which the user and the assistant say these in turn. */
export const chatOf = (texts, system = undefined) => ({
  model: "claude-sonnet-4-6",
  max_tokens: 100,
  system,
  tools: TOOLS,
  messages: texts.map((content, index) => ({ role: index % 2 ? "assistant" : "user", content })),
});

export async function openLibrary(options = {}) {
  const warnings = [];
  const lean = await createLeantail({ store: ":memory:", onWarning: (message) => warnings.push(message), ...options });
  onTestFinished(lean.close);
  return { lean, warnings };
}

export const send = (lean, texts, { system, ...more } = {}) =>
  lean.assemble({ format: "anthropic", request: chatOf(texts, system), ...more });

export const modelSearch = async (lean, sessionId, query) =>
  (await lean.runTool({ name: "session_search", input: { query }, sessionId })).text;

export const modelRecall = async (lean, sessionId, handle) =>
  (await lean.runTool({ name: "session_recall", input: { handle }, sessionId })).text;

/** Sends a chat through `fetch` to a model that may search first, and gives all that this model was shown. */
export function openFetch(store, config = {}) {
  let [script, shown, calls] = [[], [], 0];
  const fetch = leantailFetch({
    store,
    config,
    async fetch(_, { body }) {
      shown.push(await new Response(body).text());
      const content = [script.shift()];
      return Response.json({
        type: "message",
        role: "assistant",
        content,
        stop_reason: content[0].type === "tool_use" ? "tool_use" : "end_turn",
        usage: { input_tokens: 50, output_tokens: 1 },
      });
    },
  });
  onTestFinished(fetch.close);
  return async (texts, { system, headers, query, reply = "Done." } = {}) => {
    const search = { type: "tool_use", id: `toolu_${++calls}`, name: "session_search", input: { query } };
    [script, shown] = [[...(query ? [search] : []), { type: "text", text: reply }], []];
    const body = JSON.stringify(chatOf(texts, system));
    await (await fetch("http://127.0.0.1:9/v1/messages", { method: "POST", headers, body })).text();
    return shown.join("\n");
  };
}
