import { createParser } from "eventsource-parser";
import type { Replies } from "../formats/codec.ts";
import { asObject, type JsonObject, tryParse, withCounts } from "../util/json.ts";

/** Passes a reply's bytes on untouched. When they end, or the client stops reading, it reports the usage that they held. */
export async function* watchUsage(options: {
  body: AsyncIterable<Uint8Array>;
  streamed: boolean;
  replies: Replies;
  report: (usage: JsonObject) => void;
}): AsyncGenerator<Uint8Array> {
  const { body, streamed, replies, report } = options;
  let usage: JsonObject = {};
  const read = (json: string) => {
    if (json.includes('"usage"')) usage = withCounts(usage, replies.usageIn(asObject(tryParse(json))));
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
