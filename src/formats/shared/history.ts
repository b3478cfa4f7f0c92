import { asArray, asObject, type JsonObject } from "../../base/json.ts";
import { flatMap } from "../../base/lists.ts";
import { resumingList } from "../../base/resuming-fold.ts";
import type { Conversation, Message, Rewrite } from "../../core/transcript/message.ts";
import { openingReply } from "../../core/transcript/transcript.ts";
import { markedBlocks, orderCacheMarks } from "./cache-marks.ts";
import { findCacheMarks, withoutCacheMarks } from "./content.ts";

/** What an image costs at Anthropic. It stands in where the provider is not known. */
export const IMAGE_COST = { patch: 28, maxTokens: 4784 };

/** A request's history as a list. Responses also takes one string. */
export const toItems = (history: unknown): unknown[] =>
  typeof history === "string" ? [{ role: "user", content: history }] : asArray(history);

/** The client's own objects that a summary stands for. */
export function replacedItems({ messages }: Pick<Conversation, "messages">, { kept }: Rewrite): unknown[] {
  const stays = new Set(kept.map(({ message }) => message));
  return flatMap(messages, (message) => (stays.has(message) ? [] : message.items));
}

/** Parts the system messages that lead a list from the rest. They count as the system prompt. */
export function splitSystem(all: Message[]): { system: string[]; messages: Message[] } {
  const first = all.findIndex(({ role }) => role !== "system");
  const count = first < 0 ? all.length : first;
  return {
    system: all.slice(0, count).flatMap(({ parts }) => parts.map(({ text }) => text)),
    messages: all.slice(count),
  };
}

/** The system messages that lead a list, as the client's own objects. */
export function leadingItems(list: unknown, { messages: [first] }: Conversation): unknown[] {
  return toItems(list).slice(0, first && first.position + 1 - first.items.length);
}

/** The client's list with the messages of a view in place of the transcript's. */
export function spliceHistory(list: unknown, conversation: Conversation, view: unknown[]): unknown[] {
  const last = conversation.messages.at(-1);
  const items = asArray(list);
  if (!last) return items;
  return [...leadingItems(items, conversation), ...orderCacheMarks(view), ...items.slice(last.position + 1)];
}

const listMarked = resumingList((messages: Message[]) =>
  messages.filter(({ items }) => items.some((item) => markedBlocks(item).length)),
);

/**
 * The user message that holds the summary and its attachments, if there is one. Its last block takes over a cache mark
 * from what it replaces.
 */
export function summaryMessages(
  conversation: Conversation,
  rewrite: Rewrite,
  textType: string,
  unmark = withoutCacheMarks,
): JsonObject[] {
  if (!rewrite.opening.length) return [];
  const blocks = rewrite.opening.map((piece) => {
    if (typeof piece === "string") return { type: textType, text: piece };
    const { content } = asObject(piece.message.items.at(-1));
    return unmark(asObject(asArray(content)[piece.part.block]));
  });
  const marks = findCacheMarks(
    flatMap(replacedItems({ messages: listMarked(conversation.messages) }, rewrite), markedBlocks),
  );
  return [{ role: "user", content: blocks.with(-1, { ...blocks.at(-1), ...marks }) }];
}

// In manual mode the provider refuses an open turn that does not start with thinking. Cuts wait for the user to speak;
// where one could not, thinking is off until then.
export function lostOpeningThinking(
  { manualThinking, messages, conventions }: Conversation,
  { kept }: Rewrite,
): boolean {
  if (!manualThinking || !openingReply(messages, conventions)?.thinking) return false;
  const opening = openingReply(
    kept.map(({ message }) => message),
    conventions,
  );
  return kept.some(({ message, dropThinking }) => message === opening && (dropThinking || !message.thinking));
}

/** A copy of a message with its position set. It runs on every message of every request, where a spread costs too much. */
export function placeMessage(
  { role, sender, items, parts, thinking, toolState, lapses, cites }: Message,
  position: number,
): Message {
  return { role, sender, position, items, parts, thinking, toolState, lapses, cites };
}
