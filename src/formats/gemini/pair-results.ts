import { asString } from "../../base/json.ts";
import type { CallPart, Message, Part } from "../../core/transcript/message.ts";
import { field, partsOf } from "./fields.ts";

/** What stands for the id of a call that has none. It is short, as a long id is taken to be unique. */
export const idByPlace = (block: number): string => `#${block}`;

/**
 * Gives each result the id of its call. Older models give their calls no id, and clients make ids up or leave them out, on
 * either side. A result with no known id answers the first open call of its name.
 */
export function pairResults(messages: Message[]): Message[] {
  let open: CallPart[] = [];
  return messages.map((message, index) => {
    if (message.role === "assistant") {
      if (messages[index - 1]?.role !== "assistant") open = [];
      for (const part of message.parts) if (part.kind === "call") open.push(part);
      return message;
    }
    let given: unknown[] | undefined;
    const parts = message.parts.map((part): Part => {
      if (part.kind !== "result" || !open.length) return part;
      let place = open.findIndex(({ id }) => id === part.id);
      if (place < 0) {
        given ??= partsOf(message.items[0]);
        const name = asString(field(field(given[part.block], "functionResponse"), "name"));
        place = open.findIndex(({ tool }) => tool === name);
      }
      const [call] = place < 0 ? [] : open.splice(place, 1);
      return call && call.id !== part.id ? { ...part, id: call.id } : part;
    });
    return given ? { ...message, parts } : message;
  });
}
