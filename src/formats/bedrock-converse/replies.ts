import { asObject, asString, type JsonObject } from "../../base/json.ts";
import type { OwnReply, Replies } from "../codec.ts";
import { dataEvent, isFailure } from "../shared/events.ts";
import { blocksOf, wordsIn } from "./blocks.ts";

const EXCEPTIONS: Record<number, string> = {
  400: "ValidationException",
  401: "AccessDeniedException",
  403: "AccessDeniedException",
  404: "ResourceNotFoundException",
  413: "ValidationException",
  429: "ThrottlingException",
  503: "ServiceUnavailableException",
};
/** A stream can hold only some of them, under names of its own. */
const IN_STREAMS = new Map([
  ["ValidationException", "validationException"],
  ["ThrottlingException", "throttlingException"],
  ["ServiceUnavailableException", "serviceUnavailableException"],
]);

export const messageIn = ({ output }: JsonObject): JsonObject => asObject(asObject(output).message);

const metadataOf = ({ promptTokens: inputTokens, outputTokens }: OwnReply) => ({
  usage: { inputTokens, outputTokens, totalTokens: inputTokens + outputTokens },
  metrics: { latencyMs: 0 },
});

export const converseReplies: Replies = {
  usageIn: ({ usage, metadata }) => usage ?? asObject(metadata).usage,
  answerIn: (reply) => ({ text: blocksOf(messageIn(reply)).map(wordsIn).join(""), stop: reply.stopReason }),
  // Bedrock can pass a model's refusal on inside the stream. Its replies have no id.
  opening: {
    includes: ({ messageStart }) => Boolean(messageStart),
    errorIn: ({ error }) => asObject(error).type === "validationException" && error,
    idIn: () => "",
    withId: (event) => event,
  },
  isFailure,
  whole: (reply) => ({
    output: { message: { role: "assistant", content: [{ text: reply.text }] } },
    stopReason: "end_turn",
    ...metadataOf(reply),
  }),
  streamed: (reply) =>
    [
      { messageStart: { role: "assistant" } },
      { contentBlockDelta: { contentBlockIndex: 0, delta: { text: reply.text } } },
      { contentBlockStop: { contentBlockIndex: 0 } },
      { messageStop: { stopReason: "end_turn" } },
      { metadata: metadataOf(reply) },
    ]
      .map(dataEvent)
      .join(""),
  event: dataEvent,
  // No event of Converse's says nothing, so this becomes no frame.
  ping: ": ping\n\n",
  errorBody: ({ status, message }) => ({ __type: EXCEPTIONS[status] ?? "InternalServerException", message }),
  errorEvent: ({ __type, message, error }) =>
    dataEvent({
      error: {
        type: IN_STREAMS.get(asString(__type)) ?? "internalServerException",
        message: message ?? asObject(error).message,
      },
    }),
};
