import type { Shape } from "../formats/index.ts";
import { entryOf } from "../policy/entry.ts";
import type { Decision } from "../policy/make-cut.ts";
import type { RequestRecord } from "../policy/record.ts";
import type { Situation } from "../policy/situation.ts";
import type { ViewStats } from "../policy/stats.ts";
import { removedThinking } from "../policy/thinking.ts";
import { hashOf } from "../transcript/hash.ts";
import type { Transcript } from "../transcript/transcript.ts";
import type { Frame } from "./frame.ts";
import { newRows, stateOf } from "./new-rows.ts";
import type { Commit, Past } from "./store.ts";

/** A retry has the id of the view that it repeats, so it adds no row. */
export function viewIdOf(sessionId: string, { messages }: Transcript, { cut, model }: RequestRecord): string {
  return hashOf([sessionId, messages.at(-1)?.node, cut, model].join("\n"));
}

export function commitOf(options: {
  situation: Situation;
  decision: Decision;
  past: Past;
  view: { id: string; format: Shape; stats: ViewStats };
  frame: Frame;
  session: { name: string; formerName?: string };
  run?: string;
  hidden?: boolean;
  timeOf: (index: number) => number;
}): Commit {
  const { situation, decision, past, view, frame, session, timeOf, run, hidden } = options;
  const { transcript, ancestor, isRetry, cut: inherited } = situation;
  const { record, made } = decision;
  const { messages } = transcript;
  const before = hidden && ancestor && !isRetry ? messages.slice(0, ancestor.index + 1) : [];
  const lastNode = messages.at(-1)?.node ?? "";
  const cut = made?.cut ?? inherited;
  const stored = past.unstored?.cut ? undefined : inherited;
  const continues =
    cut?.compaction === stored?.compaction && stored?.edits.every((edit, index) => edit === cut?.edits[index]);
  return {
    session: stateOf({ id: session.name, format: view.format, transcript, frame, at: record.at }),
    formerId: past.sessionHead ? undefined : session.formerName,
    ...newRows({ transcript, held: past.held, timeOf, frame: frame.hash === past.sessionFrame ? undefined : frame }),
    rounds: past.unstored?.rounds ?? [],
    cut: cut && cut.id !== stored?.id ? { ...cut, extends: continues ? stored : undefined } : undefined,
    run,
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
      id: view.id,
      at: record.at,
      format: view.format,
      frame: frame.hash,
      lastNode,
      lastReplyNode: messages.findLast(({ role }) => role === "assistant")?.node,
      cut: record.cut,
      removedThinking: removedThinking(transcript, record),
      entry: entryOf(situation, decision, view.stats),
    },
  };
}
