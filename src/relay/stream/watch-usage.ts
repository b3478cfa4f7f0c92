import type { Replies } from "../../formats/codec.ts";
import { asObject, type JsonObject, tryParse, withCounts } from "../../util/json.ts";
import type { ModelReply } from "../reply.ts";
import type { Piece } from "./events.ts";

/** Passes a reply on untouched. When it ends, or the client stops reading, it reports the usage that the reply held. */
export async function* watchUsage(
  { body, isStream }: ModelReply,
  replies: Replies,
  report: (usage: JsonObject) => void,
): AsyncGenerator<Piece> {
  let usage: JsonObject = {};
  const whole: Uint8Array[] = [];
  try {
    for await (const piece of body) {
      if (!isStream) whole.push(piece.bytes);
      for (const { json } of piece.events) {
        const counts = json && replies.usageIn(json);
        if (counts) usage = withCounts(usage, counts);
      }
      yield piece;
    }
  } finally {
    report(
      isStream ? usage : asObject(replies.usageIn(asObject(tryParse(new TextDecoder().decode(Buffer.concat(whole)))))),
    );
  }
}
