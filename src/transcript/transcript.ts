import { flatMap, sum } from "../util/lists.ts";
import type { Follower } from "../util/recent-lists.ts";
import { hashText } from "./hash.ts";
import { type MeasuredMessage, measureMessages } from "./measure.ts";
import type { CallPart, Conversation, Message, Part, Role } from "./message.ts";
import { estimateTokens } from "./tokens.ts";

/** A part with its identity and size. Each one is stored, and has a handle. */
export interface Original {
  part: Part;
  hash: string;
  tokens: number;
  message: TranscriptMessage;
  /** The call that it is, belongs to or answers. */
  call?: ToolCall;
}

export interface ToolCall {
  part: CallPart;
  message: TranscriptMessage;
  /** The heavy arguments. */
  arguments: Original[];
  results: Original[];
}

export interface TranscriptMessage {
  source: Message;
  role: Role;
  /** Its index in the transcript. */
  index: number;
  /** The number that people and models see: its place in the client's list, from 1. */
  number: number;
  /** The hash of the parent node and of this message, normalised. */
  node: string;
  /** 0 for all that comes before the first reply. */
  turn: number;
  originals: Original[];
  /** Without thinking. */
  tokens: number;
  thinkingTokens: number;
}

export interface Transcript {
  conversation: Conversation;
  messages: TranscriptMessage[];
  calls: ToolCall[];
  /** The index of each turn's first message. Turn 0 starts at 0, even where it is empty. */
  turnStarts: number[];
  newestTurn: number;
  /** The system prompt and the tools, which no cut touches. */
  preamble: { hash: string; tokens: number };
  tokens: number;
}

/** With `recent`, only the messages that it has not met are hashed. The result is the same. */
export function buildTranscript(conversation: Conversation, recent?: Follower<MeasuredMessage>): Transcript {
  const turnStarts = [0];
  const messages = measureMessages(conversation, recent).map(({ node, hashes, sizes, tokens }, index) => {
    const source = conversation.messages[index] as Message;
    if (source.role === "assistant" && conversation.messages[index - 1]?.role !== "assistant") turnStarts.push(index);
    const message: TranscriptMessage = {
      source,
      role: source.role,
      index,
      number: source.position + 1,
      node,
      turn: turnStarts.length - 1,
      originals: [],
      tokens,
      thinkingTokens: source.thinking ? estimateTokens(source.thinking.text) : 0,
    };
    message.originals = source.parts.map((part, slot) => ({
      part,
      message,
      hash: hashes[slot] ?? "",
      tokens: sizes[slot] ?? 0,
      call: undefined,
    }));
    return message;
  });

  const preamble = measurePreamble(conversation);
  return {
    conversation,
    messages,
    calls: pairCalls(messages),
    turnStarts,
    newestTurn: turnStarts.length - 1,
    preamble,
    tokens: preamble.tokens + sum(messages, ({ tokens, thinkingTokens }) => tokens + thinkingTokens),
  };
}

/** The transcript of the same request with other tools, at none of the cost of reading it again. */
export function withTools(
  transcript: Transcript,
  offered: Pick<Conversation, "system" | "tools" | "toolNames">,
): Transcript {
  const conversation = { ...transcript.conversation, ...offered };
  const preamble = measurePreamble(conversation);
  return {
    ...transcript,
    conversation,
    preamble,
    tokens: transcript.tokens - transcript.preamble.tokens + preamble.tokens,
  };
}

function measurePreamble({ tools, system }: Conversation): Transcript["preamble"] {
  const text = [tools, ...system].join("\n");
  return { hash: hashText(text), tokens: estimateTokens(text) };
}

// Some servers name every call `call_0`, so a result answers the first open call of the latest turn that used its id.
function pairCalls(messages: TranscriptMessage[]): ToolCall[] {
  const calls: ToolCall[] = [];
  const latest = new Map<string, { calls: ToolCall[]; turn: number; answered: number }>();
  for (const message of messages) {
    let current: ToolCall | undefined;
    for (const original of message.originals) {
      const { part } = original;
      if (part.kind === "call") {
        current = { part, message, arguments: [], results: [] };
        calls.push(current);
        const sharing = latest.get(part.id);
        if (sharing?.turn === message.turn) sharing.calls.push(current);
        else latest.set(part.id, { calls: [current], turn: message.turn, answered: 0 });
      } else if (part.kind === "result") {
        const sharing = latest.get(part.id);
        current = sharing && (sharing.calls[sharing.answered++] ?? sharing.calls.at(-1));
        current?.results.push(original);
      } else if (part.kind === "argument") current?.arguments.push(original);
      else if (part.kind !== "media" || part.item === undefined) continue;
      original.call = current;
    }
  }
  return calls;
}

/** An unlabelled session is named by its first reply, since unrelated sessions often open with the same message. */
export function nameSession(
  { messages, turnStarts }: Transcript,
  label?: string,
): { name: string; formerName?: string } {
  if (label) return { name: label };
  const nameAt = (index: number) => `s_${(messages[index]?.node ?? "empty").slice(0, 12)}`;
  const firstReply = turnStarts[1];
  if (firstReply === undefined) return { name: nameAt(messages.length - 1) };
  return { name: nameAt(firstReply), formerName: nameAt(firstReply - 1) };
}

const opensLoop = ({ role, parts }: Message) => role === "user" && !parts.some(({ kind }) => kind === "result");

/** The first reply since the user last spoke. Undefined where the user has just spoken. */
export function openingReply(messages: Message[]): Message | undefined {
  return messages.slice(messages.findLastIndex(opensLoop) + 1).find(({ role }) => role === "assistant");
}

export function messagesOfTurn({ messages, turnStarts }: Transcript, turn: number): TranscriptMessage[] {
  return messages.slice(turnStarts[turn], turnStarts[turn + 1]);
}

export const originalsIn = (messages: TranscriptMessage[]): Original[] =>
  flatMap(messages, ({ originals }) => originals);
