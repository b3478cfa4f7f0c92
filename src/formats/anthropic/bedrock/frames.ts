import { stringifyExact } from "../../../base/exact-json.ts";
import { asObject, asString, isObject, tryParseExact } from "../../../base/json.ts";
import { bedrockFrames } from "../../shared/bedrock-frames.ts";

// A `chunk` holds one Messages event in base64, and a failure has a frame of its own kind.

const EXCEPTIONS = new Map([
  ["invalid_request_error", "validationException"],
  ["request_too_large", "validationException"],
  ["rate_limit_error", "throttlingException"],
  ["overloaded_error", "serviceUnavailableException"],
]);

export const frames = bedrockFrames({
  read({ kind, name, payload }) {
    if (kind === "exception") return { type: "error", error: { type: name, ...payload } };
    if (name !== "chunk") return undefined;
    const event = tryParseExact(Buffer.from(asString(payload.bytes), "base64").toString());
    return isObject(event) ? event : undefined;
  },
  write(event) {
    if (event.type !== "error")
      return {
        kind: "event",
        name: "chunk",
        payload: { bytes: Buffer.from(stringifyExact(event)).toString("base64") },
      };
    const { type, message } = asObject(event.error);
    return {
      kind: "exception",
      name: EXCEPTIONS.get(asString(type)) ?? "internalServerException",
      payload: { message },
    };
  },
});
