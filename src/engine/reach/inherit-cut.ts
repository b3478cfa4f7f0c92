import type { Reminder } from "../../core/policy/cut.ts";
import type { Decision } from "../../core/policy/make-cut.ts";
import type { Ancestor, RequestRecord } from "../../core/policy/record.ts";
import { lastLasting, type Transcript, type TranscriptMessage } from "../../core/transcript/transcript.ts";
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

interface Signing {
  decision: Decision;
  placement: Placement;
  transcript: Transcript;
  ancestor?: Ancestor;
  hasFocus: boolean;
}

/** A decision's record, with who may inherit its cut. */
export function signRecord(signing: Signing): RequestRecord {
  return { ...signing.decision.record, line: signing.placement.line, madeAt: findOpeningNode(signing) };
}

/** The node that a request must have on its path to inherit the decision's cut. Undefined where no other session may. */
function findOpeningNode({ decision: { made, reminded, layout }, transcript, ancestor, hasFocus }: Signing) {
  if (!made && !reminded)
    return ancestor?.record.line ? ancestor.record.madeAt : ancestor?.cut && findMakingNode(ancestor, transcript);
  const { messages } = transcript;
  const isFromPath = made?.kind === "compact" ? !hasFocus : !ancestor?.cut || findMakingNode(ancestor, transcript);
  // A reminder stands only beside its own words, so a request that says something else after the last reply may have the cut.
  const wasMadeNow = made || ancestor?.index === messages.length - 1;
  const last = wasMadeNow ? messages[lastLasting(messages)] : messages.findLast(({ role }) => role === "assistant");
  return isFromPath && !layout.pinned && last && quoteOnly(layout.reminders, messages, last.index)
    ? last.node
    : undefined;
}

/** Whether the reminders show nothing but the messages up to `last`. The line that tells of a reset is true only of its own session. */
function quoteOnly(reminders: Reminder[], messages: TranscriptMessage[], last: number): boolean {
  if (reminders.some(({ sources }) => !sources.length)) return false;
  const unfound = new Set(reminders.flatMap(({ sources }) => sources.map(({ hash }) => hash)));
  for (let index = 0; index <= last && unfound.size; index++)
    for (const { hash } of messages[index]?.originals ?? []) unfound.delete(hash);
  return !unfound.size;
}
