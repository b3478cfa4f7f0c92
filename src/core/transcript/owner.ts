import { isSentOnce } from "./conventions.ts";
import { hashText } from "./hash.ts";
import type { Conversation, Message } from "./message.ts";
import { splitMessage } from "./split-message.ts";
import { type SplitText, splitText, textBy } from "./split-text.ts";

const isPersons = ({ stretches, envelope }: SplitText) =>
  Boolean(envelope?.sender) || stretches.some(({ speaker }) => speaker === "user");

/** Whether the agent's program added all of a text, so that a command before it still ends its message. */
export const isHostsText = (text: string, { conventions }: Conversation): boolean =>
  splitText(text, conventions).stretches.every(({ speaker }) => ["notice", "aside", "agent"].includes(speaker));

/** Who speaks in a chat, as far as a request shows. */
function readSpeakers(conversation: Conversation) {
  const { conventions, messages } = conversation;
  const { kind, listed, currentSender, readSender } = conventions.readChat(conversation);
  /** The messages that a person may have written, with their texts split by speaker. */
  const texts = new Map<Message, SplitText[]>();
  let reply: Message | undefined;
  for (const message of messages) {
    if (message.role === "assistant") reply = message;
    if (message.role !== "user" || isSentOnce(message, conventions)) continue;
    const split = splitMessage(message, reply, conventions);
    const hasMedia = message.parts.some((part) => part.kind === "media" && part.item === undefined);
    if (hasMedia || split.some(isPersons)) texts.set(message, split);
  }
  function read(message: Message, given?: string) {
    const split = texts.get(message) ?? [];
    const { stretches = [], envelope } =
      (given === undefined
        ? split.find(isPersons)
        : split[message.parts.findLastIndex(({ text }) => text === given)]) ?? {};
    const words = textBy("user", stretches);
    const { sender, typed } = readSender?.(words) ?? { sender: envelope?.sender, typed: words };
    // The field comes first, as nobody can type it.
    return { sender: message.sender ?? sender, typed };
  }
  const spoken = [...texts.keys()];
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
