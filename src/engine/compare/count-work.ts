import type { ViewFigures } from "../../core/policy/view-figures.ts";
import { readActivity } from "../../core/transcript/activity.ts";
import { readOutcome } from "../../core/transcript/outcome.ts";
import { isNamedBy } from "../../core/transcript/paths.ts";
import { isRequest } from "../../core/transcript/speaker.ts";
import { messagesOfTurn, originalsIn, type ToolCall } from "../../core/transcript/transcript.ts";
import type { Reading } from "../read.ts";

export type Work = NonNullable<ViewFigures["work"]>;

/** Whether a call reads lines that the history holds already, of a file that nothing has touched since. */
function readsAgain(call: ToolCall, calls: ToolCall[]): boolean {
  const { read } = readActivity(call);
  if (!read) return false;
  for (const earlier of calls.slice(0, calls.lastIndexOf(call)).reverse()) {
    const { read: before, touches } = readActivity(earlier);
    if (touches.some(({ path }) => isNamedBy(read.path, path))) return false;
    if (before?.path === read.path && ["", read.range].includes(before.range) && before.range !== "in part")
      return true;
  }
  return false;
}

/**
 * What has happened since a session's last request. Only the newest turn counts, so that a fork or a compaction, which
 * brings old turns again, adds none of them twice.
 */
export function countWork({ call, state: { transcript }, stored, placement }: Reading): Work {
  const { messages, calls, newestTurn, conversation } = transcript;
  const fresh = messagesOfTurn(transcript, newestTurn).filter(
    ({ index, role }) => index >= stored.held && role !== "assistant",
  );
  const originals = originalsIn(fresh);
  const results = originals.filter(({ part, call }) => part.kind === "result" && !call?.isRecall);
  // A history that starts again opens with the agent's summary, and a sub-agent's requests are a model's.
  const startsAgain = stored.session !== undefined && !stored.held && !newestTurn;
  const isUsers = call.caller.parent === undefined && !startsAgain;
  const leftBehind = placement.step.left?.some(({ standing }) => standing === "earlier") ?? false;
  return {
    requests: Number(isUsers && fresh.some(isRequest)),
    errors: results.filter((result) => readOutcome(result).verdict === "failed").length,
    rereads: results.filter((result) => result.call && readsAgain(result.call, calls)).length,
    interruptions: Number(
      isUsers && originals.some(({ part }) => conversation.conventions.match("interruption", part.text)),
    ),
    // A sliding window leaves messages behind too, but only a few at a time.
    compactions: Number(leftBehind && 2 * messages.length < (stored.session?.trail?.length ?? 0)),
  };
}
