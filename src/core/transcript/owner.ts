import { isSentOnce } from "./conventions.ts";
import { hashText } from "./hash.ts";
import type { Conversation, Message } from "./message.ts";

const isReminder = (text: string) => text.startsWith("<system-reminder>");

/** Whether a person may have written this, and it is not only results or the host's context. */
const isSpoken = (message: Message, { conventions }: Conversation) =>
  message.role === "user" &&
  !isSentOnce(message, conventions) &&
  message.parts.some((part) =>
    part.kind === "text" ? !isReminder(part.text) : part.kind === "media" && part.item === undefined,
  );

/** Who speaks in a chat, as far as a request shows. */
function readSpeakers(conversation: Conversation) {
  const { conventions } = conversation;
  const { kind, listed, currentSender, readSender } = conventions.readChat(conversation);
  function read(message: Message, given = message.parts.find(({ kind }) => kind === "text")?.text ?? "") {
    const unwrapped = conventions.unwrap(given);
    const { sender, typed } = readSender?.(unwrapped.typed) ?? unwrapped;
    // The field comes first, as nobody can type it.
    return { sender: message.sender ?? sender, typed };
  }
  const spoken = conversation.messages.filter((message) => isSpoken(message, conversation));
  const senders = spoken.map((message) => read(message).sender);
  const known = senders.filter((one) => one !== undefined);
  const isGroup = kind === "group" || new Set(kind === "direct" ? known : senders).size > 1;
  // A message may carry no sender, or one that was typed, so the host's own word on this turn counts first.
  const speakerOf = (newest: Message, text?: string) => newest.sender ?? currentSender ?? read(newest, text).sender;
  const ownerBefore = (speaker: string | undefined) => {
    const inOrder = [...senders.slice(0, -1), speaker];
    return listed ? inOrder.find((one) => one !== undefined && listed.includes(one)) : inOrder[0];
  };
  return { read, spoken, isGroup, isDirect: kind === "direct", speakerOf, ownerBefore };
}

/** A hash of the chat's owner. No host names one outright, so that is the first speaker, of those that the host lists if it has a list. */
export function findOwner(conversation: Conversation): string | undefined {
  const { spoken, isDirect, speakerOf, ownerBefore } = readSpeakers(conversation);
  const newest = spoken.at(-1);
  const owner = newest && !isDirect ? ownerBefore(speakerOf(newest)) : undefined;
  return owner === undefined ? undefined : hashText(owner);
}

/** A text of the newest message, without the host's frames. */
export interface Typed {
  typed: string;
  /** `owner` is the one that the session began with, which a sliding window may no longer show. */
  isOwners(owner: string | undefined): boolean;
}

/** In a group, a message that does not show its sender is nobody's. */
export function readTyped(conversation: Conversation, newest: Message, text: string): Typed {
  const { read, isGroup, speakerOf, ownerBefore } = readSpeakers(conversation);
  const speaker = speakerOf(newest, text);
  return {
    typed: read(newest, text).typed,
    isOwners(owner) {
      if (speaker === undefined) return !isGroup;
      return owner ? hashText(speaker) === owner : !isGroup || speaker === ownerBefore(speaker);
    },
  };
}
