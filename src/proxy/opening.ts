import { createParser } from "eventsource-parser";
import { asObject, type JsonObject, tryParse } from "../util/json.ts";

/**
 * Passes a stream on, whole events at a time while they only open the reply, and then bytes as they come. The first
 * event after the opening goes to `intercept`, which may give other bytes for the rest of the stream.
 */
export async function* afterOpening(options: {
  body: AsyncIterable<Uint8Array>;
  isOpening: (event: JsonObject) => boolean;
  /** The client has had an opening already. */
  dropOpening?: boolean;
  intercept?: (event: JsonObject, opened: boolean) => Promise<AsyncIterable<Uint8Array> | undefined>;
}): AsyncGenerator<Uint8Array> {
  const { body, isOpening, dropOpening, intercept } = options;
  let held: Buffer | undefined = Buffer.alloc(0);
  let opened = false;
  for await (const chunk of body) {
    if (!held) yield chunk;
    else held = Buffer.concat([held, chunk]);
    for (let length = firstEventLength(held); held && length; length = firstEventLength(held)) {
      const event = dataOf(held.subarray(0, length));
      if (event && !isOpening(event)) {
        const instead = await intercept?.(event, opened);
        if (instead) return yield* instead;
        yield held;
        held = undefined;
      } else {
        if (!dropOpening) yield held.subarray(0, length);
        opened ||= Boolean(event);
        held = held.subarray(length);
      }
    }
  }
  if (held?.length) yield held;
}

function firstEventLength(bytes: Buffer | undefined): number {
  const end = /\r?\n\r?\n/.exec(bytes?.toString("latin1") ?? "");
  return end ? end.index + end[0].length : 0;
}

/** Undefined for a comment. */
function dataOf(bytes: Buffer): JsonObject | undefined {
  let event: JsonObject | undefined;
  createParser({ onEvent: ({ data }) => (event = asObject(tryParse(data))) }).feed(bytes.toString());
  return event;
}
