import { asObject, asString, type JsonObject, tryParse, withCounts } from "../../../base/json.ts";
import type { Replies } from "../../../formats/codec.ts";
import type { ModelReply } from "../reply.ts";
import type { Piece } from "./events.ts";

/** Passes a reply on untouched. When it ends, or the client stops reading, it reports the usage and the model that the reply held. */
export async function* watchUsage(
  { body, isStream }: ModelReply,
  replies: Replies,
  report: (usage: JsonObject, model: string) => void,
): AsyncGenerator<Piece> {
  let usage: JsonObject = {};
  let model = "";
  const whole: Uint8Array[] = [];
  const read = (value: JsonObject) => {
    const counts = replies.usageIn(value);
    if (counts) usage = isStream ? withCounts(usage, counts) : asObject(counts);
    model ||= asString(replies.modelIn?.(value));
  };
  try {
    for await (const piece of body) {
      if (!isStream) whole.push(piece.bytes);
      for (const { json } of piece.events) if (json) read(json);
      yield piece;
    }
  } finally {
    if (!isStream) read(asObject(tryParse(new TextDecoder().decode(Buffer.concat(whole)))));
    report(usage, model);
  }
}
