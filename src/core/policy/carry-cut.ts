import { hashText } from "../transcript/hash.ts";
import { readSketch } from "../transcript/sketch.ts";
import { originalsIn, type Transcript, type TranscriptMessage } from "../transcript/transcript.ts";
import { type Compaction, type Cut, type Edit, sealCut } from "./cut.ts";
import type { RequestRecord } from "./record.ts";
import { isSliding, KEPT_HEAD, keepsChangingOpening } from "./rewrites.ts";
import { appliesTo } from "./shrunk-results.ts";
import { survivorsBefore } from "./survivors.ts";

const WORD_DIGITS = 6;

function hashWords(messages: TranscriptMessage[]): string {
  const spoken = originalsIn(messages).filter(({ part, message }) => part.kind === "text" && message.role !== "tool");
  return hashText(spoken.map(({ hash }) => hash).join());
}

/** Hashes of the words that a summary stands for, by which a later request can tell whether the client has changed them. */
export function hashSummarised({ messages }: Transcript, { tailStart }: Compaction): { opening: string; rest: string } {
  return { opening: hashWords(messages.slice(0, 1)), rest: hashWords(messages.slice(1, tailStart)) };
}

/** What each of these messages says. */
export const listWords = (messages: TranscriptMessage[]): string[] =>
  messages.map(({ sketch }) =>
    readSketch(sketch)
      .parts.flatMap(({ isSaid, hash }) => (isSaid ? [hash.slice(0, WORD_DIGITS)] : []))
      .join(""),
  );

/** Whether the client still says all that a summary stands for, but for what has slid out of its window. */
function saysTheSame(words: string[], messages: TranscriptMessage[], record: RequestRecord): boolean {
  const [[openedWith, ...before], [opensWith, ...now]] = [words, listWords(messages)];
  if (openedWith !== opensWith && !keepsChangingOpening(record)) return false;
  if (before.join("") === now.join("")) return true;
  const differs = now.findIndex((said, index) => said !== before[index]);
  const head = Math.min(differs < 0 ? now.length : differs, KEPT_HEAD);
  return isSliding(record) && before.join("").endsWith(now.slice(head).join(""));
}

/**
 * A cut as it applies to a history that the client has rewritten since. `record.shift` says how far the messages have
 * moved. An edit applies only while its payload is in its place, so those need no check. Undefined where the summary no
 * longer fits.
 */
export function carryCut(cut: Cut, transcript: Transcript, record: RequestRecord): Cut | undefined {
  const { shift = 0 } = record;
  const compaction = cut.compaction && carryCompaction(cut.compaction, transcript, record);
  if (cut.compaction && !compaction) return undefined;
  if (!shift && compaction === cut.compaction) return cut;
  const edits = cut.edits.map((edit) => ({ ...edit, message: findPlace(edit, transcript, shift) }));
  const reminders = cut.reminders?.map((reminder) => ({ ...reminder, message: reminder.message + shift }));
  return sealCut({ ...cut, compaction, reminders, edits: edits.filter(({ message }) => message >= 0) });
}

/** A client that shortens a result loses the hidden rounds after it. The messages before those rounds have not moved. */
function findPlace(edit: Edit, { conversation, messages }: Transcript, shift: number): number {
  const moved = edit.message + shift;
  if (!conversation.resultsShrink) return moved;
  for (let index = Math.max(0, moved); index <= edit.message; index++)
    if (appliesTo(edit, messages[index]?.originals[edit.slot])) return index;
  return moved;
}

function carryCompaction(
  compaction: Compaction,
  transcript: Transcript,
  record: RequestRecord,
): Compaction | undefined {
  const { shift = 0, summarised } = record;
  const tailStart = compaction.tailStart + shift;
  const turn = transcript.turnStarts.indexOf(tailStart);
  // A sliding window drops messages at the start. Anything that the client has put in is unknown to the summary.
  if (turn < (shift ? 2 : 1) || shift > 0) return undefined;
  const now = hashSummarised(transcript, { ...compaction, tailStart });
  // A summary of format 2 has only one hash for all its words.
  const holds = compaction.words
    ? saysTheSame(compaction.words, transcript.messages.slice(0, tailStart), record)
    : shift
      ? isSliding(record)
      : now.rest === summarised?.rest;
  if (!holds) return undefined;

  const survivors = survivorsBefore(transcript, turn).map(({ index }) => index);
  // A first message that changes holds something current, such as the time, which the summary cannot keep up with.
  const [first] = transcript.messages;
  const standsAlone =
    first?.role === "user" && first.turn === 0 && first.originals.every(({ part }) => part.kind !== "result");
  if (standsAlone && now.opening !== summarised?.opening && survivors[0] !== 0) survivors.unshift(0);
  const same = !shift && survivors.join() === compaction.survivors.join();
  return same ? compaction : { ...compaction, tailStart, survivors, quotes: shift ? undefined : compaction.quotes };
}
