import { randomBytes } from "node:crypto";
import type { Replies } from "../formats/codec.ts";
import type { ViewStats } from "../policy/stats.ts";
import type { Conversation } from "../transcript/message.ts";
import { estimateTokens } from "../transcript/tokens.ts";
import { formatCount } from "../util/text.ts";

export const EVENT_STREAM = { "content-type": "text/event-stream", "cache-control": "no-cache" };

function outcomeOf({ cut, tokensBefore, tokensAfter, tokensUncut }: ViewStats, { noCompaction }: Conversation): string {
  const sizes = `${formatCount(tokensUncut)} → ${formatCount(tokensAfter)} tokens`;
  const whole = tokensBefore > tokensUncut ? ` The whole history is ${formatCount(tokensBefore)}.` : "";
  if (cut !== "none") return `leantail compressed the context: ${sizes}.${whole}`;
  return `leantail left the context as it is, since ${noCompaction ?? "there is nothing to gain"}: ${sizes}.${whole}`;
}

/** The proxy's own answer to a compress command. */
export function compressReply(options: {
  stats: ViewStats;
  conversation: Conversation;
  replies: Replies;
  streamed: boolean;
}): Response {
  const { stats, conversation, replies, streamed } = options;
  const text = outcomeOf(stats, conversation);
  const reply = {
    id: randomBytes(12).toString("hex"),
    model: conversation.model,
    text,
    created: Math.floor(Date.now() / 1000),
    // Clients take this for the size of their context, and Claude Code compacts by itself if it is 0.
    promptTokens: stats.tokensAfter,
    outputTokens: estimateTokens(text),
  };
  return streamed
    ? new Response(replies.streamed(reply), { headers: EVENT_STREAM })
    : Response.json(replies.whole(reply));
}
