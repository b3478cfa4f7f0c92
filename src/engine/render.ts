import type { JsonObject } from "../base/json.ts";
import { isUntouched, type Layout, layOut, toRewrite } from "../core/policy/layout.ts";
import type { Decision } from "../core/policy/make-cut.ts";
import { sendsAsItCame } from "../core/policy/mode.ts";
import type { RequestState } from "../core/policy/request-state.ts";
import { computeViewStats, type ViewStats } from "../core/policy/stats.ts";
import type { Conversation } from "../core/transcript/message.ts";
import { codecFor, type MessageFormat } from "../formats/index.ts";
import { makeViewId } from "./commit-rows.ts";
import type { View } from "./engine.ts";
import { markView } from "./mark-view.ts";
import type { Reading } from "./read.ts";

/** The view that a decision gives, in the request's own format. */
export function render<Request>(reading: Reading, decision: Decision): View<Request> {
  const { call, request, placement, state } = reading;
  const { format } = call;
  const { transcript, mode } = state;
  const asItCame = sendsAsItCame(mode);
  return {
    request: (asItCame
      ? call.request
      : markView(reading, decision, applyLayout(format, request, transcript.conversation, decision.layout))) as Request,
    sessionId: placement.id,
    stats: asItCame ? statsOfUntouched(state, decision) : computeViewStats(state, decision),
    id: makeViewId(placement.line, transcript, decision.record),
    format,
    model: transcript.conversation.model,
    at: decision.record.at,
    observed: comparableCounts(state, decision),
    ...(transcript.conversation.continues && { continues: true }),
  };
}

/** A provider's count may rightly fall where it drops old thinking, or shortens the history by itself. */
function comparableCounts({ transcript, userJustSpoke }: RequestState, { record: { observed } }: Decision) {
  const { noEviction, noCompaction, messages } = transcript.conversation;
  const mayFall = noEviction || noCompaction || (userJustSpoke && messages.some(({ thinking }) => thinking));
  return mayFall ? { cached: observed?.cached } : observed;
}

function statsOfUntouched(state: RequestState, decision: Decision): ViewStats {
  const layout = layOut(state.transcript, { edits: [] }, []);
  const stats = computeViewStats(state, { layout, record: decision.record });
  if (state.mode !== "watch") return stats;
  const { cut, reason, tokensUncut, tokensAfter } = computeViewStats(state, decision);
  return { ...stats, watched: { cut, reason, tokensUncut, tokensAfter } };
}

export function applyLayout(
  format: MessageFormat,
  request: JsonObject,
  conversation: Conversation,
  layout: Layout,
): JsonObject {
  return isUntouched(layout) ? request : codecFor(format).write(request, conversation, toRewrite(layout));
}
