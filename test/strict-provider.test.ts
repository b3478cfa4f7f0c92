import { describe, expect, test } from "vitest";
import { Agent } from "./support/agent.ts";
import { Refusal } from "./support/strict/refusal.ts";
import { FORMATS } from "./support/wires.ts";

// Every other test trusts these checks, so they must be able to fail.

describe.each(FORMATS)("the strict %s provider", (format) => {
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
