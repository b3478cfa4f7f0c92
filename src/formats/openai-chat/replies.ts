import { asObject, asObjects } from "../../base/json.ts";
import type { OwnReply, Replies } from "../codec.ts";
import { textsIn } from "../shared/content.ts";
import { dataEvent, isFailure } from "../shared/events.ts";
import { withTier } from "../shared/openai.ts";

const envelope = ({ id, model, created, promptTokens, outputTokens }: OwnReply) => ({
  id: `chatcmpl-${id}`,
  created,
  model,
  usage: { prompt_tokens: promptTokens, completion_tokens: outputTokens, total_tokens: promptTokens + outputTokens },
});

export const chatReplies: Replies = {
  // Some compatible servers put it in the choice.
  usageIn: ({ usage, choices, service_tier }) => withTier(usage ?? asObjects(choices)[0]?.usage, service_tier),
  modelIn: ({ model }) => model,
  answerIn({ choices }) {
    const [choice] = asObjects(choices);
    return { text: textsIn(asObject(choice?.message).content).join(""), stop: choice?.finish_reason };
  },
  isFailure,
  whole: (reply) => ({
    ...envelope(reply),
    object: "chat.completion",
    choices: [{ index: 0, message: { role: "assistant", content: reply.text }, finish_reason: "stop" }],
  }),
  streamed(reply) {
    const chunk = { ...envelope(reply), object: "chat.completion.chunk" };
    const text = { index: 0, delta: { role: "assistant", content: reply.text }, finish_reason: null };
    const end = { index: 0, delta: {}, finish_reason: "stop" };
    return `${dataEvent({ ...chunk, usage: null, choices: [text] })}${dataEvent({ ...chunk, choices: [end] })}data: [DONE]\n\n`;
  },
  event: dataEvent,
  ping: ": ping\n\n",
  errorBody: ({ status, message }) => ({
    error: { message, type: status < 500 ? "invalid_request_error" : "server_error", param: null, code: null },
  }),
  errorEvent: ({ error }) => dataEvent({ error }),
};
