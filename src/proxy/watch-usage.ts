import { createParser } from "eventsource-parser";
import type { Replies } from "../formats/codec.ts";
import { asObject, type JsonObject, tryParse } from "../util/json.ts";

/** Passes a reply's bytes on untouched. When they end, or the client stops reading, it reports the usage that they held. */
export async function* watchUsage(options: {
  body: AsyncIterable<Uint8Array>;
  streamed: boolean;
  replies: Replies;
  report: (usage: JsonObject) => void;
}): AsyncGenerator<Uint8Array> {
  const { body, streamed, replies, report } = options;
  const usage: JsonObject = {};
  const read = (json: string) => {
    if (!json.includes('"usage"')) return;
    // A later event repeats some counts, and leaves others null or 0.
    for (const [key, value] of Object.entries(asObject(replies.usageIn(asObject(tryParse(json))))))
      if (value) usage[key] = value;
  };
  const decoder = new TextDecoder();
  const events = createParser({ onEvent: ({ data }) => read(data) });
  let whole = "";
  try {
    for await (const chunk of body) {
      const text = decoder.decode(chunk, { stream: true });
      if (streamed) events.feed(text);
      else whole += text;
      yield chunk;
    }
  } finally {
    read(whole);
    report(usage);
  }
}
