import { type Shape, shapeFor } from "../formats/index.ts";
import { isUntouched, type Layout, rewriteOf } from "../policy/layout.ts";
import type { Decision } from "../policy/make-cut.ts";
import { statsOf } from "../policy/stats.ts";
import type { Conversation } from "../transcript/message.ts";
import type { JsonObject } from "../util/json.ts";
import { viewIdOf } from "./commit-rows.ts";
import type { View } from "./engine.ts";
import type { Reading } from "./read.ts";

/** The view that a decision gives, in the request's own format. */
export function render<Request>({ call, request, session, situation }: Reading, decision: Decision): View<Request> {
  const { format } = call;
  const { transcript } = situation;
  return {
    request: applyLayout(format, request, transcript.conversation, decision.layout) as Request,
    sessionId: session.name,
    stats: statsOf(situation, decision),
    id: viewIdOf(session.name, transcript, decision.record),
    format,
    model: transcript.conversation.model,
    at: decision.record.at,
  };
}

export function applyLayout(
  format: Shape,
  request: JsonObject,
  conversation: Conversation,
  layout: Layout,
): JsonObject {
  return isUntouched(layout) ? request : shapeFor(format).write(request, conversation, rewriteOf(layout));
}
