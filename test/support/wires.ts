import { blocksOf, checkAnthropic, signatureFor } from "./strict/anthropic.ts";
import { checkConverse, signReasoning } from "./strict/bedrock-converse.ts";
import { checkGemini, isOlderGemini, signPart } from "./strict/gemini.ts";
import { checkChat } from "./strict/openai-chat.ts";
import { checkResponses } from "./strict/openai-responses.ts";

// How a client writes the same conversation in each format. A call is { id, tool, input, result, isError, image }.

const SYSTEM = "You are a coding agent.";
const SCHEMA = { type: "object", properties: {} };
const MARK = { cache_control: { type: "ephemeral" } };
const dataUrl = (image) => `data:image/png;base64,${image}`;
const when = (condition, ...items) => (condition ? items : []);

const anthropicImage = (data) => ({ type: "image", source: { type: "base64", media_type: "image/png", data } });

const anthropic = {
  key: "messages",
  check: checkAnthropic,
  request(items, { marks = true, system = SYSTEM } = {}) {
    const tools = [{ name: "Bash", input_schema: SCHEMA }];
    if (!marks) return { max_tokens: 1000, system, tools, messages: [...items] };
    // The mark moves to the last block on every call, as real clients move it.
    const last = items.findLastIndex(({ role }) => role === "user");
    const mark = ({ content, ...rest }) => ({
      ...rest,
      content: blocksOf(content).map((block, at, all) => (at === all.length - 1 ? { ...block, ...MARK } : block)),
    });
    return {
      max_tokens: 1000,
      system: [{ type: "text", text: system, ...MARK }],
      tools,
      messages: items.map((item, index) => (index === last ? mark(item) : item)),
    };
  },
  user: (text, image) => [{ role: "user", content: image ? [anthropicImage(image), { type: "text", text }] : text }],
  system: (text) => [{ role: "system", content: text }],
  reply: ({ text, thinking, calls }, sent) => [
    {
      role: "assistant",
      content: [
        ...when(thinking, { type: "thinking", thinking, signature: thinking && signatureFor(sent) }),
        ...when(text, { type: "text", text }),
        ...calls.map(({ id, tool, input }) => ({ type: "tool_use", id, name: tool, input })),
      ],
    },
  ],
  results: (calls) =>
    when(calls.length, {
      role: "user",
      content: calls.map(({ id, result, isError, image }) => ({
        type: "tool_result",
        tool_use_id: id,
        content: image ? [{ type: "text", text: result }, anthropicImage(image)] : result,
        ...(isError && { is_error: true }),
      })),
    }),
  authored: ({ role, content }) =>
    role === "assistant" ? blocksOf(content).flatMap(({ text, input }) => text ?? Object.values(input ?? {})) : [],
};

const chatImage = (image) => ({ type: "image_url", image_url: { url: dataUrl(image) } });

const chat = {
  key: "messages",
  check: checkChat,
  request: (items, { system = SYSTEM } = {}) => ({
    tools: [{ type: "function", function: { name: "Bash", parameters: SCHEMA } }],
    messages: [{ role: "system", content: system }, ...items],
  }),
  user: (text, image) => [{ role: "user", content: image ? [chatImage(image), { type: "text", text }] : text }],
  system: (text) => [{ role: "developer", content: text }],
  reply: ({ text, thinking, calls }) => [
    {
      role: "assistant",
      content: text ?? null,
      ...(thinking && { reasoning_content: thinking }),
      ...(calls.length && {
        tool_calls: calls.map(({ id, tool, input }) => ({
          id,
          type: "function",
          function: { name: tool, arguments: JSON.stringify(input) },
        })),
      }),
    },
  ],
  results: (calls) => [
    ...calls.map(({ id, result }) => ({ role: "tool", tool_call_id: id, content: result })),
    ...calls.flatMap(({ image }) => when(image, { role: "user", content: [chatImage(image)] })),
  ],
  authored: ({ role, content, tool_calls: calls = [] }) =>
    role === "assistant"
      ? [content ?? [], calls.flatMap((call) => Object.values(JSON.parse(call.function.arguments)))].flat()
      : [],
};

const inputParts = (text, image) => [
  { type: "input_text", text },
  ...when(image, { type: "input_image", image_url: dataUrl(image) }),
];

const responses = {
  key: "input",
  check: checkResponses,
  request: (items) => ({
    instructions: SYSTEM,
    tools: [{ type: "function", name: "Bash", parameters: SCHEMA }],
    input: [...items],
  }),
  user: (text, image) => [{ role: "user", content: inputParts(text, image) }],
  system: (text) => [{ role: "developer", content: text }],
  reply({ text, thinking, calls, serial }) {
    const [first, ...rest] = [
      ...when(text, { type: "message", role: "assistant", content: [{ type: "output_text", text }] }),
      ...calls.map(({ id, tool, input }) => ({
        type: "function_call",
        call_id: id,
        name: tool,
        arguments: JSON.stringify(input),
      })),
    ];
    if (!thinking) return [first, ...rest];
    const reasoning = { type: "reasoning", id: `rs_${serial}`, summary: [], encrypted_content: thinking };
    return [reasoning, { ...first, id: `item_after_rs_${serial}` }, ...rest];
  },
  results: (calls) =>
    calls.map(({ id, result, image }) => ({
      type: "function_call_output",
      call_id: id,
      output: image ? inputParts(result, image) : result,
    })),
  authored: (item) =>
    item.role === "assistant"
      ? item.content.map(({ text }) => text)
      : Object.values(JSON.parse(item.arguments ?? "{}")),
};

