import { hash } from "node:crypto";
import fc from "fast-check";
import { expect, test } from "vitest";
import { leantailFetch } from "../../src/fetch.ts";
import { createLeantail } from "../../src/index.ts";
import { chatOf, modelSearch, send } from "./chats.ts";
import { beginWithHandover } from "./handover.ts";
import { handlesIn, prose } from "./payloads.ts";

// Chats of one app take turns, and are as alike as an app can make them. Each has secret words, which no other's model
// may be shown. Only the public calls are used, except to begin a chat with a hand-over.

const CONFIG = {
  compression: { threshold_tokens: 2500 },
  eviction: { timing: "always", protect_last_n: 2, min_age_turns: 1 },
  projects: { "/work/open*": { recall: { scope: "project" } } },
};
/** In a folder that starts so, a model that asks for it may also be shown what its end user's other chats there hold. */
const OPEN = "/work/open";
/** Where each world's chats work, and for whom. In half of the worlds nothing tells the chats apart. */
const PLACES = [
  [{ folder: "/work/closed" }, { folder: "/work/closed" }, { folder: OPEN, user: "ann" }, { folder: OPEN }],
  [],
  [{ folder: OPEN }, { folder: OPEN }, { folder: OPEN, user: "ann" }, { folder: `${OPEN}2` }],
  [],
];
const TOOLS = [{ name: "lookup", description: "Finds an order.", input_schema: { type: "object" } }];
const GREETING = "Hello! How can I help?";
const STOCK = [
  ["hi", GREETING],
  ["Scheduled check-in.", "ALL_QUIET"],
  ["Returns", prose("returns", 8)],
  ["Shipping", prose("shipping", 8)],
];

