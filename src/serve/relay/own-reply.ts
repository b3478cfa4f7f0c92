import { randomBytes } from "node:crypto";
import { formatCount } from "../../base/text.ts";
import { estimateTokens } from "../../core/transcript/tokens.ts";
import { wireCodecFor } from "../../formats/index.ts";
import type { Prepared } from "./jobs/prepare.ts";
import { type ModelReply, streamHeaders } from "./reply.ts";
import type { Route } from "./route.ts";
import { withEvents, withoutEvents } from "./stream/events.ts";

export function describeCompress({ view, noCompaction }: Prepared): string {
  const { cut, tokensBefore, tokensAfter, tokensUncut } = view.stats;
  const sizes = `${formatCount(tokensUncut)} → ${formatCount(tokensAfter)} tokens`;
  const whole = tokensBefore > tokensUncut ? ` The whole history is ${formatCount(tokensBefore)}.` : "";
  if (cut !== "none") return `leantail compressed the context: ${sizes}.${whole}`;
  return `leantail left the context as it is, since ${noCompaction ?? "there is nothing to gain"}: ${sizes}.${whole}`;
}

/** A reply that leantail gives in the model's place. */
export function ownReply({ view, streamed }: Prepared, text: string, route: Route): ModelReply {
  const { replies } = wireCodecFor(route.format);
  const reply = {
    id: randomBytes(12).toString("hex"),
    model: view.model,
    text,
    created: Math.floor(Date.now() / 1000),
    // Clients take this for the size of their context, and Claude Code compacts by itself if it is 0.
    promptTokens: view.stats.tokensAfter,
    outputTokens: estimateTokens(text),
  };
  const bytes = Buffer.from(streamed ? replies.streamed(reply) : JSON.stringify(replies.whole(reply)));
  const headers = streamed ? streamHeaders(route) : new Headers({ "content-type": "application/json" });
  return { status: 200, headers, body: streamed ? withEvents([bytes]) : withoutEvents([bytes]), isStream: streamed };
}
