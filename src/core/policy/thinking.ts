import { hashText } from "../transcript/hash.ts";
import { messagesOfTurn, type Transcript } from "../transcript/transcript.ts";
import type { Ancestor, Range, RequestRecord } from "./record.ts";

const afterLastReply = ({ messages }: Transcript) => messages.findLastIndex(({ role }) => role === "assistant") + 1;

/** Every reply so far: what a new cut invalidates. */
export const allThinking = (transcript: Transcript): Range[] => [[0, afterLastReply(transcript)]];

export function hashThinking(transcript: Transcript, turn: number): string | undefined {
  const thinking = messagesOfTurn(transcript, turn).find(({ source }) => source.thinking)?.source.thinking;
  return thinking && hashText(thinking.signature);
}

/** Where the thinking is that is not known to have been produced under the inherited cut. */
export function inheritStaleThinking(
  transcript: Transcript,
  ancestor: Ancestor | undefined,
  { bound, rewrote }: { bound: boolean; rewrote: boolean },
): Range[] {
  if (!ancestor) return [];
  const { record, index, contested, cut } = ancestor;
  // A history that was never edited is the client's own business.
  const edited = record.cut || record.offer?.prefix !== undefined || record.staleThinking.length;
  if (!edited && !contested) return [];

  const signature = hashThinking(transcript, transcript.messages[index]?.turn ?? 0);
  const anotherReply = signature && record.signature && signature !== record.signature;
  if ((record.cut && !cut) || anotherReply || rewrote || (bound && !record.bound)) return allThinking(transcript);

  // Only the first reply after a recorded request is known to answer it.
  const unknown = transcript.turnStarts.filter((start) => start > index)[contested ? 0 : 1];
  return unknown === undefined
    ? record.staleThinking
    : [...record.staleThinking, [unknown, afterLastReply(transcript)]];
}

/**
 * The stale thinking that a view leaves out. A provider that drops invalid reasoning itself still refuses reasoning whose
 * call was in a hidden round that is now lost.
 */
export function removedThinking({ conversation }: Transcript, { bound, offer, staleThinking }: RequestRecord): Range[] {
  return bound || (conversation.keepsThinking && offer?.prefix !== undefined) ? staleThinking : [];
}
