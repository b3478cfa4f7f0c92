import type { JsonObject } from "../util/json.ts";
import { readEvents } from "./events.ts";

/** Passes a stream on. The first event after its opening goes to `intercept`, which may give other bytes for the rest. */
export async function* afterOpening(options: {
  body: AsyncIterable<Uint8Array>;
  isOpening: (event: JsonObject) => boolean;
  /** The client has had an opening already. */
  dropOpening?: boolean;
  intercept: (event: JsonObject, opened: boolean) => Promise<AsyncIterable<Uint8Array> | undefined>;
}): AsyncGenerator<Uint8Array> {
  const { body, isOpening, dropOpening, intercept } = options;
  let opened = false;
  let begun = false;
  for await (const events of readEvents(body)) {
    let text = "";
    for (const { raw, json } of events) {
      if (!begun && json && !isOpening(json)) {
        begun = true;
        const instead = await intercept(json, opened);
        if (instead) {
          yield Buffer.from(text);
          return yield* instead;
        }
      }
      opened ||= Boolean(json);
      if (begun || !dropOpening) text += raw;
    }
    if (text) yield Buffer.from(text);
  }
}
