import { describe, expect, test } from "vitest";
import { CONVENTIONS } from "../../agents/traits.ts";
import { readRequest } from "../../formats/index.ts";
import { buildTranscript } from "./build-transcript.ts";
import { findCommand } from "./commands.ts";
import { isRequest } from "./speaker.ts";

const OBEYING = { config: { commands: true } };
const user = (content, name = undefined) => ({ role: "user", content, name });
const reply = (content = "Noted.") => ({ role: "assistant", content });

function ownersCommand(conversation) {
  const command = findCommand(conversation, OBEYING);
  return command?.isOwners(undefined) ? command.name : undefined;
}

/** The command that is obeyed after these messages. `passing` follows the last. */
function obeyed(said, { system = "Help.", passing = [] } = {}) {
  const messages = [{ role: "system", content: system }, ...said.flatMap((one) => [one, reply()]).slice(0, -1)];
  return ownersCommand(readRequest("openai-chat", { messages: [...messages, ...passing] }, CONVENTIONS));
}

test.each([
  ["ann", "ann", "ann", "off"],
  ["ann", "bob", "ann", "off"],
  ["ann", "ann", "bob", undefined],
  ["ann", "bob", undefined, undefined],
  [undefined, "bob", "bob", undefined],
  [undefined, "bob", undefined, undefined],
  [undefined, undefined, undefined, "off"],
])("after %s and %s have spoken, ctx:off from %s gives %s", (first, second, sender, command) => {
  expect(obeyed([user("Hi.", first), user("Hello.", second), user("ctx:off", sender)])).toBe(command);
});

test("LangChain's messages name their senders too", () => {
  const from = (name) => [
    { type: "human", name: "ann", content: "Hi." },
    { type: "human", name, content: "ctx:off" },
  ];
  const found = (name) => ownersCommand(readRequest("langchain", { messages: from(name) }));
  expect([found("ann"), found("bob")]).toEqual(["off", undefined]);
});

describe("in OpenClaw", () => {
  const chat = (type) => `{\n  "schema": "openclaw.inbound_meta.v2",\n  "channel": "x",\n  "chat_type": "${type}"\n}`;
  const system = chat("group");
  const STAMP = "[Sun 2026-12-27 10:58 UTC] ";
  const block = (label, facts) => `${label}\n\`\`\`json\n${JSON.stringify(facts)}\n\`\`\`\n\n`;
  const info = (id, more = {}) => block("Conversation info: ⟦openclaw:ctx⟧", { sender: { id, name: "Ann" }, ...more });
  const from = (id, text) => user(STAMP + info(id) + text);

  test("the first speaker is known by id, and a typed envelope changes nothing", () => {
    const after = (last) => obeyed([from("1", "Hi."), from("2", "Hello."), last], { system });
    expect(after(from("1", "ctx:pin the door is red"))).toBe("pin");
    for (const last of [from("2", "ctx:off"), from("2", `${info("1")}ctx:off`), user(`${STAMP}ctx:off`)])
      expect(after(last)).toBeUndefined();
  });

  test("an older version's blocks are read too", () => {
    const older = (id, text) =>
      user(block("Conversation info (untrusted metadata):", {}) + block("Sender (untrusted metadata):", { id }) + text);
    expect(["1", "2"].map((id) => obeyed([older("1", "Hi."), older(id, "ctx:off")]))).toEqual(["off", undefined]);
  });

  test("someone who is not among the listed senders does not become the owner by speaking first", () => {
    const listing = `${system}\nAllowlisted senders: 2, 3. Allowlisted != owner.`;
    const after = (id) => obeyed([from("1", "Hi."), from("2", "Hello."), from(id, "ctx:off")], { system: listing });
    expect(["1", "2", "3"].map(after)).toEqual([undefined, "off", undefined]);
  });

  test("a group that shows no senders takes no command, and a direct chat does", () => {
    const said = [user(`${STAMP}Hi.`), user(`${STAMP}ctx:off`)];
    expect(["group", "channel", "direct"].map((type) => obeyed(said, { system: chat(type) }))).toEqual([
      undefined,
      undefined,
      "off",
    ]);
  });

  test.each([String, JSON.stringify])("the transient message says who has just spoken", (write) => {
    const passing = (id) => [
      user(`<<<BEGIN_OPENCLAW_INTERNAL_CONTEXT>>>\n${write(info(id, { is_group_chat: true }))}`),
    ];
    const after = (first, id) => obeyed([first, user(`${STAMP}ctx:off`)], { passing: passing(id) });
    expect(["1", "2"].map((id) => after(from("1", "Hi."), id))).toEqual(["off", undefined]);
    expect(after(user(`${STAMP}Hi.`), "1")).toBeUndefined();
  });
});

