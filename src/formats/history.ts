import type { Conversation, Message, Rewrite } from "../transcript/message.ts";
import { asArray, asObject, type JsonObject } from "../util/json.ts";
import { cacheMarksOf } from "./content.ts";

/** Parts the system messages that lead a list from the rest. They count as the system prompt. */
export function splitSystem(all: Message[]): { system: string[]; messages: Message[] } {
  const first = all.findIndex(({ role }) => role !== "system");
  const count = first < 0 ? all.length : first;
  return {
    system: all.slice(0, count).flatMap(({ parts }) => parts.map(({ text }) => text)),
    messages: all.slice(count),
  };
}

/** The client's list with the messages of a view in place of the transcript's. */
export function spliceHistory(list: unknown, { messages }: Conversation, view: unknown[]): unknown[] {
  const [first, last] = [messages[0], messages.at(-1)];
  const items = asArray(list);
  if (!first || !last) return items;
  return [...items.slice(0, first.position + 1 - first.items.length), ...view, ...items.slice(last.position + 1)];
}

/** The user message that holds the summary, if there is one. It takes over a cache mark from what it replaces. */
export function summaryMessages(
  { messages }: Conversation,
  { summary, kept }: Rewrite,
  textType: string,
): JsonObject[] {
  if (summary === undefined) return [];
  const stays = new Set(kept.map(({ message }) => message));
  const replaced = messages.filter((message) => !stays.has(message)).flatMap(({ items }) => items);
  const marks = cacheMarksOf(replaced.flatMap(nestedBlocks));
  return [{ role: "user", content: [{ type: textType, text: summary, ...marks }] }];
}

/** Every block inside a message, those inside its results included. */
export function nestedBlocks(value: unknown): unknown[] {
  const { content, output } = asObject(value);
  return asArray(content ?? output).flatMap((block) => [block, ...nestedBlocks(block)]);
}
