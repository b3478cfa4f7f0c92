import { frame } from "./clouds/frames.ts";
import { signatureFor } from "./strict/anthropic.ts";
import { hashPrompt, signPart } from "./strict/gemini.ts";
import { CONVERSE, geminiParts, WIRES } from "./wires.ts";

// A scripted reply, { text, thinking, calls: [{ tool, input, namespace }] }, as each provider would send it.
// A call whose input is a string goes to a custom tool.

let serial = 0;
const typed = (events) => events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`);

function anthropic({ text, thinking, calls = [] }, request, tokens, cached) {
  const content = [
    thinking && { type: "thinking", thinking, signature: signatureFor(request) },
    text && { type: "text", text },
    ...calls.map(({ tool, input }) => ({ type: "tool_use", id: `toolu_${++serial}`, name: tool, input })),
  ].filter(Boolean);
  const stop_reason = calls.length ? "tool_use" : "end_turn";
  // Nothing is cached without a mark.
  const [input, read] = JSON.stringify(request).includes('"cache_control":') ? [10, cached] : [tokens, 0];
  const usage = {
    input_tokens: input,
    cache_read_input_tokens: read,
    cache_creation_input_tokens: tokens - input - read,
    output_tokens: 7,
  };
  const whole = {
    id: `msg_${++serial}`,
    type: "message",
    role: "assistant",
    model: request.model,
    content,
    stop_reason,
    usage,
  };
  const pieces = {
    thinking: (block) => [
      { thinking: "", signature: "" },
      { type: "thinking_delta", thinking: block.thinking },
      { type: "signature_delta", signature: block.signature },
    ],
    text: (block) => [{ text: "" }, { type: "text_delta", text: block.text }],
    tool_use: (block) => [{ input: {} }, { type: "input_json_delta", partial_json: JSON.stringify(block.input) }],
  };
  const blocks = content.flatMap((block, index) => {
    const [empty, ...deltas] = pieces[block.type](block);
    return [
      { type: "content_block_start", index, content_block: { ...block, ...empty } },
      ...deltas.map((delta) => ({ type: "content_block_delta", index, delta })),
      { type: "content_block_stop", index },
    ];
  });
  const start = {
    type: "message_start",
    message: { ...whole, content: [], stop_reason: null, usage: { ...usage, output_tokens: 1 } },
  };
  const end = { type: "message_delta", delta: { stop_reason }, usage: { input_tokens: null, output_tokens: 7 } };
  return { whole, events: typed([start, ...blocks, end, { type: "message_stop" }]) };
}

function chat({ text, thinking, calls = [] }, request, tokens, cached_tokens) {
  const tool_calls = calls.map(({ tool, input }) => ({
    id: `call_${++serial}`,
    type: "function",
    function: { name: tool, arguments: JSON.stringify(input) },
  }));
  const message = {
    role: "assistant",
    content: text ?? null,
    reasoning_content: thinking,
    ...(calls.length && { tool_calls }),
  };
  const finish_reason = calls.length ? "tool_calls" : "stop";
  const head = { id: `chatcmpl-${++serial}`, created: 1, model: request.model };
  const usage = {
    prompt_tokens: tokens,
    completion_tokens: 7,
    total_tokens: tokens + 7,
    prompt_tokens_details: { cached_tokens },
  };
  const deltas = [
    { ...message, tool_calls: undefined },
    ...tool_calls.flatMap(({ function: { name, arguments: json }, ...call }, index) => [
      { tool_calls: [{ index, ...call, function: { name, arguments: json.slice(0, 3) } }] },
      { tool_calls: [{ index, function: { arguments: json.slice(3) } }] },
    ]),
  ];
  const chunks = [
    ...deltas.map((delta) => ({ choices: [{ index: 0, delta }] })),
    { choices: [{ index: 0, delta: {}, finish_reason }] },
    { choices: [], usage },
  ];
  return {
    whole: { ...head, object: "chat.completion", choices: [{ index: 0, message, finish_reason }], usage },
    events: [
      ...chunks.map((chunk) => `data: ${JSON.stringify({ ...head, object: "chat.completion.chunk", ...chunk })}\n\n`),
      "data: [DONE]\n\n",
    ],
  };
}

function responses({ text, thinking, calls = [], error }, request, tokens, cached_tokens) {
  const spoken = [
    text && {
      type: "message",
      id: `msg_${++serial}`,
      role: "assistant",
      status: "completed",
      content: [{ type: "output_text", text, annotations: [] }],
    },
    ...calls.map(({ tool: name, input, namespace }) =>
      typeof input === "string"
        ? { type: "custom_tool_call", id: `ctc_${++serial}`, call_id: `call_${serial}`, name, input }
        : {
            type: "function_call",
            id: `fc_${++serial}`,
            call_id: `call_${serial}`,
            name,
            namespace,
            arguments: JSON.stringify(input),
          },
    ),
  ].filter(Boolean);
  const reasoning = { type: "reasoning", id: `rs_${++serial}`, summary: [], encrypted_content: thinking };
  if (thinking) spoken[0].id += `_after_${reasoning.id}`;
  const output = thinking ? [reasoning, ...spoken] : spoken;
  const usage = {
    input_tokens: tokens,
    output_tokens: 7,
    total_tokens: tokens + 7,
    input_tokens_details: { cached_tokens },
  };
  const whole = {
    id: `resp_${++serial}`,
    object: "response",
    created_at: 1,
    model: request.model,
    status: "completed",
    output,
    usage,
  };
  const items = output.flatMap((item, output_index) => {
    const at = { item_id: item.id, output_index };
    const inner = {
      message: [
        {
          type: "response.content_part.added",
          ...at,
          content_index: 0,
          part: { type: "output_text", text: "", annotations: [] },
        },
        { type: "response.output_text.delta", ...at, content_index: 0, delta: text },
      ],
      function_call: [{ type: "response.function_call_arguments.delta", ...at, delta: item.arguments }],
    };
    const empty = { ...item, ...(item.content && { content: [] }), ...(item.arguments && { arguments: "" }) };
    return [
      { type: "response.output_item.added", output_index, item: empty },
      ...(inner[item.type] ?? []),
      { type: "response.output_item.done", output_index, item },
    ];
  });
  const begun = { ...whole, status: "in_progress", output: [], usage: null };
  const end = error
    ? { type: "response.failed", response: { ...begun, status: "failed", error } }
    : { type: "response.completed", response: whole };
  const events = [
    { type: "response.created", response: begun },
    { type: "response.in_progress", response: begun },
    ...items,
    end,
  ];
  return { whole, events: typed(events.map((event, sequence_number) => ({ ...event, sequence_number }))) };
}

/** An `unfinished` reply ends with a token, by which the client asks for the rest. */
function gemini({ text, thinking, calls = [], unfinished }, request, promptTokenCount, cachedContentTokenCount) {
  const numbered = calls.map((call) => ({ id: `call_${++serial}`, ...call }));
  const parts = geminiParts({ text, thinking, calls: numbered }, request.model);
  const head = { modelVersion: request.model, responseId: `reply_${++serial}` };
  const counts = { promptTokenCount, cachedContentTokenCount, candidatesTokenCount: 5, thoughtsTokenCount: 2 };
  const usageMetadata = { ...counts, totalTokenCount: promptTokenCount + 7 };
  const end = unfinished
    ? { finishReason: "CONTINUATION", continuationToken: hashPrompt(request) }
    : { finishReason: "STOP" };
  const reply = (some, isLast) => ({
    candidates: [{ content: { role: "model", parts: some }, index: 0, ...(isLast && end) }],
    usageMetadata: isLast ? usageMetadata : { promptTokenCount, totalTokenCount: promptTokenCount },
    ...head,
  });
  // Text comes in pieces, and its signature on an empty last one. A call comes whole.
  const pieces = parts.flatMap(({ thoughtSignature, ...part }) => {
    if (part.functionCall || part.thought) return [{ ...part, thoughtSignature }];
    const [first, ...rest] = part.text;
    const texts = [first, rest.join("")].filter(Boolean).map((piece) => ({ ...part, text: piece }));
    return thoughtSignature ? [...texts, { text: "", thoughtSignature: signPart({ text: "" }) }] : texts;
  });
  const chunks = pieces.length ? pieces : [{ text: "" }];
  return {
    whole: reply(parts, true),
    events: chunks.map((part, at) => `data: ${JSON.stringify(reply([part], at === chunks.length - 1))}\r\n\r\n`),
  };
}

/** Bedrock pads each event with a field of its own. */
export function converseFrame(event) {
  const [name = "", payload] = Object.entries(event ?? {})[0] ?? [];
  const headers = { ":event-type": name, ":content-type": "application/json", ":message-type": "event" };
  return frame(headers, { ...payload, p: "abcdef" });
}

function converse({ text, thinking, calls = [] }, request, tokens, cached) {
  const numbered = calls.map((call) => ({ id: `tooluse_${++serial}`, ...call }));
  const [message] = WIRES[CONVERSE].reply({ text, thinking, calls: numbered }, request);
  const stopReason = calls.length ? "tool_use" : "end_turn";
  const cache = { cacheReadInputTokens: cached, cacheWriteInputTokens: tokens - 10 - cached };
  // Bedrock caches nothing without a point.
  const input = JSON.stringify(request).includes('"cachePoint"')
    ? { inputTokens: 10, ...cache }
    : { inputTokens: tokens };
  const usage = { ...input, outputTokens: 7, totalTokens: tokens + 7 };
  const metadata = { usage, metrics: { latencyMs: 1 } };
  // Only a call has a start.
  const blocks = message.content.flatMap(({ text, reasoningContent, toolUse }, contentBlockIndex) => {
    const { input: args, ...head } = toolUse ?? {};
    const json = JSON.stringify(args);
    const deltas = toolUse
      ? [json.slice(0, 3), json.slice(3)].map((piece) => ({ toolUse: { input: piece } }))
      : text
        ? [{ text }]
        : Object.entries(reasoningContent.reasoningText).map(([key, value]) => ({
            reasoningContent: { [key]: value },
          }));
    return [
      ...(toolUse ? [{ contentBlockStart: { contentBlockIndex, start: { toolUse: head } } }] : []),
      ...deltas.map((delta) => ({ contentBlockDelta: { contentBlockIndex, delta } })),
      { contentBlockStop: { contentBlockIndex } },
    ];
  });
  const events = [{ messageStart: { role: "assistant" } }, ...blocks, { messageStop: { stopReason } }, { metadata }];
  return { whole: { output: { message }, stopReason, ...metadata }, events };
}

export const REPLIES = { anthropic, "openai-chat": chat, "openai-responses": responses, gemini, [CONVERSE]: converse };