const inlineImage = (data) => ({ inlineData: { mimeType: "image/png", data } });

/** The parts of a Gemini reply. Its first call is signed, or else its text where it has thought. */
export function geminiParts({ text, thinking, calls }, model) {
  const called = calls.map(({ id, tool, input }) => ({
    functionCall: { ...(!isOlderGemini(model) && { id }), name: tool, args: input },
  }));
  const parts = [...when(thinking, { text: thinking, thought: true }), ...when(text, { text }), ...called];
  const signed = called[0] ?? (thinking && parts.at(-1));
  return parts.map((part) => (part === signed ? { ...part, thoughtSignature: signPart(part) } : part));
}

const gemini = {
  key: "contents",
  check: checkGemini,
  request: (items) => ({
    systemInstruction: { parts: [{ text: SYSTEM }] },
    tools: [{ functionDeclarations: [{ name: "Bash", parametersJsonSchema: SCHEMA }] }],
    contents: [...items],
  }),
  user: (text, image) => [{ role: "user", parts: [...when(image, inlineImage(image)), { text }] }],
  // It has no system role in its history.
  system: () => [],
  reply: (reply, sent) => [{ role: "model", parts: geminiParts(reply, sent?.model) }],
  results: (calls) =>
    when(calls.length, {
      role: "user",
      parts: calls.map(({ id, tool = "Bash", result, isError, image }) => ({
        functionResponse: {
          id,
          name: tool,
          response: { [isError ? "error" : "output"]: result },
          ...(image && { parts: [inlineImage(image)] }),
        },
      })),
    }),
  authored: ({ role, parts }) =>
    role === "model" ? parts.flatMap(({ text, functionCall }) => text ?? Object.values(functionCall.args)) : [],
};

export const CONVERSE = "bedrock-converse";
export const POINT = { cachePoint: { type: "default" } };
const converseImage = (bytes) => ({ image: { format: "png", source: { bytes } } });

const converse = {
  key: "messages",
  check: checkConverse,
  request(items) {
    // Roles must alternate, so a client joins the user's words to the results before them. Its cache point moves on.
    const messages = [];
    for (const item of items) {
      const before = messages.at(-1)?.role === item.role && messages.pop();
      messages.push(before ? { ...before, content: [...before.content, ...item.content] } : item);
    }
    const last = messages.findLastIndex(({ role }) => role === "user");
    return {
      inferenceConfig: { maxTokens: 1000 },
      system: [{ text: SYSTEM }, POINT],
      toolConfig: { tools: [{ toolSpec: { name: "Bash", inputSchema: { json: SCHEMA } } }] },
      messages: messages.map((item, index) => (index === last ? { ...item, content: [...item.content, POINT] } : item)),
    };
  },
  user: (text, image) => [{ role: "user", content: [...when(image, converseImage(image)), { text }] }],
  system: (text) => [{ role: "system", content: [{ text }] }],
  reply: ({ text, thinking, calls }, sent) => [
    {
      role: "assistant",
      content: [
        ...when(thinking, {
          reasoningContent: { reasoningText: { text: thinking, signature: thinking && signReasoning(sent) } },
        }),
        ...when(text, { text }),
        ...calls.map(({ id, tool, input }) => ({ toolUse: { toolUseId: id, name: tool, input } })),
      ],
    },
  ],
  results: (calls) =>
    when(calls.length, {
      role: "user",
      content: calls.map(({ id, result, isError, image }) => ({
        toolResult: {
          toolUseId: id,
          content: [{ text: result }, ...when(image, converseImage(image))],
          ...(isError && { status: "error" }),
        },
      })),
    }),
  authored: ({ role, content }) =>
    role === "assistant" ? content.flatMap(({ text, toolUse }) => text ?? Object.values(toolUse?.input ?? {})) : [],
};

export const WIRES = { anthropic, "openai-chat": chat, "openai-responses": responses, gemini, [CONVERSE]: converse };
export const ALL_FORMATS = Object.keys(WIRES);
/** Those that stream server-sent events. Converse has the tests that take all formats, and those in test/converse. */
export const FORMATS = ALL_FORMATS.filter((format) => format !== CONVERSE);

/** A history as a provider's cache sees it. */
export const asCached = (items) =>
  items.map((item) =>
    JSON.stringify(item, (key, value) => {
      if (key === "cache_control" || key === "prompt_cache_breakpoint") return undefined;
      if (Array.isArray(value)) return value.filter((block) => !block?.cachePoint);
      return key === "content" && typeof value === "string" ? [{ type: "text", text: value }] : value;
    }),
  );
