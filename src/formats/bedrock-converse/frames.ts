import { asObject } from "../../base/json.ts";
import { bedrockFrames } from "../shared/bedrock-frames.ts";

// An event is its payload under its name, as AWS's SDKs show it. A failure is `{ error: { type, message } }`.

export const frames = bedrockFrames({
  read: ({ kind, name, payload }) => (kind === "event" ? { [name]: payload } : { error: { type: name, ...payload } }),
  write(event) {
    const [name = "", payload] = Object.entries(event)[0] ?? [];
    if (name !== "error") return { kind: "event", name, payload: asObject(payload) };
    const { type, message } = asObject(payload);
    return { kind: "exception", name: String(type), payload: { message } };
  },
});
