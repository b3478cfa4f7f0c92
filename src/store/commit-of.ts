import type { Decision } from "../policy/make-cut.ts";
import type { RequestRecord } from "../policy/record.ts";
import type { Situation } from "../policy/situation.ts";
import { hashOf } from "../transcript/hash.ts";
import type { Transcript } from "../transcript/transcript.ts";
import { newRows, titleOf } from "./new-rows.ts";
import type { Commit } from "./store.ts";

/** A retry has the id of the view that it repeats, so it adds no row. */
export function viewIdOf(sessionId: string, { messages }: Transcript, { cut, model }: RequestRecord): string {
  return hashOf([sessionId, messages.at(-1)?.node, cut, model].join("\n"));
}

export function commitOf(options: {
  situation: Situation;
  decision: Decision;
  view: Commit["view"] & { format: string };
  run?: string;
  hidden?: boolean;
  compressed: boolean;
  session: { name: string; formerName?: string };
  held: number;
  timeOf: (index: number) => number;
}): Commit {
  const { situation, decision, view, session, held, timeOf, run, hidden, compressed } = options;
  const { transcript, ancestor, isRetry, cut: inherited } = situation;
  const { record, made } = decision;
  const { messages } = transcript;
  const before = hidden && ancestor && !isRetry ? messages.slice(0, ancestor.index + 1) : [];
  const cut = made?.cut;
  const continues =
    cut?.compaction === inherited?.compaction && inherited?.edits.every((edit, index) => edit === cut?.edits[index]);
  return {
    session: {
      id: session.name,
      formerId: session.formerName,
      title: titleOf(transcript),
      format: view.format,
      model: record.model,
      messages: messages.at(-1)?.number ?? 0,
    },
    ...newRows({ transcript, held, timeOf, withSystem: !held || ancestor?.record.preamble !== record.preamble }),
    cut: cut && cut.id !== inherited?.id ? { ...cut, extends: continues ? inherited : undefined } : undefined,
    run,
    contests: [before.at(-1), before.findLast(({ role }) => role === "assistant")].flatMap(
      (message) => message?.node ?? [],
    ),
    compressed,
    record,
    lastNode: messages.at(-1)?.node ?? "",
    lastReplyNode: messages.findLast(({ role }) => role === "assistant")?.node,
    ancestorNode: ancestor && messages[ancestor.index]?.node,
    replaces: isRetry ? ancestor?.record : undefined,
    view: { id: view.id, stats: view.stats },
  };
}
