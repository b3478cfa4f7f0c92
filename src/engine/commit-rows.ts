import type { Decision } from "../core/policy/make-cut.ts";
import type { RequestRecord } from "../core/policy/record.ts";
import { computeViewStats } from "../core/policy/stats.ts";
import { removedThinking } from "../core/policy/thinking.ts";
import { measureView } from "../core/policy/view-figures.ts";
import { hashText } from "../core/transcript/hash.ts";
import { originalsIn, type Transcript } from "../core/transcript/transcript.ts";
import { makeTurnKey } from "../core/transcript/turn-key.ts";
import { readEnvelope } from "../formats/envelope.ts";
import { describeSession } from "../store/describe-session.ts";
import { describeOriginal, newRows } from "../store/new-rows.ts";
import type { Commit } from "../store/store.ts";
import { countWork } from "./compare/count-work.ts";
import { OWNER } from "./reach/caller.ts";
import { signRecord } from "./reach/inherit-cut.ts";
import type { Reading } from "./read.ts";

/** A retry has the id of the view that it repeats, so it adds no row. */
export function makeViewId(line: string, { messages }: Transcript, { cut, model }: RequestRecord): string {
  return hashText([line, messages.at(-1)?.node, cut, model].join("\n"));
}

/**
 * The transcript with the nodes that it is stored under, and how many of those the session holds. A summary's handles name
 * the request's own nodes, and a cut counts the request's own messages. So where either would be wrong under a graft, the
 * request is stored whole.
 */
function placeInStore({ state: { transcript, record }, stored, graft }: Reading, { made }: Decision) {
  if (!graft) return { transcript, held: stored.held, unheld: [] };
  if (graft.heldInPlace !== undefined) return { transcript, held: graft.heldInPlace, unheld: [] };
  if (made && (made.kind === "compact" || record.shift)) return { transcript, held: 0, unheld: [] };
  const messages = transcript.messages.map((message, index) => ({ ...message, node: graft.nodes[index] ?? "" }));
  const unheld = originalsIn(transcript.messages.slice(0, stored.held)).filter(({ hash }) => graft.unheld.has(hash));
  return { transcript: { ...transcript, messages }, held: stored.held, unheld };
}

/** All that one request writes to the store. */
export function rowsToCommit(reading: Reading, decision: Decision): Commit {
  const { call, kind, request, state, stored, placement, graft, compared, writtenAt } = reading;
  const { format, caller, client } = call;
  const { id, label, step } = placement;
  const { ancestor, isRetry } = state;
  const { made, reminded } = decision;
  const hasFocus = Boolean(call.focus ?? stored.compress?.focus);
  const record = signRecord({ decision, placement, transcript: state.transcript, ancestor, hasFocus });
  const { transcript, held, unheld } = placeInStore(reading, decision);
  const { messages } = transcript;
  const inherited = ancestor?.cut;
  const envelope = readEnvelope(format, request, transcript);
  const { nodes, originals } = newRows({
    transcript,
    held,
    writtenAt,
    envelope: envelope.hash === stored.sessionFrame ? undefined : envelope,
  });
  const before = kind === "hidden" && ancestor && !isRetry ? messages.slice(0, ancestor.index + 1) : [];
  const lastNode = messages.at(-1)?.node ?? "";
  const cut = reminded ?? made?.cut ?? inherited;
  const storedCut = stored.unstored?.cut ? undefined : inherited;
  const continues =
    cut?.compaction === storedCut?.compaction &&
    cut?.pinned === storedCut?.pinned &&
    storedCut?.edits.every((edit, index) => edit === cut?.edits[index]);
  return {
    session: {
      ...describeSession({ id, label, user: caller.user, format, transcript, envelope, at: record.at, client }),
      compared,
      answerTokens: state.limits.answer,
    },
    step,
    caller,
    isOwner: caller.credential === OWNER,
    nodes,
    originals: [...unheld.map((original) => describeOriginal(original, record.at)), ...originals],
    // Indexing takes longer than all the rest, and the relay can do it while the provider writes its reply.
    indexLater: call.wayIn === "relay",
    rounds: stored.unstored?.rounds ?? [],
    cut: cut && cut.id !== storedCut?.id ? { ...cut, extends: continues ? storedCut : undefined } : undefined,
    nodesBeforeRound: [before.findLast(({ role }) => role === "assistant"), before.at(-1)].flatMap(
      (message) => message?.node ?? [],
    ),
    compressed: Boolean(stored.compress),
    record,
    ancestorNode: ancestor && (graft?.nodes[ancestor.index] ?? messages[ancestor.index]?.node),
    assumes: {
      record: isRetry ? stored.ancestor?.record : undefined,
      node: messages[held - 1]?.node ?? stored.sessionFrame,
      cut: storedCut?.id,
    },
    view: {
      id: makeViewId(placement.line, state.transcript, record),
      at: record.at,
      format,
      frame: envelope.hash,
      lastNode,
      lastReplyNode: messages.findLast(({ role }) => role === "assistant")?.node,
      turnKey: makeTurnKey(transcript, transcript.newestTurn),
      cut: record.cut,
      removedThinking: removedThinking(transcript, record),
      entry: {
        ...measureView(state, decision, computeViewStats(state, decision)),
        work: compared && countWork(reading),
      },
    },
  };
}
