import { sum } from "../../base/lists.ts";
import { messagesOfTurn, type Original, openingReply, type TranscriptMessage } from "../transcript/transcript.ts";
import { heldAttachments, roomBeside } from "./held-attachments.ts";
import type { Layout } from "./layout.ts";
import { firstProtected } from "./protected.ts";
import type { RequestState } from "./request-state.ts";
import { survivorsBefore } from "./survivors.ts";

/** What a compaction keeps as it is. */
export interface Tail {
  tailStart: number;
  survivors: number[];
  tokens: number;
  /** The held attachments of the messages that the summary replaces. `tokens` leaves them out. */
  attachments: Original[];
  early: boolean;
}

/**
 * The newest turns that fit the tail's budget, or undefined where compaction is off, unsafe or would remove nothing.
 * An `early` compaction keeps every protected message. A `required` one goes ahead though it costs the open turn its thinking.
 * An attachment that has left the view `from` does not come back, as a limit would only force it out again.
 */
export function chooseTail(
  state: RequestState,
  urgency: "early" | "threshold" | "required",
  from: Layout = state.layout,
): Tail | undefined {
  const { transcript, limits, record } = state;
  const { conversation, messages, turnStarts } = transcript;
  if (conversation.noCompaction) return undefined;
  const countTokens = (list: TranscriptMessage[]) =>
    sum(list, ({ tokens, thinkingTokens }) => tokens + (record.bound ? 0 : thinkingTokens));

  const early = urgency === "early";
  const protectedFrom = firstProtected(state, early ? "early compaction" : "compaction");
  const held = heldAttachments(state, from);
  // The tail gives way to attachments, which nothing may be able to bring back.
  const besideHeld = (most: number) =>
    held.length ? Math.min(most, roomBeside(state, held) * Math.max(1 / 2, most / limits.room)) : most;
  const budget = besideHeld(early ? limits.earlyTail : limits.tail);
  const ceiling = early ? Infinity : besideHeld(limits.tailCeiling);
  let turn = transcript.newestTurn;
  let tokens = countTokens(messagesOfTurn(transcript, turn));
  for (; turn > 1; turn--) {
    const extended = tokens + countTokens(messagesOfTurn(transcript, turn - 1));
    if (extended > ((turnStarts[turn] ?? 0) > protectedFrom ? ceiling : budget)) break;
    tokens = extended;
  }
  const tailStart = turnStarts[turn] ?? 0;
  const survivors = survivorsBefore(transcript, turn);
  if (survivors.length >= tailStart) return undefined;

  if (
    conversation.manualThinking &&
    urgency !== "required" &&
    openingReply(conversation.messages, conversation.conventions)?.thinking
  ) {
    const kept = [...survivors, ...messages.slice(tailStart)];
    if (
      !openingReply(
        kept.map(({ source }) => source),
        conversation.conventions,
      )?.thinking
    )
      return undefined;
  }
  return {
    tailStart,
    survivors: survivors.map(({ index }) => index),
    tokens: tokens + countTokens(survivors),
    attachments: held.filter(({ message }) => message.index < tailStart && !survivors.includes(message)),
    early,
  };
}
