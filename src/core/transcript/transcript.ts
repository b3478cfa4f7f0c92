import { flatMap, sum } from "../../base/lists.ts";
import { resumingList, resumingSum } from "../../base/resuming-fold.ts";
import { type Conventions, isSentOnce, type ToolKind } from "./conventions.ts";
import { hashText } from "./hash.ts";
import type { CallPart, Conversation, Message, Part, Role } from "./message.ts";
import type { Noted } from "./notes.ts";
import { estimateTokens } from "./tokens.ts";

/** A part with its identity and size. Each one is stored, and has a handle. */
export interface Original extends Noted {
  part: Part;
  hash: string;
  tokens: number;
  message: TranscriptMessage;
  /** The call that it is, belongs to or answers. */
  call?: ToolCall;
}

/** It shares the notes of the original that is its call. */
export interface ToolCall extends Noted {
  part: CallPart;
  message: TranscriptMessage;
  /** It calls one of leantail's own two tools. */
  isRecall: boolean;
  kind?: ToolKind;
  /** The heavy arguments. */
  arguments: Original[];
  results: Original[];
}

export interface TranscriptMessage extends Noted {
  source: Message;
  conventions: Conventions;
  /** The message after it. */
  next?: Message;
  /** The assistant's last message before it. */
  reply?: Message;
  role: Role;
  /** Its index in the transcript. */
  index: number;
  /** The number that people and models see: its place in the client's list, from 1. */
  number: number;
  /** The hash of the parent node and of this message, normalised. */
  node: string;
  /** Like the node, but equal for two paths that differ only in their clocks. */
  tip: string;
  sketch: string;
  /** 0 for all that comes before the first reply. */
  turn: number;
  originals: Original[];
  /** Without thinking. */
  tokens: number;
  thinkingTokens: number;
}

/** Its own notes serve one request. */
export interface Transcript extends Noted {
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

/** The transcript of the same request with other tools, at none of the cost of reading it again. */
export function withTools(
  transcript: Transcript,
  offered: Pick<Conversation, "system" | "tools" | "toolNames">,
): Transcript {
  const conversation = { ...transcript.conversation, ...offered };
  return completeTranscript({ ...transcript, conversation, preamble: measurePreamble(conversation) });
}

const sumTokens = resumingSum(({ tokens, thinkingTokens }: TranscriptMessage) => tokens + thinkingTokens);

export const listNodes = resumingList((messages: TranscriptMessage[]) => messages.map(({ node }) => node));

/** A transcript of these messages, with the figures that follow from them. */
export function completeTranscript(given: Omit<Transcript, "newestTurn" | "tokens" | "notes">): Transcript {
  const { conversation, messages, calls, turnStarts, preamble } = given;
  const tokens = preamble.tokens + sumTokens(messages);
  return { conversation, messages, calls, turnStarts, preamble, tokens, newestTurn: turnStarts.length - 1, notes: [] };
}

export function measurePreamble({ tools, system }: Conversation): Transcript["preamble"] {
  const text = [tools, ...system].join("\n");
  return { hash: hashText(text), tokens: estimateTokens(text) };
}

/** The index of the last message that the client's next request will have too. */
export const lastLasting = (messages: TranscriptMessage[]): number =>
  messages.findLastIndex(({ source, conventions }) => !isSentOnce(source, conventions));

/** The first reply since the user last spoke. Undefined where the user has just spoken. */
export function openingReply(messages: Message[], conventions: Conventions): Message | undefined {
  const opensLoop = (message: Message) =>
    message.role === "user" &&
    !message.parts.some(({ kind }) => kind === "result") &&
    !isSentOnce(message, conventions);
  return messages.slice(messages.findLastIndex(opensLoop) + 1).find(({ role }) => role === "assistant");
}

export function messagesOfTurn({ messages, turnStarts }: Transcript, turn: number): TranscriptMessage[] {
  return messages.slice(turnStarts[turn], turnStarts[turn + 1]);
}

/** The tokens of these messages that are words, and not calls, results or media. */
export const sumTalk = resumingSum(({ originals }: TranscriptMessage) =>
  sum(originals, ({ part, tokens }) => (part.kind === "text" ? tokens : 0)),
);

export const originalsIn = (messages: TranscriptMessage[]): Original[] =>
  flatMap(messages, ({ originals }) => originals);
