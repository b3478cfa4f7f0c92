import { setImmediate } from "node:timers/promises";
import { expect, test } from "vitest";
import { wireCodecFor } from "../../../formats/index.ts";
import { lateStream } from "./late-stream.ts";

// The test runner fails on an unhandled rejection, which would end a user's process.
test("a reply that fails before the client reads on becomes an error event", async () => {
  const stream = lateStream(Promise.reject(new Error("gone")), wireCodecFor("anthropic").replies, 1000);
  await setImmediate();
  let text = "";
  for await (const { bytes } of stream) text += bytes;
  expect(text).toMatch(/event: ping.*event: error.*gone/s);
});
