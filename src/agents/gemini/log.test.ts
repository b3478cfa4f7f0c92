import { expect, test } from "vitest";
import { buildTranscript } from "../../core/transcript/build-transcript.ts";
import { identifySpeaker } from "../../core/transcript/speaker.ts";
import { originalsIn } from "../../core/transcript/transcript.ts";
import { readRequest } from "../../formats/index.ts";
import { buildRequest } from "../logs/recording.ts";
import { CONVENTIONS } from "../traits.ts";
import { reader } from "./log.ts";

const user = (id, text) => ({ id, type: "user", content: [{ text }] });
const reply = (id, more = { model: "m" }) => ({ id, type: "gemini", content: "Done.", ...more });
const read = (...records) => reader.read([{ projectHash: "p" }, ...records]);

test.each([
  ["whole", "First.", 0],
  ["compacted", "<state_snapshot>So far.</state_snapshot>", 1],
])("a history that is restated %s under new ids counts once", (_, opening, hostCompactions) => {
  const messages = [user("c", opening), reply("d", {})];
  const recording = read(
    user("a", "First."),
    reply("b"),
    ...messages,
    { $set: { messages } },
    user("e", "Next."),
    reply("f"),
  );
  expect([recording.calls.map(({ model }) => model), recording.items.length]).toEqual([["m", "m"], 4]);
  expect(recording.hostCompactions).toBe(hostCompactions);
});

test("the context that opens a session is not the user's words", () => {
  const recording = read(user("a", "<session_context>Linux</session_context>"), user("b", "Count."), reply("c"));
  const { messages } = buildTranscript(readRequest("anthropic", buildRequest(recording), CONVENTIONS));
  expect(originalsIn(messages).map(identifySpeaker)).toEqual(["context", "user", undefined]);
});
