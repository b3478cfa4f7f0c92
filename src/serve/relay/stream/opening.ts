import type { JsonObject } from "../../../base/json.ts";
import type { ModelReply } from "../reply.ts";
import { type Piece, pieceWith, type StreamEvent } from "./events.ts";

/** Passes a stream on. The first event after its opening goes to `intercept`, which may give another stream for the rest. */
export async function* afterOpening(options: {
  body: ModelReply["body"];
  isOpening: (event: JsonObject) => boolean;
  /** The client has had an opening already. */
  dropOpening?: boolean;
  /** `opening` is the first event that the client has had, if any. */
  intercept: (event: JsonObject, opening?: JsonObject) => Promise<AsyncIterable<Piece> | undefined>;
}): AsyncGenerator<Piece> {
  const { body, isOpening, dropOpening, intercept } = options;
  let opening: JsonObject | undefined;
  let begun = false;
  for await (const { events } of body) {
    const passed: StreamEvent[] = [];
    for (const event of events) {
      if (!begun && event.json && !isOpening(event.json)) {
        begun = true;
        const instead = await intercept(event.json, opening);
        if (instead) {
          yield pieceWith(passed);
          return yield* instead;
        }
      }
      opening ??= event.json;
      if (begun || !dropOpening) passed.push(event);
    }
    if (passed.length) yield pieceWith(passed);
  }
}
