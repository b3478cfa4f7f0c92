import type { Conversation } from "../transcript/message.ts";
import { LeantailError } from "../util/errors.ts";
import { isObject } from "../util/json.ts";
import { anthropic } from "./anthropic.ts";
import type { Codec } from "./codec.ts";
import { openaiChat } from "./openai-chat.ts";
import { openaiResponses } from "./openai-responses.ts";

const CODECS = {
  anthropic,
  "openai-chat": openaiChat,
  "openai-responses": openaiResponses,
};

export type Format = keyof typeof CODECS;
/** A tool definition in the shape that a format takes. */
export type ToolOf<F extends Format> = ReturnType<(typeof CODECS)[F]["defineTool"]>;

export const FORMATS = Object.keys(CODECS) as Format[];

export function codecFor<F extends Format>(format: F): Codec<ToolOf<F>> {
  if (!FORMATS.includes(format)) {
    throw new LeantailError(
      "invalid_input",
      `format must be one of ${FORMATS.join(", ")}, not ${JSON.stringify(format)}`,
    );
  }
  return CODECS[format] as Codec<ToolOf<F>>;
}

export function readRequest(format: Format, request: unknown): Conversation {
  const codec = codecFor(format);
  if (!isObject(request)) throw new LeantailError("invalid_input", "request must be an object");
  // Responses takes a string, or no input at all beside a stored prompt.
  const history = request[codec.historyKey];
  const optional =
    format === "openai-responses" && !request.messages && (history == null || typeof history === "string");
  if (!Array.isArray(history) && !optional) {
    throw new LeantailError("invalid_input", `a request in the ${format} format needs a list in "${codec.historyKey}"`);
  }
  return codec.read(request);
}
