import { expect, test } from "vitest";
import { output, read, textOf } from "../support/payloads.ts";
import { PATHS } from "../support/provider.ts";
import { history, proxied } from "../support/proxy.ts";
import { WIRES } from "../support/wires.ts";

const { user, reply, results } = WIRES.anthropic;
const SPEC = output("the spec", 1000, "specneedle");
const ofAgent = (label, more) => ({ "x-claude-code-session-id": label, ...more });
const ofApp = (label) => ({ "x-leantail-session": label });

/** Chats behind one proxy. Each is a list of messages and its headers. */
async function started() {
  const { post, provider } = await proxied({ provider: { script: () => ({ text: "Done." }) } });
  let serial = 0;
  async function send({ messages, headers }) {
    const response = await post(PATHS.anthropic, { ...history("anthropic", 0), messages }, { headers });
    return (await response.json()).content.at(-1).text;
  }
  const open = (headers, messages = []) => ({
    headers,
    messages: [...messages],
    async say(words) {
      this.messages.push(...user(words));
      const text = await send(this);
      this.messages.push(...reply({ text, calls: [] }));
      return text;
    },
    /** A turn in which the model reads a file, by a call whose id nobody could guess. */
    async read(path, text) {
      this.messages.push(...user(`Read ${path}.`));
      await send(this);
      const calls = [{ id: `toolu_01Xq7${++serial}Lm9Zr4Kp2Vb8`, ...read(path, text) }];
      this.messages.push(...reply({ calls }), ...results(calls));
      this.messages.push(...reply({ text: await send(this), calls: [] }));
    },
    async compact() {
      this.messages = [...user("A summary of the work."), ...reply({ text: "Noted.", calls: [] })];
      await this.read("/app/other.md", output("another file", 200));
    },
  });
  async function pinned(headers) {
    const chat = open(headers);
    await chat.read("/app/spec.md", SPEC);
    await chat.say("ctx:pin spec.md");
    await chat.say("ctx:pin Always use tabs.");
    return chat;
  }
  const pinsOf = async (chat) => [...(await chat.say("ctx:status")).matchAll(/^- (.*) \(/gm)].map(([, what]) => what);
  return { open, pinned, pinsOf, sent: () => textOf(provider.received.at(-1)) };
}
const BOTH = ["/app/spec.md", "Always use tabs."];

test.each([ofAgent, ofApp])(
  "a fork keeps the pins that its history asks for, apart from its origin's (%#)",
  async (of) => {
    const { open, pinned, pinsOf } = await started();
    const first = await pinned(of("first"));
    const [fork, early] = [open(of("fork"), first.messages), open(of("early"), first.messages.slice(0, -2))];
    await fork.say("Go on.");
    expect([await pinsOf(fork), await pinsOf(early)]).toEqual([BOTH, BOTH.slice(0, 1)]);
    await fork.say("ctx:unpin spec.md");
    expect([await pinsOf(first), await pinsOf(open(of("next"), fork.messages))]).toEqual([BOTH, BOTH.slice(1)]);
  },
);

test("an agent's fork, and a fork of that, keep the pins from before its own compaction, but none from after they parted", async () => {
  const { open, pinned, pinsOf, sent } = await started();
  const first = await pinned(ofAgent("first"));
  await first.compact();
  const fork = open(ofAgent("fork"), first.messages);
  await first.say("ctx:pin A later note.");
  await first.say("Go on.");
  await first.say("ctx:pin The latest note.");
  await fork.say("Try another way.");
  expect([sent().includes(SPEC), await pinsOf(fork)]).toEqual([true, BOTH]);
  expect(await pinsOf(open(ofAgent("next"), fork.messages))).toEqual(BOTH);
});

test.each([
  ["an app's copy of the chat", ofApp, ofApp("copy")],
  ["another key", ofAgent, ofAgent("copy", { "x-api-key": "sk-ant-api03-another" })],
  ["another end user", ofAgent, ofAgent("copy", { "x-leantail-user": "bob" })],
  ["a sub-agent", ofAgent, ofAgent("first", { "x-claude-code-agent-id": "helper" })],
  ["an agent that only opened alike", ofAgent, ofAgent("copy"), 2],
])("pinned text that a request did not send does not reach %s", async (_, of, headers, length = undefined) => {
  const { open, pinned, sent } = await started();
  const first = await pinned(of("first"));
  await first.compact();
  expect(sent()).toContain("specneedle");
  await open(headers, first.messages.slice(0, length)).say("What do you know?");
  expect(sent()).not.toMatch(/specneedle|use tabs/);
});

test("to type the same command brings no file that the request has not sent", async () => {
  const { open, pinned, pinsOf } = await started();
  const first = await pinned(ofAgent("first"));
  expect(await pinsOf(open(ofAgent("stranger"), first.messages.slice(-4, -2)))).toEqual([]);
});
