import { EventStreamCodec, getChunkedStream } from "@smithy/core/event-streams";
import { stringifyExact } from "../../../base/exact-json.ts";
import { asObject, asString, isObject, type JsonObject, tryParse, tryParseExact } from "../../../base/json.ts";
import type { Frames } from "../../codec.ts";

// Bedrock streams binary frames. A `chunk` holds one Messages event in base64, and a failure has a frame of its own kind.

const codec = new EventStreamCodec(
  (bytes: Uint8Array) => Buffer.from(bytes).toString(),
  (text: string) => Buffer.from(text),
);

const EXCEPTIONS = new Map([
  ["invalid_request_error", "validationException"],
  ["request_too_large", "validationException"],
  ["rate_limit_error", "throttlingException"],
  ["overloaded_error", "serviceUnavailableException"],
]);

function encode(headers: Record<string, string>, payload: JsonObject): Uint8Array {
  const all = Object.entries({ ...headers, ":content-type": "application/json" });
  return codec.encode({
    headers: Object.fromEntries(all.map(([name, value]) => [name, { type: "string", value } as const])),
    body: Buffer.from(JSON.stringify(payload)),
  });
}

export const frames: Frames = {
  split: getChunkedStream,
  read(frame) {
    const { headers, body } = codec.decode(frame);
    const header = (name: string) => asString(headers[name]?.value);
    const payload = asObject(tryParse(Buffer.from(body).toString()));
    if (/^(exception|error)$/.test(header(":message-type"))) {
      const [type, message] = [header(":exception-type") || header(":error-code"), asString(payload.message)];
      return { type: "error", error: { type, message: message || header(":error-message") } };
    }
    if (header(":event-type") !== "chunk") return undefined;
    const event = tryParseExact(Buffer.from(asString(payload.bytes), "base64").toString());
    return isObject(event) ? event : undefined;
  },
  write(event) {
    if (event.type !== "error") {
      const bytes = Buffer.from(stringifyExact(event)).toString("base64");
      return encode({ ":message-type": "event", ":event-type": "chunk" }, { bytes });
    }
    const { type, message } = asObject(event.error);
    const exception = EXCEPTIONS.get(asString(type)) ?? "internalServerException";
    return encode({ ":message-type": "exception", ":exception-type": exception }, { message });
  },
};
