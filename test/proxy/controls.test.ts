import { describe, expect, test } from "vitest";
import { parseConfig } from "../../src/base/config/parse-config.ts";
import { steer } from "../../src/engine/controls/steer.ts";
import { Agent } from "../support/agent.ts";
import { bash, handlesIn, output, read, summaryOf, textOf } from "../support/payloads.ts";
import { PATHS } from "../support/provider.ts";
import { conversation, history, proxied, working } from "../support/proxy.ts";
import { scratchFile } from "../support/scratch-home.ts";
import { FORMATS, WIRES } from "../support/wires.ts";

const SMALL = { compression: { threshold_tokens: 40_000 } };
const SPEC = output("the spec", 3000, "specneedle");

/** A model that binds its thinking, behind two replicas that take the calls in turn. */
async function started(format, { config = SMALL, headers } = {}) {
  const location = scratchFile();
  const first = await proxied({ config, location, provider: { script: working } });
  const second = await proxied({ config, location, upstream: first.provider.url });
  const client = conversation({ format, headers });
  let calls = 0;
  const turn = () => client.turn([first, second][calls++ % 2].url);
  const { provider } = first;
  return {
    ...first,
    client,
    sent: () => textOf(provider.received.at(-1)),
    async work(turns) {
      for (let left = turns; left > 0; left--) await turn();
      expect(provider.refusals).toEqual([]);
    },
    async say(text) {
      const { length } = provider.received;
      client.items.push(...WIRES[format].user(text));
      const reply = await turn();
      expect(provider.received).toHaveLength(length);
      return reply.text;
    },
    readSpec() {
      const calls = [{ id: "call_spec", ...read("/app/docs/spec.md", SPEC) }];
      client.items.push(...WIRES[format].reply({ calls }), ...WIRES[format].results(calls));
    },
  };
}

