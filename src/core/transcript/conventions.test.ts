import { expect, test } from "vitest";
import { CONVENTIONS } from "../../agents/traits.ts";
import { readRequest } from "../../formats/index.ts";
import { buildTranscript } from "./build-transcript.ts";
import { findCommand } from "./commands.ts";
import { COMMON_CONVENTIONS, COMMON_HABITS, combineHabits } from "./conventions.ts";
import { findProjectFolder } from "./project-folder.ts";
import { identifySpeaker } from "./speaker.ts";
import { lastLasting } from "./transcript.ts";

const NEWCOMER = {
  frames: { contextTag: /^house_rules$/, sentOnce: /^Weather:/, folder: /^We are in (\S+)/ },
  tools: { todo: /^checklist$/ },
  unwrap: (text) => (text.startsWith("»") ? { typed: text.slice(1) } : undefined),
};
const messages = [
  { role: "system", content: "We are in /srv/shop" },
  { role: "user", content: "<house_rules>No tabs.</house_rules>" },
  { role: "assistant", tool_calls: [{ id: "1", type: "function", function: { name: "checklist", arguments: "{}" } }] },
  { role: "tool", tool_call_id: "1", content: "empty" },
  { role: "user", content: "»ctx:status" },
  { role: "user", content: "Weather: rain" },
];

function understand(conventions) {
  const transcript = buildTranscript(readRequest("openai-chat", { messages }, conventions));
  return [
    findProjectFolder(transcript),
    identifySpeaker(transcript.messages[0].originals[0]),
    transcript.calls[0].kind,
    findCommand(transcript.conversation, { config: { commands: true } })?.name,
    lastLasting(transcript.messages),
  ];
}

test("an agent's habits are all that it takes to read its folder, frames, tools and commands", () => {
  expect(understand(COMMON_CONVENTIONS)).toEqual([undefined, "user", undefined, undefined, 4]);
  expect(understand(combineHabits([NEWCOMER, COMMON_HABITS]))).toEqual(["/srv/shop", "context", "todo", "status", 3]);
});

test("of two agents' frames in one text, the earlier counts", () => {
  const [plain, tagged] = ["Working directory: /a\n", "<cwd>/b</cwd>\n"];
  expect([plain + tagged, tagged + plain].map((text) => CONVENTIONS.match("folder", text)[1])).toEqual(["/a", "/b"]);
});