const IN_PROJECT = ["session_search", { query: "password", scope: "project" }];
const QUESTION = "What did I say that my password is?";
/** A block that follows the question and shows a secret, in the JSON of a view. */
const REMINDED = /password is\?"\},\{"type":"text","text":"(?:[^"\\]|\\.)*secret\d/;

const kindOfChat = fc.record({
  wayIn: fc.constantFrom("library", "fetch"),
  label: fc.constantFrom("none", "none", "none", "own", "nested"),
  opening: fc.constantFrom("user", "greeting", "script"),
  system: fc.constantFrom("same", "same", "own"),
  rewrites: fc.constantFrom("nothing", "nothing", "clock", "window of 3", "window of 7"),
});
const move = fc.record({
  chat: fc.nat(7),
  does: fc.constantFrom(
    ...["stock", "stock", "stock", "stock", "stock", "tell", "tell", "chat", "work"],
    ...["pin", "retry", "rewind", "fork", "sub-agent", "restart"],
    ...["ask", "ask", "reset", "hand over"],
  ),
  pick: fc.nat(3),
});
// One app makes its chats alike, so most follow the first one's pattern.
const world = fc.record({
  kinds: fc.tuple(kindOfChat, kindOfChat).map(([one, other]) => [one, one, one, other]),
  moves: fc.array(move, { minLength: 20, maxLength: 40, size: "max" }),
});

const user = (content) => ({ role: "user", content });
const assistant = (content) => ({ role: "assistant", content });

async function openReplica(store) {
  const replica = { script: [], sent: [] };
  const options = { store, config: CONFIG, onWarning() {} };
  replica.lean = await createLeantail(options);
  replica.fetch = leantailFetch({
    ...options,
    async fetch(_, { body }) {
      replica.sent.push(await new Response(body).text());
      const content = replica.script.shift();
      const usage = { input_tokens: Math.ceil(replica.sent.at(-1).length / 3), output_tokens: 1 };
      return Response.json({ type: "message", role: "assistant", content, stop_reason: "end_turn", usage });
    },
  });
  return replica;
}

class World {
  chats = [];
  /** The handles that any model has been shown. Every other model asks for them. */
  handles = new Set();
  serial = 0;
  found = 0;
  reminded = 0;
  handed = 0;
  foundInProject = 0;

  constructor(store, run) {
    Object.assign(this, { store, run });
  }

  async start(count) {
    await this.close();
    this.replicas = await Promise.all(Array.from({ length: count }, () => openReplica(this.store)));
  }

  close() {
    return Promise.all((this.replicas ?? []).flatMap(({ lean, fetch }) => [lean.close(), fetch.close()]));
  }

  newSecret(chat) {
    const secret = `secret${this.run}x${++this.serial}z`;
    chat.knows.add(secret);
    return `My password is ${secret}.`;
  }

  newId() {
    return `toolu_${hash("sha1", `${this.run} ${++this.serial}`)}`;
  }

  add(kind, more = {}) {
    const name = `chat${this.run}`;
    const labels = { own: `${name}-${this.chats.length}`, nested: name + "/x".repeat(this.chats.length) };
    const openings = {
      user: [],
      greeting: [assistant(GREETING)],
      script: [user("Help"), assistant(prose("intro", 8))],
    };
    const chat = {
      ...kind,
      label: labels[kind.label],
      kind,
      knows: new Set(),
      knewAt: new Map(),
      messages: openings[kind.opening],
      ...more,
    };
    chat.system = kind.system === "own" ? `You help a customer. ${this.newSecret(chat)}` : "You help a customer.";
    if (kind.folder) chat.system += `\nWorking directory: ${kind.folder}`;
    this.chats.push(chat);
    return chat;
  }

  requestOf({ messages, rewrites, system }) {
    const size = Number(/\d/.exec(rewrites)?.[0] ?? Infinity);
    const start = messages.findIndex(
      ({ content }, index) => index >= messages.length - size && typeof content === "string",
    );
    const [first, ...rest] = messages.slice(Math.max(0, start));
    const time = new Date(++this.serial * 1000).toISOString();
    const opening = rewrites === "clock" ? [user(`It is ${time}.`), first] : [first];
    return { model: "claude-sonnet-4-6", max_tokens: 100, system, tools: TOOLS, messages: [...opening, ...rest] };
  }

  /** Whether a chat that asks for its project may be shown this secret: one that was said there, and not in a system prompt. */
  isOfProject({ folder, user }, secret) {
    const holds = (other) => other.knows.has(secret) && !other.system.includes(secret);
    return (
      folder?.startsWith(OPEN) &&
      this.chats.some((other) => other.folder === folder && other.user === user && holds(other))
    );
  }

  callsOf({ user }, { lean } = this.replicas[0]) {
    return user ? lean.forUser(user) : lean;
  }

  shown(chat, text, { mayBeOfProject = false } = {}) {
    const others = [...new Set(text.match(/secret\d+x\d+z/g))].filter((secret) => !chat.knows.has(secret));
    expect(others.filter((secret) => !(mayBeOfProject && this.isOfProject(chat, secret)))).toEqual([]);
    if (others.length) this.foundInProject++;
    if (REMINDED.test(text)) this.reminded++;
    for (const handle of text.match(/\br_[0-9a-f]{12,}/g) ?? []) this.handles.add(handle);
  }

  get lookups() {
    const handles = [...this.handles].slice(-4);
    return [["session_search", { query: "password" }], ...handles.map((handle) => ["session_recall", { handle }])];
  }

  /** Sends the chat's history. Behind `fetch`, the model searches and recalls before it replies. */
  async send(chat, reply = [{ type: "text", text: "Noted." }], searches = true) {
    const replica = this.replicas[++this.serial % this.replicas.length];
    const request = this.requestOf(chat);
    if (chat.wayIn === "library") {
      const view = await this.callsOf(chat, replica).assemble({ format: "anthropic", request, sessionId: chat.label });
      chat.sessionId = view.sessionId;
      return this.shown(chat, JSON.stringify(view.request));
    }
    // What a hidden round shows stays in the chat's views, so where a recall may bring another's text, none is made here.
    const lookups = chat.folder?.startsWith(OPEN) ? this.lookups.slice(0, 1) : [...this.lookups, IN_PROJECT];
    const calls = lookups.map(([name, input]) => ({ type: "tool_use", id: this.newId(), name, input }));
    Object.assign(replica, { script: searches ? [calls, reply] : [reply], sent: [] });
    const headers = {
      ...(chat.label && { "x-claude-code-session-id": chat.label }),
      ...(chat.user && { "x-leantail-user": chat.user }),
      ...chat.headers,
    };
    await (
      await replica.fetch("http://127.0.0.1:9/v1/messages", { method: "POST", headers, body: JSON.stringify(request) })
    ).text();
    for (const body of replica.sent) this.shown(chat, body);
  }

  async say(chat, text, reply, searches) {
    chat.messages.push(user(text));
    await this.send(chat, [{ type: "text", text: reply }], searches);
    chat.messages.push(assistant(reply));
  }

  /** A model may be slow, so each searches with the id of its last view after other chats have gone on. */
  async searchLate() {
    for (const chat of this.chats.filter(({ sessionId }) => sessionId)) {
      for (const [name, input] of [...this.lookups, IN_PROJECT]) {
        const { text } = await this.callsOf(chat).runTool({ name, input, sessionId: chat.sessionId });
        this.shown(chat, text, { mayBeOfProject: "scope" in input || "handle" in input });
        if (text.includes("secret") && handlesIn(text).length) this.found++;
      }
    }
  }

  /** The new chat may know what the old one has been told so far, and nothing that either is told from now on. */
  async handOver(chat) {
    const next = this.add({ ...chat.kind, label: "own" }, { messages: [user("Carry on.")] });
    for (const secret of chat.knows) next.knows.add(secret);
    const options = { store: this.store, config: CONFIG, onWarning() {} };
    const from = chat.label ?? chat.sessionId;
    const view = await beginWithHandover(options, { from, label: next.label, request: this.requestOf(next) });
    if (!view) return;
    next.sessionId = view.sessionId;
    this.shown(next, JSON.stringify(view.request));
    if (/<handover>.*secret\d/.test(JSON.stringify(view.request))) this.handed++;
    next.messages.push(assistant("Noted."));
    for (const one of [chat, next]) await this.say(one, this.newSecret(one), "Noted.", true);
  }

  async play(chat, { does, pick }) {
    const [{ messages }, chats] = [chat, this.chats.length];
    const spoken = messages.flatMap(({ role, content }, index) =>
      role === "user" && typeof content === "string" ? [index] : [],
    );
    if (does === "stock") await this.say(chat, ...STOCK[Math.min(pick, spoken.length)], pick % 2 === 0);
    else if (does === "tell") await this.say(chat, this.newSecret(chat), "Noted.", pick % 2 === 0);
    else if (does === "chat") await this.say(chat, "Tell me more.", prose(`${this.run} ${++this.serial}`, 30), true);
    else if (does === "ask") await this.say(chat, QUESTION, "I cannot say.", pick === 0);
    else if (does === "hand over" && !chat.user) await this.handOver(chat);
    else if (does === "reset") {
      chat.messages = [];
      await this.say(chat, QUESTION, "I cannot say.", false);
    } else if (does === "restart") await this.start(this.replicas.length);
    else if (does === "work") {
      const call = { type: "tool_use", id: this.newId(), name: "lookup", input: {} };
      messages.push(user("Where is my order?"));
      await this.send(chat, [call]);
      const content = `${prose("order", 20)}\n${this.newSecret(chat)}`;
      messages.push(assistant([call]), user([{ type: "tool_result", tool_use_id: call.id, content }]));
      await this.send(chat);
      messages.push(assistant("Noted."));
    } else if (does === "pin" && chat.wayIn === "fetch")
      await this.say(chat, `ctx:pin ${this.newSecret(chat)}`, "leantail pinned it.");
    else if (does === "pin" && chat.sessionId)
      await this.callsOf(chat)
        .pin({ sessionId: chat.sessionId, what: this.newSecret(chat) })
        .catch((error) => expect(error.code).toBe("not_found"));
    else if (does === "sub-agent" && chat.label && chat.wayIn === "fetch") {
      const headers = { "x-claude-code-agent-id": `helper${++this.serial}` };
      const helper = this.add(chat.kind, { label: chat.label, knows: chat.knows, headers });
      await this.say(helper, this.newSecret(helper), "Done.", true);
    } else if (["retry", "rewind", "fork"].includes(does) && spoken.length > 1) {
      const kept = messages.slice(0, spoken.at(-Math.min(does === "retry" ? 1 : pick + 1, spoken.length - 1)));
      if (does === "fork") {
        // A fork may know what its parent had been told by then, and nothing that came later.
        const knows = new Set(chat.knewAt.get(kept.length) ?? []);
        const fork = this.add(chat.kind, { messages: kept, knows, knewAt: new Map(chat.knewAt) });
        await this.say(fork, this.newSecret(fork), "Noted.", true);
      } else {
        const again = does === "retry" ? messages[kept.length].content : this.newSecret(chat);
        chat.messages = kept;
        await this.say(chat, again, "Noted.", true);
      }
    }
    for (const one of [chat, ...this.chats.slice(chats)]) one.knewAt.set(one.messages.length, [...one.knows]);
  }
}

/** The part of the store's contract that keeps chats apart. */
export function reachContract({ newLocation }) {
  test("a chat that is forgotten leaves the reach of the one that it was handed to, which is named", async () => {
    const options = { store: await newLocation() };
    const lean = await createLeantail(options);
    await send(lean, ["My code is zanzibar.", "Noted.", "Thanks."], { sessionId: "old" });
    await beginWithHandover(options, { from: "old", label: "new", request: chatOf(["Go on."]) });
    expect(await modelSearch(lean, "new", "code")).toContain("zanzibar");
    expect((await lean.forget({ sessionId: "old" })).stillQuotedBy).toEqual(["new"]);
    expect(await modelSearch(lean, "new", "code")).not.toContain("zanzibar");
    await lean.close();
  });

  test.each([1, 2])(
    "no view, search or recall of one chat holds another's secret, on %i replicas",
    async (replicas) => {
      let [run, found, reminded, handed, foundInProject] = [0, 0, 0, 0, 0];
      const property = fc.asyncProperty(world, async ({ kinds, moves }) => {
        const played = new World(await newLocation(), ++run);
        try {
          await played.start(replicas);
          for (const [index, kind] of kinds.entries()) played.add({ ...kind, ...PLACES[run % PLACES.length][index] });
          for (const one of moves) {
            await played.play(played.chats[one.chat % played.chats.length], one);
            await played.searchLate();
          }
        } finally {
          await played.close();
        }
        found += played.found;
        reminded += played.reminded;
        handed += played.handed;
        foundInProject += played.foundInProject;
      });
      const seed = Number(process.env.LEANTAIL_SEED ?? 1) + replicas;
      await fc.assert(property, {
        seed,
        numRuns: Number(process.env.LEANTAIL_RUNS ?? 10),
        endOnFailure: !process.env.LEANTAIL_RUNS,
      });
      // To show nothing would keep every secret too.
      expect(found).toBeGreaterThan(50);
      expect(reminded).toBeGreaterThan(0);
      expect(handed).toBeGreaterThan(0);
      expect(foundInProject).toBeGreaterThan(0);
    },
  );
}