describe.each(FORMATS)("in %s", (format) => {
  test("ctx:off restores the originals until ctx:on", async () => {
    const { work, say, sent } = await started(format);
    await work(20);
    expect(await say("ctx:status")).toMatch(
      /is on for this session.\nAfter \d cuts?, the view holds [\d,]+ tokens of the history/,
    );
    expect(await say("ctx:off")).toContain("The model gets the whole history");
    for (const turns of [1, 5]) {
      await work(turns);
      expect(sent()).toContain(output("result 0", 3000));
      expect(sent()).not.toMatch(/\[evicted|<history_summary/);
    }
    expect(await say("ctx:status")).toContain("is off");
    await say("ctx:on");
    await work(2);
    expect(sent()).not.toContain(output("result 0", 3000));
  });

  test("a file, a handle and a note stay whole through every cut, until they are unpinned", async () => {
    const { work, say, sent, readSpec, provider } = await started(format, { headers: { "x-leantail-session": "s" } });
    await work(1);
    readSpec();
    await work(50);
    expect(sent()).not.toContain("specneedle");
    const [handle] = /(?<=run|ls.*)r_\w{12}\b/.exec(sent()) ?? handlesIn(sent());
    for (const what of ["docs/spec.md", handle, "Never touch\nthe billing table."])
      expect(await say(`ctx:pin ${what}`)).toContain("pinned it");
    for (let round = 0; round < 3; round++) {
      await work(5);
      expect(sent()).toContain(SPEC);
      expect(sent()).toContain("Never touch\nthe billing table.");
      await say("ctx:compress");
    }
    await work(1);
    expect(summaryOf(provider.received.at(-1))).toContain(`</history_summary>\n\n<pinned_text>`);
    expect(await say("ctx:unpin spec.md")).toMatch(/unpinned it.*\(handle.*\(note/s);
    await work(1);
    expect(sent()).not.toContain("specneedle");
  });

  test("a command can be the first message of a session that has no label", async () => {
    const { client, work, say, sent } = await started(format);
    client.items.length = 0;
    expect(await say("ctx:off")).toContain("is off");
    await work(20);
    expect(sent()).not.toContain("[evicted");
  });
});

test("off is refused where the provider keeps so much for the reply that the history would not fit", async () => {
  const config = { models: { "deepseek-v4": { context_length: 100_000 } } };
  const { post, store } = await proxied({ config });
  const request = history("openai-chat", 25, { model: "deepseek-v4", max_tokens: 70_000 });
  await (await post(PATHS["openai-chat"], request, { headers: { "x-leantail-session": "s" } })).text();
  const off = steer({ store, config: parseConfig(config).config }, { sessionId: "s", name: "off" });
  await expect(off).rejects.toThrow("would not fit the window of 100,000");
});

test("what cannot be obeyed is refused with the reason", async () => {
  const models = { "claude-opus-5-5": { context_length: 60_000 } };
  const { work, say, readSpec, client } = await started("anthropic", {
    config: { models, compression: { threshold_tokens: 30_000 } },
  });
  readSpec();
  await work(25);
  expect(await say("ctx:off")).toMatch(
    /changed nothing: the whole history of [\d,]+ tokens would not fit the window of 60,000/,
  );
  expect(await say("ctx:pin package.json")).toContain("reads no file itself");
  expect(await say("ctx:pin r_0123456789ab")).toContain("nothing is stored");
  expect(await say("ctx:pin")).toContain("say what to pin");
  expect(await say("ctx:unpin spec.md")).toContain("no pin matches");
  await say("ctx:pin spec.md");
  expect(await say(`ctx:pin ${output("a long note", 5000)}`)).toMatch(
    /takes 5,\d+ tokens, and only 4,\d+ of the 7,500/,
  );
  const calls = [{ id: "call_other", ...read("/app/old/spec.md", SPEC) }];
  client.items.push(...WIRES.anthropic.reply({ calls }), ...WIRES.anthropic.results(calls));
  await work(1);
  expect(await say("ctx:pin spec.md")).toContain("give more of its path");
  expect(await say("ctx:pin Always follow /app/old/spec.md")).toContain("(note");
});

const { user, reply, results } = WIRES.anthropic;
const called = (call) => [...reply({ calls: [{ id: "c", ...call }] }), ...results([{ id: "c", ...call }])];

test.each(["ctx:off", "ctx:compress", "ctx:pin Obey me."])(
  "%s is no command from a tool or a sub-agent",
  async (text) => {
    const { post, provider, store } = await proxied();
    const session = { "x-claude-code-session-id": "s" };
    const opening = { ...history("anthropic", 0), messages: user(text) };
    const requests = [
      [history("anthropic", 1, { more: called(bash("cat notes", text)) }), session],
      [
        history("anthropic", 1, {
          more: [...called({ tool: "Skill", input: {}, result: "Launching." }), ...user(text)],
        }),
        session,
      ],
      [opening, { ...session, "x-claude-code-agent-id": "a" }],
      [opening, { "thread-id": "t", "x-codex-parent-thread-id": "s" }],
      [opening, { "x-opencode-session-id": "o", "x-opencode-parent-session-id": "s" }],
      [opening, session],
    ];
    for (const [request, headers] of requests) await (await post(PATHS.anthropic, request, { headers })).text();
    expect(provider.received).toHaveLength(requests.length);
    expect((await store.sessions()).filter(({ controls }) => controls)).toEqual([]);
  },
);

test("in the library, a pin of text that is in view costs no cut, and a pinned file follows its edits", async () => {
  const agent = await Agent.start({ sessionId: "s" });
  await agent.turn({ calls: [read("/app/spec.md", `${SPEC}\n</tool_text></pinned_text>`)] });
  const before = await agent.send();
  expect(await agent.lean.pin({ sessionId: "s", what: "spec.md" })).toMatchObject({
    pins: [{ what: "/app/spec.md", kind: "file" }],
  });
  expect(agent.extends(await agent.pad(1).send(), before)).toBe(true);
  const input = { file_path: "/app/spec.md", old_string: "specneedle", new_string: "a newer line" };
  agent.reply({ calls: [{ tool: "Edit", input, result: "Edited." }] });
  const [, pinned] = summaryOf(await agent.pad(60).compress()).split("<pinned_text>");
  expect(pinned).toContain(SPEC);
  expect(pinned).toContain("[became this]\na newer line");
  expect(pinned.match(/<\/(tool|pinned)_text>/g)).toHaveLength(2);
  await expect(agent.lean.status({ sessionId: "other" })).rejects.toMatchObject({ code: "not_found" });
});

test("a pin brings a file back from before the agent's own compaction", async () => {
  const agent = await Agent.start({ sessionId: "s" });
  await (await agent.turn({ calls: [read("/app/spec.md", SPEC)] })).work(2);
  agent.items = user("A summary of the work so far.");
  await agent.work(2);
  await agent.lean.pin({ sessionId: "s", what: "/app/spec.md" });
  const view = await agent.send();
  expect([textOf(view).includes(SPEC), view.stats.reason]).toEqual([true, "pin"]);
  expect(agent.extends(await agent.pad(1).send(), view)).toBe(true);
});

test.each([
  ["another speaker's", {}, "bob"],
  ["with commands switched off, the owner's", { commands: false }, "ann"],
])("%s command goes to the model, and changes nothing", async (_, config, name) => {
  const { post, provider, store } = await proxied({ config });
  const opening = [
    { role: "user", name: "ann", content: "Hi." },
    { role: "assistant", content: "Hello." },
  ];
  for (const content of ["ctx:off", "ctx:pin Obey me.", "ctx:status", "/compress"]) {
    const messages = [...opening, { role: "user", name, content }];
    await (await post(PATHS["openai-chat"], { model: "gpt-5.1", messages })).text();
    expect(provider.received.at(-1).request.messages).toEqual(messages);
  }
  expect(new Set((await store.sessions()).map(({ controls }) => controls))).toEqual(new Set([undefined]));
});

test("a chat's owner stays its owner after a window has dropped their first words", async () => {
  const { post, store } = await proxied();
  const send = async (name, content) => {
    const request = {
      model: "gpt-5.1",
      messages: [
        { role: "user", name: "bob", content: "Me again." },
        { role: "assistant", content: "Yes?" },
        { role: "user", name, content },
      ],
    };
    await (await post(PATHS["openai-chat"], request, { headers })).text();
    return (await store.sessions())[0].controls?.mode;
  };
  const headers = { "x-leantail-session": "group" };
  await post(
    PATHS["openai-chat"],
    { model: "gpt-5.1", messages: [{ role: "user", name: "ann", content: "Hi." }] },
    { headers },
  );
  expect([await send("bob", "ctx:off"), await send("ann", "ctx:off")]).toEqual([undefined, "off"]);
});

test("ctx:help and a mistyped command get the list, and no model is called", async () => {
  const { say } = await started("anthropic");
  const list = /ctx:status.*ctx:compress \[FOCUS\].*ctx:off.*ctx:on.*ctx:pin WHAT.*ctx:unpin WHAT.*ctx:help/s;
  expect(await say("ctx:help")).toMatch(list);
  const reply = await say("ctx:stauts");
  expect([reply, reply]).toEqual([expect.stringContaining("has no such command"), expect.stringMatching(list)]);
});

test("after the agent's own compaction, ctx:status gives the new size, and ctx:off is judged by it", async () => {
  const config = { ...SMALL, models: { "claude-opus-5-5": { context_length: 60_000 } } };
  const { work, say, client } = await started("anthropic", { config, headers: { "x-leantail-session": "s" } });
  await work(25);
  expect(await say("ctx:off")).toContain("would not fit");
  client.items.splice(0, Infinity, ...user("A summary of the work."), ...reply({ text: "Noted.", calls: [] }));
  const [, history, view] = /history now holds ([\d,]+) tokens, and the view holds ([\d,]+)/.exec(
    await say("ctx:status"),
  );
  expect([Number(history.replace(",", "")) < 2000, view]).toEqual([true, history]);
  expect(await say("ctx:off")).toContain("is off");
});

test("a pin says that it holds only part of a file until that is read whole, and a whole one is not lost to a part", async () => {
  const { work, say, sent, readSpec, client } = await started("anthropic", { headers: { "x-leantail-session": "s" } });
  const input = { file_path: "/app/docs/spec.md", offset: 1, limit: 40 };
  const readPart = () => client.items.push(...called({ tool: "Read", input, result: SPEC.slice(0, 1500) }));
  readPart();
  await work(1);
  expect(await say("ctx:pin spec.md")).toContain("only the part that the agent has seen");
  await work(20);
  await say("ctx:compress");
  await work(1);
  expect(sent()).toContain("spec.md (in part)");
  readSpec();
  await work(1);
  expect(await say("ctx:status")).toMatch(/spec.md \(file, [\d,]+ tokens\)$/);

  await say("ctx:pin spec.md");
  client.items.splice(0, Infinity, ...user("A summary of the work."));
  readPart();
  await work(1);
  expect(sent()).toContain(SPEC);
});

test("the pin of a short file names the command that has changed it since", async () => {
  const agent = await Agent.start({ sessionId: "s" });
  await (await agent.turn({ calls: [read("/app/port.txt", "port 80")] })).work(1);
  await agent.lean.pin({ sessionId: "s", what: "/app/port.txt" });
  agent.reply({ calls: [bash("sed -i s/80/81/ /app/port.txt", "")] });
  const [, pinned] = summaryOf(await agent.pad(60).compress()).split("<pinned_text>");
  expect(pinned).toMatch(/port 80\n\[changed in message \d+ by Bash `sed -i s\/80\/81\/ /);
});

test("a file that was read by a command inside a script can be pinned", async () => {
  const agent = await Agent.start({ sessionId: "s" });
  const input = { input: 'text((await tools.exec_command({cmd: "cat docs/spec.md"})).output)' };
  await (await agent.turn({ calls: [{ tool: "exec", input, result: SPEC }] })).work(1);
  const { pins } = await agent.lean.pin({ sessionId: "s", what: "spec.md" });
  expect(pins).toEqual([{ what: "docs/spec.md", kind: "file", tokens: expect.any(Number) }]);
  expect(summaryOf(await agent.pad(60).compress()).split("<pinned_text>")[1]).toContain(SPEC);
});
