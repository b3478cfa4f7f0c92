import type { Readable } from "node:stream";
import type { Framing, Replies } from "../../../formats/codec.ts";
import type { ModelReply } from "../reply.ts";
import type { Piece } from "./events.ts";

// Inside the relay a stream of binary frames is a stream of events like any other. An event keeps the frame that it came
// in, so whatever the relay leaves alone reaches the client byte for byte.

/** A gateway may turn the frames into server-sent events, or drop their content type. */
export const hasFrames = (headers: Headers): boolean => !headers.get("content-type")?.includes("text/event-stream");

export async function* fromFrames(body: Readable, framing: Framing, replies: Replies): AsyncGenerator<Piece> {
  try {
    const frames = await framing.load();
    for await (const frame of frames.split(body)) {
      const json = frames.read(frame);
      yield { bytes: frame, events: [{ raw: json ? replies.event(json) : "", json, frame }] };
    }
  } finally {
    body.destroy();
  }
}

export async function* toFrames(body: ModelReply["body"], framing: Framing): AsyncGenerator<Uint8Array> {
  const frames = await framing.load();
  for await (const { events } of body)
    yield Buffer.concat(events.flatMap(({ frame, json }) => frame ?? (json ? frames.write(json) : [])));
}
