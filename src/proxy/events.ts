import { createParser } from "eventsource-parser";
import { isObject, type JsonObject, tryParse } from "../util/json.ts";

export interface StreamEvent {
  /** Its text as it came, with the blank line that ends it. */
  raw: string;
  /** Unset for a comment. */
  data?: string;
  json?: JsonObject;
}

function eventOf(raw: string): StreamEvent {
  let data: string | undefined;
  createParser({ onEvent: (event) => (data = event.data) }).feed(`${raw}\n\n`);
  const json = tryParse(data ?? "");
  return { raw, data, json: isObject(json) ? json : undefined };
}

/** The server-sent events that each chunk completes. Their `raw` texts add up to the stream. */
export async function* readEvents(body: AsyncIterable<Uint8Array>): AsyncGenerator<StreamEvent[]> {
  const decoder = new TextDecoder();
  let begun = "";
  let lastCharacters = "";
  for await (const chunk of body) {
    const text = decoder.decode(chunk, { stream: true });
    const events: StreamEvent[] = [];
    let start = 0;
    // Only new text is searched, so a long event costs no more than its length.
    for (const { index, 0: blank } of (lastCharacters + text).matchAll(/\n\r?\n/g)) {
      const end = index + blank.length - lastCharacters.length;
      events.push(eventOf(begun + text.slice(start, end)));
      [begun, start] = ["", end];
    }
    begun += text.slice(start);
    lastCharacters = (events.length ? text.slice(start) : lastCharacters + text).slice(-2);
    if (events.length) yield events;
  }
  if (begun) yield [eventOf(begun)];
}
