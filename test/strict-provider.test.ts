import { describe, expect, test } from "vitest";
import { Agent } from "./support/agent.ts";
import { bash } from "./support/payloads.ts";
import { Refusal } from "./support/strict/refusal.ts";
import { ALL_FORMATS } from "./support/wires.ts";

// Every other test trusts these checks, so they must be able to fail.

describe.each(ALL_FORMATS)("the strict %s provider", (format) => {
  test("refuses a history that lacks any one call, result or reasoning item", async () => {
    const agent = await Agent.start({ format, model: "gpt-5.5" });
    await agent.work(2, { text: undefined, thinking: "hm" });
    const { request, wire } = agent;
    expect(() => wire.check(request)).not.toThrow();
    const history = request[wire.key];
    for (let lost = history.length - agent.items.length + 1; lost < history.length; lost++) {
      expect(() => wire.check({ ...request, [wire.key]: history.toSpliced(lost, 1) })).toThrow(Refusal);
    }
  });

  test("refuses half a surrogate pair", async () => {
    const agent = await Agent.start({ format, opening: "\ud83d" });
    expect(() => agent.wire.check(agent.request)).toThrow(/surrogate/);
  });
});

const marked = (text, ttl = undefined) => ({ type: "text", text, cache_control: { type: "ephemeral", ttl } });

test.each([
  ["a fifth mark", ({ system }) => system.push(marked("a"), marked("b"), marked("c")), "maximum of 4"],
  ["an hour after five minutes", ({ system }) => system.push(marked("a", "1h")), "must not come after"],
  ["a mark on empty text", ({ system }) => system.push(marked("")), "cannot be set"],
  ["a mark on thinking", ({ messages }) => (messages[1].content[0].cache_control = {}), "cannot be set"],
  ["a mark on a deferred tool", ({ tools }) => tools.push({ defer_loading: true, cache_control: {} }), "cannot be set"],
])("the strict anthropic provider refuses %s", async (_, damage, words) => {
  const agent = await Agent.start();
  const request = structuredClone((await agent.work(1, { thinking: "hm" })).request);
  agent.wire.check(request);
  damage(request);
  expect(() => agent.wire.check(request)).toThrow(words);
});

test("a binding model refuses thinking after an edit, and a gap in its chain", async () => {
  const agent = await Agent.start({ model: "claude-opus-5-5" });
  await agent.work(3, { thinking: "hm" });
  const edited = structuredClone(agent.request);
  edited.messages[2].content[0].content = "shorter";
  expect(() => agent.wire.check(edited)).toThrow(/bound to a different conversation/);
  const gapped = structuredClone(agent.request);
  gapped.messages[3].content.shift();
  expect(() => agent.wire.check(gapped)).toThrow(/bound to a different conversation/);
});

test.each([
  [
    "a call without its signature",
    ([, reply]) => delete reply.parts[1].thoughtSignature,
    "missing a thought_signature",
  ],
  [
    "a signature that has moved",
    ([, { parts }]) => (parts[0].thoughtSignature = parts[1].thoughtSignature),
    "Corrupted",
  ],
  ["results out of order", ([, , results]) => results.parts.reverse(), "id, name and order"],
  ["a result that is a string", ([, , { parts }]) => (parts[0].functionResponse.response = "ok"), "must be an object"],
  [
    "a pointer to media that is gone",
    ([, , { parts }]) => (parts[0].functionResponse.response = { image: { $ref: "a.png" } }),
    "referenced name",
  ],
  ["an unknown field", ([{ parts }]) => (parts[0].type = "text"), "Unknown name"],
  ["a call that opens the history", (contents) => contents.shift(), "immediately after a user turn"],
  [
    "a reply that ends it",
    (contents) => contents.push({ role: "model", parts: [{ text: "So" }] }),
    "ending with a model",
  ],
])("the strict gemini provider refuses %s", async (_, damage, words) => {
  const agent = await Agent.start({ format: "gemini", model: "gemini-4-neon" });
  const request = structuredClone(agent.reply({ text: "So.", calls: [bash("ls", "a"), bash("pwd", "b")] }).request);
  agent.wire.check(request);
  damage(request.contents);
  expect(() => agent.wire.check(request)).toThrow(words);
});
