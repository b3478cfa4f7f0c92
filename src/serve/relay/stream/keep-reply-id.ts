import type { Replies } from "../../../formats/codec.ts";
import type { ModelReply } from "../reply.ts";
import { type Piece, parseEvent, pieceWith } from "./events.ts";

/**
 * Gives a second try's stream the id of the first, whose opening the client has had: an SDK may refuse a stream whose id
 * changes. `onReplaced` is told the real id, before the client can use the other.
 */
export async function* keepReplyId(options: {
  body: ModelReply["body"];
  replies: Replies;
  id: string;
  onReplaced(realId: string): Promise<void>;
}): AsyncGenerator<Piece> {
  const { body, replies, id, onReplaced } = options;
  const { opening } = replies;
  for await (const { events } of body) {
    const passed = [];
    for (const event of events) {
      const realId = event.json && opening?.idIn(event.json);
      if (realId) await onReplaced(realId);
      passed.push(event.json && opening && realId ? parseEvent(replies.event(opening.withId(event.json, id))) : event);
    }
    yield pieceWith(passed);
  }
}
