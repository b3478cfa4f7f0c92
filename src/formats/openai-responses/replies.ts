import { asObject, asObjects, asString } from "../../base/json.ts";
import type { OwnReply, Replies } from "../codec.ts";
import { chatReplies } from "../openai-chat/replies.ts";
import { textsIn } from "../shared/content.ts";
import { isFailure, typedEvent } from "../shared/events.ts";
import { withTier } from "../shared/openai.ts";
import { isOpening } from "./rounds.ts";

const toTextPart = (text: string) => ({ type: "output_text", text, annotations: [] });
const toMessageItem = ({ id, text }: OwnReply) => ({
  id: `msg_${id}`,
  type: "message",
  role: "assistant",
  status: "completed",
  content: [toTextPart(text)],
});

const whole = (reply: OwnReply) => ({
  id: `resp_${reply.id}`,
  object: "response",
  created_at: reply.created,
  model: reply.model,
  status: "completed",
  output: [toMessageItem(reply)],
  usage: {
    input_tokens: reply.promptTokens,
    input_tokens_details: { cached_tokens: 0 },
    output_tokens: reply.outputTokens,
    output_tokens_details: { reasoning_tokens: 0 },
    total_tokens: reply.promptTokens + reply.outputTokens,
  },
});

export const responsesReplies: Replies = {
  usageIn(value) {
    const { usage, service_tier } = value.usage ? value : asObject(value.response);
    return withTier(usage, service_tier);
  },
  modelIn: ({ model, response }) => model ?? asObject(response).model,
  answerIn: ({ output, status }) => ({
    text: asObjects(output)
      .flatMap(({ type, content }) => (type === "message" ? textsIn(content) : []))
      .join(""),
    stop: status,
  }),
  opening: {
    includes: isOpening,
    errorIn: (event) => (event.type === "error" ? event : asObject(event.response).error),
    idIn: ({ response }) => asString(asObject(response).id),
    withId: (event, id) => ({ ...event, response: { ...asObject(event.response), id } }),
  },
  isFailure,
  whole,
  streamed(reply) {
    const { text } = reply;
    const item = toMessageItem(reply);
    const inPart = { item_id: item.id, output_index: 0, content_index: 0 };
    const events = [
      { type: "response.created", response: { ...whole(reply), status: "in_progress", output: [], usage: null } },
      { type: "response.output_item.added", output_index: 0, item: { ...item, status: "in_progress", content: [] } },
      { type: "response.content_part.added", ...inPart, part: toTextPart("") },
      { type: "response.output_text.delta", ...inPart, delta: text },
      { type: "response.output_text.done", ...inPart, text },
      { type: "response.content_part.done", ...inPart, part: toTextPart(text) },
      { type: "response.output_item.done", output_index: 0, item },
      { type: "response.completed", response: whole(reply) },
    ];
    return events.map((event, sequence_number) => typedEvent({ ...event, sequence_number })).join("");
  },
  event: typedEvent,
  ping: chatReplies.ping,
  errorBody: chatReplies.errorBody,
  // Some clients read the fields at the top, and some under `error`.
  errorEvent: ({ error }) => typedEvent({ ...asObject(error), type: "error", error }),
};
