import type { Decision } from "../../core/policy/make-cut.ts";
import type { Ancestor, RequestRecord } from "../../core/policy/record.ts";
import { lastLasting, type Transcript } from "../../core/transcript/transcript.ts";
import type { StoredState } from "../../store/store.ts";
import type { Placement } from "./placement.ts";

// Any request with the same path finds a record. But its cut may hold more than that path: a pin, a focus, messages that
// have since slid out of a window, or something of a last message that the other request does not share.

/** The node of the request from whose path alone this cut was made, if this request has that path. */
function findMakingNode({ record, cut, index }: Ancestor, { messages }: Transcript): string | undefined {
  if (record.line) return messages.findLast(({ node }) => node === record.madeAt)?.node;
  // Older formats did not note this, but each way for a cut to hold more left a mark.
  return record.rewrites || record.shift || record.session || cut?.pinned ? undefined : messages[index]?.node;
}

/** What was found, less a cut that only another session may be sent. The request then makes its own. */
export function withOwnCutOnly(stored: StoredState, { line }: Placement, transcript: Transcript): StoredState {
  const { ancestor, held, unstored } = stored;
  if (!ancestor?.cut) return stored;
  const isOwn = ancestor.record.line ? ancestor.record.line === line : held > ancestor.index;
  if (isOwn || findMakingNode(ancestor, transcript)) return stored;
  return { ...stored, ancestor: { ...ancestor, cut: undefined }, unstored: { rounds: unstored?.rounds ?? [] } };
}

/** A decision's record, with who may inherit its cut. */
export function signRecord(options: {
  decision: Decision;
  placement: Placement;
  transcript: Transcript;
  ancestor?: Ancestor;
  hasFocus: boolean;
}): RequestRecord {
  const { decision, placement, transcript, ancestor, hasFocus } = options;
  const { record, made } = decision;
  const signed = { ...record, line: placement.line };
  if (!made) {
    const kept = ancestor?.record.line ? ancestor.record.madeAt : ancestor?.cut && findMakingNode(ancestor, transcript);
    return { ...signed, madeAt: kept };
  }
  const isFromPath = made.kind === "compact" ? !hasFocus : !ancestor?.cut || findMakingNode(ancestor, transcript);
  const last = transcript.messages[lastLasting(transcript.messages)];
  return { ...signed, madeAt: isFromPath && !made.cut.pinned ? last?.node : undefined };
}
