import { createParser } from "eventsource-parser";
import { isObject, type JsonObject, tryParseExact } from "../../../base/json.ts";

// A provider's stream is parsed here, once. Every later step works on these events.

export interface StreamEvent {
  /** Its text as it came, with the blank line that ends it. */
  raw: string;
  /** Unset for a comment. */
  data?: string;
  json?: JsonObject;
  /** The binary frame that it came in, on a route that streams those. */
  frame?: Uint8Array;
}

/** Some bytes of a reply, and the server-sent events that they complete. */
export interface Piece {
  bytes: Uint8Array;
  events: StreamEvent[];
}

type Bytes = AsyncIterable<Uint8Array> | Iterable<Uint8Array>;

export function parseEvent(raw: string): StreamEvent {
  let data: string | undefined;
  createParser({ onEvent: (event) => (data = event.data) }).feed(`${raw}\n\n`);
  // Gemini ends a stream that has failed with bare JSON.
  data ??= raw.trimStart().startsWith("{") ? raw : undefined;
  const json = data?.trimStart().startsWith("{") ? tryParseExact(data) : undefined;
  return { raw, data, json: isObject(json) ? json : undefined };
}

export const pieceWith = (events: StreamEvent[]): Piece => ({
  bytes: Buffer.from(events.map(({ raw }) => raw).join("")),
  events,
});

export async function* withoutEvents(body: Bytes): AsyncGenerator<Piece> {
  for await (const bytes of body) yield { bytes, events: [] };
}

/** The `raw` texts of the events add up to the stream, as the bytes do. */
export async function* withEvents(body: Bytes): AsyncGenerator<Piece> {
  const decoder = new TextDecoder();
  let begun = "";
  let lastCharacters = "";
  for await (const bytes of body) {
    const text = decoder.decode(bytes, { stream: true });
    const events: StreamEvent[] = [];
    let start = 0;
    // Only new text is searched, so a long event costs no more than its length.
    for (const { index, 0: blank } of (lastCharacters + text).matchAll(/\n\r?\n/g)) {
      const end = index + blank.length - lastCharacters.length;
      events.push(parseEvent(begun + text.slice(start, end)));
      [begun, start] = ["", end];
    }
    begun += text.slice(start);
    lastCharacters = (events.length ? text.slice(start) : lastCharacters + text).slice(-2);
    yield { bytes, events };
  }
  if (begun) yield { bytes: new Uint8Array(), events: [parseEvent(begun)] };
}
