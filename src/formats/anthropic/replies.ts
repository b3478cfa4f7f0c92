import { asObject } from "../../base/json.ts";
import type { OwnReply, Replies } from "../codec.ts";
import { textsIn } from "../shared/content.ts";
import { isFailure, typedEvent } from "../shared/events.ts";

const ERROR_TYPES: Record<number, string> = {
  400: "invalid_request_error",
  401: "authentication_error",
  404: "not_found_error",
  403: "permission_error",
  413: "request_too_large",
  429: "rate_limit_error",
};

const whole = ({ id, model, text, promptTokens, outputTokens }: OwnReply) => ({
  id: `msg_${id}`,
  type: "message",
  role: "assistant",
  model,
  content: [{ type: "text", text }],
  stop_reason: "end_turn",
  stop_sequence: null,
  usage: { input_tokens: promptTokens, output_tokens: outputTokens },
});

export const anthropicReplies: Replies = {
  usageIn: ({ usage, message }) => usage ?? asObject(message).usage,
  modelIn: ({ model, message }) => model ?? asObject(message).model,
  answerIn: ({ content, stop_reason }) => ({ text: textsIn(content).join(""), stop: stop_reason }),
  isFailure,
  whole,
  streamed(reply) {
    const message = whole(reply);
    const events = [
      { type: "message_start", message: { ...message, content: [], stop_reason: null } },
      { type: "content_block_start", index: 0, content_block: { type: "text", text: "" } },
      { type: "content_block_delta", index: 0, delta: { type: "text_delta", text: reply.text } },
      { type: "content_block_stop", index: 0 },
      { type: "message_delta", delta: { stop_reason: "end_turn", stop_sequence: null }, usage: message.usage },
      { type: "message_stop" },
    ];
    return events.map(typedEvent).join("");
  },
  event: typedEvent,
  ping: typedEvent({ type: "ping" }),
  errorBody: ({ status, message }) => ({ type: "error", error: { type: ERROR_TYPES[status] ?? "api_error", message } }),
  errorEvent: ({ error }) => typedEvent({ type: "error", error }),
};
