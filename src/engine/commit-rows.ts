import { frameOf } from "../formats/envelope.ts";
import { entryOf } from "../policy/entry.ts";
import type { Decision } from "../policy/make-cut.ts";
import type { RequestRecord } from "../policy/record.ts";
import { statsOf } from "../policy/stats.ts";
import { removedThinking } from "../policy/thinking.ts";
import { newRows, stateOf } from "../store/new-rows.ts";
import type { Commit } from "../store/store.ts";
import { hashOf } from "../transcript/hash.ts";
import type { Transcript } from "../transcript/transcript.ts";
import type { Reading } from "./read.ts";

/** A retry has the id of the view that it repeats, so it adds no row. */
export function viewIdOf(sessionId: string, { messages }: Transcript, { cut, model }: RequestRecord): string {
  return hashOf([sessionId, messages.at(-1)?.node, cut, model].join("\n"));
}

/** All that one request writes to the store. */
export function rowsToCommit(reading: Reading, decision: Decision): Commit {
  const { call, kind, request, situation, past, session, timeOf } = reading;
  const { format } = call;
  const { transcript, ancestor, isRetry, cut: inherited } = situation;
  const { record, made } = decision;
  const { messages } = transcript;
  const frame = frameOf(format, request, transcript);
  const before = kind === "hidden" && ancestor && !isRetry ? messages.slice(0, ancestor.index + 1) : [];
  const lastNode = messages.at(-1)?.node ?? "";
  const cut = made?.cut ?? inherited;
  const stored = past.unstored?.cut ? undefined : inherited;
  const continues =
    cut?.compaction === stored?.compaction && stored?.edits.every((edit, index) => edit === cut?.edits[index]);
  return {
    session: stateOf({ id: session.name, format, transcript, frame, at: record.at }),
    formerId: past.sessionHead ? undefined : session.formerName,
    ...newRows({ transcript, held: past.held, timeOf, frame: frame.hash === past.sessionFrame ? undefined : frame }),
    rounds: past.unstored?.rounds ?? [],
    cut: cut && cut.id !== stored?.id ? { ...cut, extends: continues ? stored : undefined } : undefined,
    run: call.relayed?.run,
    contests: [before.findLast(({ role }) => role === "assistant"), before.at(-1)].flatMap(
      (message) => message?.node ?? [],
    ),
    compressed: Boolean(past.compress),
    record,
    ancestorNode: ancestor && messages[ancestor.index]?.node,
    assumes: {
      record: isRetry ? ancestor?.record : undefined,
      node: messages[past.held - 1]?.node ?? past.sessionFrame,
      cut: stored?.id,
    },
    view: {
      id: viewIdOf(session.name, transcript, record),
      at: record.at,
      format,
      frame: frame.hash,
      lastNode,
      lastReplyNode: messages.findLast(({ role }) => role === "assistant")?.node,
      cut: record.cut,
      removedThinking: removedThinking(transcript, record),
      entry: entryOf(situation, decision, statsOf(situation, decision)),
    },
  };
}
