import { asObjects, asString, type JsonObject, omit } from "../../base/json.ts";
import { buildTranscript } from "../../core/transcript/build-transcript.ts";
import { type Format, readRequest, wireCodecFor } from "../../formats/index.ts";
import { nestedBlocks } from "../../formats/shared/content.ts";
import { toItems } from "../../formats/shared/history.ts";
import type { LogReader, Recording } from "./recording.ts";

const ANTHROPIC_BLOCK = /^(tool_use|tool_result|thinking|redacted_thinking|image|document)$/;

/**
 * Detects a request's format. One with only plain text is valid in both chat formats, and counts as Chat Completions.
 */
function detectFormat(request: JsonObject = {}): Format | undefined {
  if (asObjects(request.contents).some(({ parts }) => parts)) return "gemini";
  if (Array.isArray(request.input) || typeof request.input === "string") return "openai-responses";
  const messages = asObjects(request.messages);
  if (!messages.some(({ role }) => role)) return undefined;
  if (messages.some(({ role, tool_calls }) => role === "tool" || tool_calls)) return "openai-chat";
  const blocks = nestedBlocks(messages);
  if (blocks.length && blocks.every(({ type }) => !type)) return "bedrock-converse";
  const anthropic =
    request.system ||
    asObjects(request.tools).some(({ input_schema }) => input_schema) ||
    blocks.some(({ type }) => ANTHROPIC_BLOCK.test(asString(type)));
  return anthropic ? "anthropic" : "openai-chat";
}

function read(wire: Format, request: JsonObject): Recording {
  const { historyKey } = wireCodecFor(wire);
  const { messages, turnStarts, calls, conversation } = buildTranscript(readRequest(wire, request));
  return {
    wire,
    fields: omit(request, [historyKey]),
    items: toItems(request[historyKey]),
    times: [],
    calls: turnStarts.slice(1).map((start) => {
      const { position = 0, items = [] } = messages[start]?.source ?? {};
      return { at: 0, model: conversation.model, length: position + 1 - items.length, promptTokens: 0 };
    }),
    toolCalls: calls.length,
    hostCompactions: 0,
  };
}

/** Reads a saved request body as a log. Each assistant reply in its history counts as one model call. */
export const savedRequest = (wire: Format): LogReader => ({
  isSavedRequest: true,
  matches: (records) => records.length === 1 && detectFormat(records[0]) === wire,
  read: ([request = {}]) => read(wire, request),
});
