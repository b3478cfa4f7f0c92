import { countShared } from "../../base/lists.ts";
import { isUnchanging, markUnchanging } from "../../base/once-per-value.ts";
import type { Follower } from "../../base/recent-lists.ts";
import { resumingList } from "../../base/resuming-fold.ts";
import { type MeasuredMessage, measureMessages } from "./measure.ts";
import type { Conversation, Message } from "./message.ts";
import { recallTestFor } from "./recall-calls.ts";
import { estimateTokens } from "./tokens.ts";
import {
  completeTranscript,
  measurePreamble,
  type Original,
  originalsIn,
  type ToolCall,
  type Transcript,
  type TranscriptMessage,
} from "./transcript.ts";

/** The first turns of a transcript, whole. */
type Beginning = Pick<Transcript, "messages" | "calls" | "turnStarts">;

const NO_BEGINNING: Beginning = { messages: [], calls: [], turnStarts: [0] };

/** A transcript, and the messages that the codec gave for it. */
export interface Built {
  transcript: Transcript;
  read: Message[];
}

const listSources = resumingList((messages: TranscriptMessage[]) => messages.map(({ source }) => source));

/** With `recent`, only what is new since an earlier request is hashed and built. The result is the same. */
export function buildTranscript(conversation: Conversation, recent?: Follower<MeasuredMessage, Built>): Transcript {
  const read = conversation.messages;
  const same = recent?.skip((_, built) => countShared(built?.read ?? [], read)) ?? [];
  const measured = measureMessages(conversation, recent, same);
  const earlier = recent?.closestResult()?.transcript;
  // Which calls are recalls depends on the tools on offer.
  const hasSameTools = earlier?.conversation.toolNames.join() === conversation.toolNames.join();
  const shared = earlier && hasSameTools ? findSharedTurns(earlier, read, same.length) : NO_BEGINNING;
  let transcript = continueFrom(shared, conversation, measured);
  // A new result that answers no new call may answer a shared one, and what is shared must never change.
  const isStray = ({ part, call }: Original) => part.kind === "result" && !call;
  if (shared.messages.length && originalsIn(transcript.messages.slice(shared.messages.length)).some(isStray))
    transcript = continueFrom(NO_BEGINNING, conversation, measured);
  // A transcript holds the client's objects, so it is of use later only where those cannot change.
  const lasts = isUnchanging(read[0]?.items[0]);
  if (lasts)
    for (const [first] of [read, transcript.conversation.messages, transcript.messages, transcript.calls])
      markUnchanging(first);
  recent?.keep(measured, lasts ? { transcript, read } : undefined);
  return transcript;
}

/** The turns at the start of an earlier transcript that were read from the very same objects, as `known` messages were. */
function findSharedTurns({ messages, calls, turnStarts }: Transcript, sources: Message[], known: number): Beginning {
  let same = known;
  while (same < messages.length && isReadFromSameItems(messages[same]?.source as Message, sources[same])) same++;
  // The turn before a difference is not shared either, as the changed message may now belong to it.
  const turn = messages[same - 1]?.turn ?? 0;
  const end = turnStarts[turn] ?? 0;
  if (!turn || originalsIn(messages.slice(end)).some(({ call }) => call && call.message.index < end))
    return NO_BEGINNING;
  return {
    messages: messages.slice(0, end),
    calls: calls.slice(0, calls.findLastIndex(({ message }) => message.index < end) + 1),
    turnStarts: turnStarts.slice(0, turn),
  };
}

function isReadFromSameItems({ position, items }: Message, other: Message | undefined): boolean {
  if (position !== other?.position || items.length !== other.items.length) return false;
  return items.every((item, index) => item === other.items[index]);
}

function continueFrom(shared: Beginning, conversation: Conversation, measured: MeasuredMessage[]): Transcript {
  const turnStarts = [...shared.turnStarts];
  let reply = shared.messages.findLast(({ role }) => role === "assistant")?.source;
  const added = measured.slice(shared.messages.length).map((own, offset) => {
    const { node, tip, sketch, hashes, sizes, tokens, notes, partNotes } = own;
    const index = shared.messages.length + offset;
    const source = conversation.messages[index] as Message;
    if (source.role === "assistant" && conversation.messages[index - 1]?.role !== "assistant") turnStarts.push(index);
    const message: TranscriptMessage = {
      source,
      conventions: conversation.conventions,
      next: conversation.messages[index + 1],
      reply,
      role: source.role,
      index,
      number: source.position + 1,
      node,
      tip,
      sketch,
      turn: turnStarts.length - 1,
      originals: [],
      notes,
      tokens,
      thinkingTokens: source.thinking ? estimateTokens(source.thinking.text) : 0,
    };
    if (source.role === "assistant") reply = source;
    message.originals = source.parts.map((part, slot) => ({
      part,
      message,
      hash: hashes[slot] ?? "",
      tokens: sizes[slot] ?? 0,
      call: undefined,
      notes: partNotes[slot] ?? [],
    }));
    return message;
  });

  const messages = shared.messages.concat(added);
  return completeTranscript({
    // The codecs tell messages apart by identity, so the conversation must hold the shared ones too.
    conversation: { ...conversation, messages: listSources(messages) },
    messages,
    calls: shared.calls.concat(pairCalls(added, recallTestFor(conversation.toolNames))),
    turnStarts,
    preamble: measurePreamble(conversation),
  });
}

// Some servers name every call `call_0`, so a result answers the first open call of the latest turn that used its id.
function pairCalls(messages: TranscriptMessage[], isRecall: (tool: string) => boolean): ToolCall[] {
  const calls: ToolCall[] = [];
  const latest = new Map<string, { calls: ToolCall[]; turn: number; answered: number }>();
  for (const message of messages) {
    let current: ToolCall | undefined;
    for (const original of message.originals) {
      const { part, notes } = original;
      if (part.kind === "call") {
        const kind = message.conventions.toolKind(part.tool);
        current = { part, message, notes, kind, isRecall: isRecall(part.tool), arguments: [], results: [] };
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
