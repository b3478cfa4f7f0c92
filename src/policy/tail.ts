import { messagesOfTurn, openingReply, type TranscriptMessage } from "../transcript/transcript.ts";
import { sum } from "../util/lists.ts";
import { firstProtected } from "./protected.ts";
import type { RequestState } from "./request-state.ts";
import { survivorsBefore } from "./survivors.ts";

/** What a compaction keeps as it is. */
export interface Tail {
  tailStart: number;
  survivors: number[];
  tokens: number;
  early: boolean;
}

/**
 * The newest turns that fit the tail's budget, or undefined where compaction is off, unsafe or would remove nothing.
 * An `early` compaction keeps every protected message. A `required` one goes ahead though it costs the open turn its thinking.
 */
export function chooseTail(state: RequestState, urgency: "early" | "threshold" | "required"): Tail | undefined {
  const { transcript, limits, record } = state;
  const { conversation, messages, turnStarts } = transcript;
  if (conversation.noCompaction) return undefined;
  const countTokens = (list: TranscriptMessage[]) =>
    sum(list, ({ tokens, thinkingTokens }) => tokens + (record.bound ? 0 : thinkingTokens));

  const early = urgency === "early";
  const protectedFrom = firstProtected(state, early ? "early compaction" : "compaction");
  const [budget, ceiling] = early ? [limits.earlyTail, Infinity] : [limits.tail, limits.tailCeiling];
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

  if (conversation.manualThinking && urgency !== "required" && openingReply(conversation.messages)?.thinking) {
    const kept = [...survivors, ...messages.slice(tailStart)];
    if (!openingReply(kept.map(({ source }) => source))?.thinking) return undefined;
  }
  return {
    tailStart,
    survivors: survivors.map(({ index }) => index),
    tokens: tokens + countTokens(survivors),
    early,
  };
}
