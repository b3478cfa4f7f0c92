import { stringifyExact } from "../../base/exact-json.ts";
import { asNumber, asObject, asObjects, asString, type JsonObject } from "../../base/json.ts";
import type { OwnReply, Replies } from "../codec.ts";
import { dataEvent, isFailure } from "../shared/events.ts";
import { partsOf } from "./fields.ts";

const STATUSES: Record<number, string> = {
  401: "UNAUTHENTICATED",
  403: "PERMISSION_DENIED",
  404: "NOT_FOUND",
  502: "UNAVAILABLE",
  503: "UNAVAILABLE",
};

export const candidateIn = (reply: JsonObject | undefined): JsonObject => asObjects(reply?.candidates)[0] ?? {};
export const partsIn = (reply: JsonObject | undefined): JsonObject[] => partsOf(candidateIn(reply).content);

/** What parts say to the user, which their thoughts are no part of. */
export const spokenText = (parts: JsonObject[]): string =>
  parts.map(({ text, thought }) => (thought ? "" : asString(text))).join("");

const whole = ({ id, model, text, promptTokens, outputTokens }: OwnReply) => ({
  candidates: [{ content: { role: "model", parts: [{ text }] }, finishReason: "STOP", index: 0 }],
  usageMetadata: {
    promptTokenCount: promptTokens,
    candidatesTokenCount: outputTokens,
    totalTokenCount: promptTokens + outputTokens,
  },
  modelVersion: model,
  responseId: id,
});

export const geminiReplies: Replies = {
  usageIn: ({ usageMetadata }) => usageMetadata,
  answerIn: (reply) => ({ text: spokenText(partsIn(reply)), stop: candidateIn(reply).finishReason }),
  isFailure,
  whole,
  streamed: (reply) => dataEvent(whole(reply)),
  event: dataEvent,
  // Google sends no comments in a stream, so its clients need not know them. Any of them skips a blank line.
  ping: "\n\n",
  errorBody: ({ status: code, message }) => ({
    error: { code, message, status: STATUSES[code] ?? (code < 500 ? "INVALID_ARGUMENT" : "INTERNAL") },
  }),
  errorEvent({ error }) {
    // The SDK knows an error by a code that is a number, which a gateway's may lack.
    const body = { error: { ...asObject(error), code: asNumber(asObject(error).code) || 502 } };
    // Older SDKs take the event for an empty reply. They fail on the bare JSON, with which Google itself ends such a stream.
    return dataEvent(body) + stringifyExact(body);
  },
};