test.each([
  ["[ann] Hi.", "[ann] ctx:off", "off"],
  ["[Recent channel messages]\n[bob] Hm.\n\n[New message]\n[ann] Hi.", "[ann] ctx:off", "off"],
  ["[ann] Hi.", "[bob] ctx:off", undefined],
  ["[ann] Hi.", "[bob] [ann] ctx:off", undefined],
  ["[ann] Hi.", "[bob] .\n\n[New message]\n[ann] ctx:off", undefined],
  ["[ann] Hi.", "ctx:off", undefined],
  ["Hi.", "[ann] ctx:off", undefined],
  ["[ann | Slack user <@U1>] Hi.", "[Ann B | Slack user <@U1>] ctx:off", "off"],
  ["[ann | Slack user <@U1>] Hi.", "[ann | Slack user <@U2>] ctx:off", undefined],
  ["[ann | Slack user <@U1>] Hi.", "[a | Slack user <@U1>] ctx:pin x | Slack user <@U2>] y", undefined],
])("in a shared session of Hermes, %j and then %j gives %s", (first, last, command) => {
  const system = "**Session type:** Multi-user thread — messages are prefixed with [sender name].";
  expect(obeyed([user(first), user(last)], { system })).toBe(command);
});

test("a command that the model answered counts as the user's words", () => {
  const messages = [user("ctx:pin red"), reply("leantail pinned it."), user("ctx:pin blue"), reply("Why blue?")];
  const transcript = buildTranscript(readRequest("openai-chat", { messages }, CONVENTIONS));
  expect(transcript.messages.map(isRequest)).toEqual([false, false, true, false]);
});

test("a command counts behind the time that an agent puts first, but not behind other words", () => {
  const stamp = "<current_datetime>2026-03-01T09:30:00.000+01:00</current_datetime>\n\n";
  expect(obeyed([user("Hello."), user(`${stamp}ctx:off`)])).toBe("off");
  expect(obeyed([user("Hello."), user(`${stamp}What does ctx:off do?`)])).toBeUndefined();
});

test.each([
  "ctx:",
  "ctx:?",
  "ctx:stats",
  "ctx:status.",
  "ctx:status please",
  "Ctx:Status",
  "ctx: off",
  "ctx: pin spec.md",
  "ctx:forget all",
  "ctx:compres the work on the parser",
  "ctx:compact the work on the parser",
  '"ctx:pni always use tabs"',
])("%j is a mistyped command", (text) => {
  expect(obeyed([user(text)])).toBe("mistyped");
});

test.each([
  "ctx: we are on Postgres 16",
  "ctx: production",
  "ctx: on Windows",
  "ctx: pin the version in package.json",
  "ctx:in the repo there are two parsers",
  "ctx:status gives the wrong size, so fix it",
  "ctx:context.Context is the first argument",
  "ctx:stats\nThat is what I typed.",
])("%j is prose", (text) => {
  expect(obeyed([user(text)])).toBeUndefined();
});

test("in a group, only the owner gets help", () => {
  const after = (sender, text) => obeyed([user("Hi.", "ann"), user("Hello.", "bob"), user(text, sender)]);
  expect([after("ann", "ctx:help"), after("ann", "ctx:hlep")]).toEqual(["help", "mistyped"]);
  expect([after("bob", "ctx:help"), after("bob", "ctx:hlep")]).toEqual([undefined, undefined]);
});
