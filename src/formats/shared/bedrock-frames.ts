import { EventStreamCodec, getChunkedStream } from "@smithy/core/event-streams";
import { stringifyExact } from "../../base/exact-json.ts";
import { asObject, asString, type JsonObject, tryParseExact } from "../../base/json.ts";
import type { Frames } from "../codec.ts";

/** What one of Bedrock's binary frames holds: an event or a failure, under its name. */
export interface Frame {
  kind: "event" | "exception";
  name: string;
  payload: JsonObject;
}

const codec = new EventStreamCodec(
  (bytes: Uint8Array) => Buffer.from(bytes).toString(),
  (text: string) => Buffer.from(text),
);

function decode(bytes: Uint8Array): Frame {
  const { headers, body } = codec.decode(bytes);
  const header = (name: string) => asString(headers[name]?.value);
  const payload = asObject(tryParseExact(Buffer.from(body).toString()));
  if (!/^(exception|error)$/.test(header(":message-type")))
    return { kind: "event", name: header(":event-type"), payload };
  const message = asString(payload.message) || header(":error-message");
  return { kind: "exception", name: header(":exception-type") || header(":error-code"), payload: { message } };
}

function encode({ kind, name, payload }: Frame): Uint8Array {
  const all = Object.entries({ ":message-type": kind, [`:${kind}-type`]: name, ":content-type": "application/json" });
  return codec.encode({
    headers: Object.fromEntries(all.map(([header, value]) => [header, { type: "string", value } as const])),
    body: Buffer.from(stringifyExact(payload)),
  });
}

/** Bedrock's frames, for a format that says how its events stand in them. */
export const bedrockFrames = (events: {
  read(frame: Frame): JsonObject | undefined;
  write(event: JsonObject): Frame;
}): Frames => ({
  split: getChunkedStream,
  read: (bytes) => events.read(decode(bytes)),
  write: (event) => encode(events.write(event)),
});
