import type { UpstreamName } from "../base/config/schema.ts";
import { LeantailError } from "../base/errors.ts";
import { asArray, isObject } from "../base/json.ts";
import { LIMITS, LimitError, refusePast } from "../base/limits.ts";
import { largest } from "../base/lists.ts";
import { resumingFold } from "../base/resuming-fold.ts";
import { COMMON_CONVENTIONS } from "../core/transcript/conventions.ts";
import type { Conversation, Message } from "../core/transcript/message.ts";
import { aiSdk } from "./ai-sdk/index.ts";
import { anthropic } from "./anthropic/index.ts";
import { bedrockConverse } from "./bedrock-converse/index.ts";
import type { Codec, WireCodec } from "./codec.ts";
import { gemini } from "./gemini/index.ts";
import { langchain } from "./langchain/index.ts";
import { openaiChat } from "./openai-chat/index.ts";
import { openaiResponses } from "./openai-responses/index.ts";

const WIRE_CODECS = {
  anthropic,
  "openai-chat": openaiChat,
  "openai-responses": openaiResponses,
  gemini,
  "bedrock-converse": bedrockConverse,
} satisfies Partial<Record<UpstreamName, unknown>>;

export type Format = keyof typeof WIRE_CODECS;
export const FORMATS = Object.keys(WIRE_CODECS) as Format[];
/** What a request is taken to speak where neither its route nor its headers tell. */
export const USUAL_FORMAT: Format = "openai-chat";
/** A tool definition in the shape that a format takes. */
export type ToolDefinitionFor<F extends Format> = ReturnType<(typeof WIRE_CODECS)[F]["defineTool"]>;

/** The frameworks have messages of their own, and leave the wire to their providers. */
const ALL_CODECS = { ...WIRE_CODECS, "ai-sdk": aiSdk, langchain };

export type MessageFormat = keyof typeof ALL_CODECS;
export const MESSAGE_FORMATS = Object.keys(ALL_CODECS) as MessageFormat[];

function unknownFormat(format: unknown): LeantailError {
  return new LeantailError(
    "invalid_input",
    `format must be one of ${FORMATS.join(", ")}, not ${JSON.stringify(format)}`,
  );
}

export function wireCodecFor<F extends Format>(format: F): WireCodec<ToolDefinitionFor<F>> {
  if (!Object.hasOwn(WIRE_CODECS, format)) throw unknownFormat(format);
  return WIRE_CODECS[format] as WireCodec<ToolDefinitionFor<F>>;
}

export function codecFor(shape: MessageFormat): Codec {
  if (!Object.hasOwn(ALL_CODECS, shape)) throw unknownFormat(shape);
  return ALL_CODECS[shape];
}

const mostParts = resumingFold(0, (most: number, messages: Message[]) =>
  Math.max(
    most,
    largest(messages, ({ parts }) => parts.length),
  ),
);

export function readRequest(format: MessageFormat, request: unknown, conventions = COMMON_CONVENTIONS): Conversation {
  const codec = codecFor(format);
  if (!isObject(request)) throw new LeantailError("invalid_input", "request must be an object");
  const history = request[codec.historyKey];
  if (!Array.isArray(history) && !codec.needsNoList?.(request)) {
    throw new LeantailError("invalid_input", `a request in the ${format} format needs a list in "${codec.historyKey}"`);
  }
  refusePast(LIMITS.messages, asArray(history).length);
  try {
    const conversation = codec.read(request);
    refusePast(LIMITS.parts, mostParts(conversation.messages));
    return Object.assign(conversation, { conventions });
  } catch (error) {
    // The proxy has checked the depth already. A caller's object shows it here, by overflowing the stack.
    throw error instanceof RangeError && /call stack/.test(error.message) ? new LimitError(LIMITS.depth) : error;
  }
}
