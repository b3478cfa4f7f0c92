import { isSharedHermesChat, readNameTag } from "./hermes.ts";
import type { Conversation, Message } from "./message.ts";
import { describeOpenClawChat, isPassing, readEnvelope } from "./openclaw.ts";

const isReminder = (text: string) => text.startsWith("<system-reminder>");

/** Whether a person may have written this, and it is not only results or the host's context. */
const isSpoken = (message: Message) =>
  message.role === "user" &&
  !isPassing(message) &&
  message.parts.some((part) =>
    part.kind === "text" ? !isReminder(part.text) : part.kind === "media" && part.item === undefined,
  );

/**
 * What was typed in this text of the newest message, if the chat's owner sent it. No host names the owner outright, so
 * that is the first speaker, of those that the host lists if it has a list. In a group, a message that does not show its
 * sender is nobody's.
 */
export function typedByOwner(conversation: Conversation, newest: Message, text: string): string | undefined {
  const hasNameTags = isSharedHermesChat(conversation);
  function read(message: Message, given = message.parts.find(({ kind }) => kind === "text")?.text ?? "") {
    const envelope = readEnvelope(given);
    const { sender, typed } = hasNameTags ? readNameTag(envelope.typed) : envelope;
    // The field comes first, as nobody can type it.
    return { sender: message.sender ?? sender, typed };
  }
  const { kind, listed, currentSender } = describeOpenClawChat(conversation);
  const { sender, typed } = read(newest, text);
  const senders = conversation.messages.filter(isSpoken).map((message) => read(message).sender);
  const known = senders.filter((one) => one !== undefined);
  const isGroup = kind === "group" || hasNameTags || new Set(kind === "direct" ? known : senders).size > 1;
  if (!isGroup) return typed;

  // A message may carry no sender, or one that was typed, so the host's own word on this turn counts first.
  const speaker = newest.sender ?? currentSender ?? sender;
  const inOrder = [...senders.slice(0, -1), speaker];
  const owner = listed ? inOrder.find((one) => one !== undefined && listed.includes(one)) : inOrder[0];
  return owner !== undefined && speaker === owner ? typed : undefined;
}
