import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { createAnthropic } from "@ai-sdk/anthropic";
import { ChatAnthropic } from "@langchain/anthropic";
import { generateText, wrapLanguageModel } from "ai";
import { createAgent } from "langchain";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { recordEvents, textBlock } from "../../src/agents/logs/record-events.ts";
import { CONVENTIONS } from "../../src/agents/traits.ts";
import { leantail } from "../../src/ai-sdk.ts";
import { parseConfig } from "../../src/base/config/parse-config.ts";
import { describeEvaluation } from "../../src/cli/describe-evaluation.ts";
import { evaluate, POLICIES, REMINDED } from "../../src/cli/replay/evaluate.ts";
import { replay } from "../../src/cli/replay/replay.ts";
import { assemble } from "../../src/engine/assemble.ts";
import { openEngine } from "../../src/engine/open-engine.ts";
import { appCaller } from "../../src/engine/reach/caller.ts";
import { DEADLINE_MS, MOST_DEADLINES } from "../../src/engine/reminders/remind.ts";
import { leantailMiddleware } from "../../src/langchain.ts";
import { Agent, EAGER } from "../support/agent.ts";
import { commandLine } from "../support/cli.ts";
import { bash, output, prose, summaryOf, textOf } from "../support/payloads.ts";
import { PATHS, startProvider } from "../support/provider.ts";
import { KEY, proxied } from "../support/proxy.ts";
import { blocksAfter, buryFacts, burying, FACTS } from "../support/reminders.ts";
import { FORMATS, WIRES } from "../support/wires.ts";

// How a reminder is sent and kept. Which passages it holds is tested apart from this.

const [PORT, SHELF, VOLUME] = FACTS;
const holding = ({ fact }) => [expect.stringContaining(fact)];
const start = async (options = {}, reply = {}) => buryFacts(await Agent.start({ sessionId: "s", ...options }), reply);
const ask = async (agent, { question }) => blocksAfter(await agent.say(question).send(), question);

/** A whole history in which a tool printed the facts long ago. */
function oldHistory(format) {
  const wire = WIRES[format];
  const results = [...FACTS.map(burying), ...Array.from({ length: 4 }, (_, step) => bash("make", output(step)))];
  const turns = results.flatMap((one, index) => {
    const calls = [{ id: `call_${index}`, ...one }];
    return [...wire.reply({ calls }), ...wire.results(calls)];
  });
  return [...wire.user("Fix the build."), ...turns, ...wire.reply({ text: "That is done.", calls: [] })];
}

describe("its place", () => {
  test.each(FORMATS)(
    "in %s it is a block of its own after the user's words, before a trailing note",
    async (format) => {
      const agent = await start({ format });
      agent.say(PORT.question).items.push(...agent.wire.system("Be brief."));
      const view = await agent.send();
      const [reminder] = blocksAfter(view, PORT.question);
      expect(blocksAfter(view, PORT.question)).toEqual(holding(PORT));
      expect(view.stats.tokensReminded).toBe(Math.ceil(Buffer.byteLength(reminder) / 3));
      if (format !== "gemini") expect(view.request[agent.wire.key].at(-1)).toEqual(agent.items.at(-1));
      expect([view.stats.cut, agent.warnings]).toEqual(["none", []]);
    },
  );

  test("it follows words that the user typed beside a tool's result", async () => {
    const agent = await start();
    await agent.say("Go on.").turn({ calls: [bash("ls", "a.ts")] });
    agent.items.at(-1).content.push({ type: "text", text: PORT.question });
    expect(blocksAfter(await agent.send(), PORT.question)).toEqual(holding(PORT));
  });

  test("the client's cache mark moves behind it, so that it is written once and then read", async () => {
    const agent = await start();
    const marksOf = ({ content }) => content.map(({ cache_control }) => Boolean(cache_control));
    const asked = await agent.say(PORT.question).send();
    expect(marksOf(asked.request.messages.at(-1))).toEqual([false, true]);
    const next = await agent.pad(1).send();
    expect([marksOf(next.request.messages.at(-3)), agent.extends(next, asked)]).toEqual([[false, false], true]);
  });

  test("a history that comes all at once is searched before its first view goes out", async () => {
    const agent = await Agent.start({ config: { eviction: EAGER }, format: "openai-chat" });
    agent.items = oldHistory("openai-chat");
    expect(await ask(agent, PORT)).toEqual(holding(PORT));
  });

  test("it keeps to recall.remind_tokens, and 0 is never", async () => {
    const small = await start({ config: { recall: { remind_tokens: 300 } } });
    await ask(small, PORT);
    expect(small.views.at(-1).stats.tokensReminded).toBeLessThanOrEqual(300);
    expect(await ask(await start({ config: { recall: { remind_tokens: 0 } } }), PORT)).toEqual([]);
  });

  test("watch mode and a session that is turned off send none", async () => {
    const watched = await Agent.start({ config: { mode: "watch", eviction: EAGER } });
    watched.items = oldHistory("anthropic");
    expect([await ask(watched, PORT), watched.views.at(-1).stats.tokensReminded]).toEqual([[], 0]);

    const { post, provider } = await proxied({ config: { eviction: EAGER } });
    const { user, reply, request } = WIRES.anthropic;
    const items = oldHistory("anthropic");
    for (const text of [PORT.question, "ctx:off", SHELF.question]) {
      items.push(...user(text));
      const headers = { "x-leantail-session": "s" };
      const answer = await post(PATHS.anthropic, { model: "claude-sonnet-4-6", ...request(items) }, { headers });
      items.push(...reply({ text: (await answer.json()).content[0].text, calls: [] }));
    }
    const [on, off] = provider.received;
    expect(blocksAfter(on, PORT.question)).toEqual(holding(PORT));
    expect([blocksAfter(off, PORT.question), blocksAfter(off, SHELF.question)]).toEqual([[], []]);
  });
});

describe("its life", () => {
  test("blocks neither pile up nor break the cache: each is repeated exactly until a cut drops it", async () => {
    const agent = await start();
    const first = await ask(agent, PORT);
    const asked = agent.views.at(-1);
    expect((await agent.send()).request).toEqual(asked.request);
    expect(await ask(agent.reply({ text: "I see." }), SHELF)).toEqual(holding(SHELF));
    expect([agent.extends(agent.views.at(-1), asked), first]).toEqual([true, holding(PORT)]);

    const cut = await agent.reply({ text: "I see." }).say("Thanks.").compress();
    expect([blocksAfter(cut, PORT.question), blocksAfter(cut, SHELF.question)]).toEqual([[], []]);
    expect(cut.stats.tokensReminded).toBe(0);
  });

  test("an old reminder pays rent, and is reason enough for a cut", async () => {
    const agent = await Agent.start({ config: { eviction: EAGER } });
    agent.items = oldHistory("anthropic");
    await agent.say("Good.").turn({ text: "Yes." });
    await agent.say("Very good.").turn({ text: "Yes." });
    expect((await agent.say("Fine.").send()).stats.cut).toBe("none");
    expect(await ask(agent.reply({ text: "Yes." }), PORT)).toEqual(holding(PORT));
    const { stats } = await agent.reply({ text: "I see." }).say("Thanks.").send();
    expect(stats).toMatchObject({ cut: "evict", tokensReminded: 0 });
  });

  test("that of an open request outlasts a cut in mid-work, and bound thinking stays valid", async () => {
    const thinking = { thinking: "Hm." };
    const agent = await start({ model: "claude-opus-5-5", config: { eviction: EAGER } }, thinking);
    const reminder = await ask(agent, PORT);
    const cuts = agent.cuts.length;
    const view = await (await agent.pad(1, thinking).work(4, thinking)).send();
    expect(agent.cuts.length).toBeGreaterThan(cuts);
    expect([blocksAfter(view, PORT.question), reminder]).toEqual([reminder, holding(PORT)]);
  });

  test("the thinking that answers it is kept", async () => {
    const agent = await start({ model: "claude-opus-5-5" });
    expect(await ask(agent, PORT)).toEqual(holding(PORT));
    expect(textOf(await agent.pad(1, { thinking: "Worth keeping." }).send())).toContain("Worth keeping.");
  });

  test("an edited question loses the old one's reminder, and the old one keeps it", async () => {
    const agent = await start();
    const first = await ask(agent, PORT);
    agent.items.pop();
    expect(await ask(agent, SHELF)).toEqual(holding(SHELF));
    expect([textOf(agent.views.at(-1)).includes(PORT.fact), agent.views.at(-1).stats.cut]).toEqual([false, "none"]);
    agent.items.pop();
    expect(await ask(agent, PORT)).toEqual(first);
  });

  test("the request that takes a branch back is not reminded of it", async () => {
    const agent = await start();
    const length = agent.items.length;
    const fact = "The clementine ferry leaves from pier 19.";
    await agent.say("Look further.").turn({ calls: [burying({ fact }, 7)] });
    await agent.send();
    agent.items.length = length;
    await ask(agent, { question: "From which pier does the clementine ferry leave?" });
    expect(textOf(agent.views.at(-1))).not.toContain("pier 19");
  });

  test("a fork with another label keeps a reminder that quotes only what it sent itself", async () => {
    const agent = await start();
    await ask(agent, PORT);
    const asked = agent.views.at(-1);
    agent.sessionId = "fork";
    expect(agent.extends(await agent.pad(1).send(), asked)).toBe(true);
  });

  test("a stranger who opens alike is not sent a reminder of what only the other said", async () => {
    const agent = await start();
    agent.items = [];
    expect(await ask(agent, PORT)).toEqual(holding(PORT));
    for (const sessionId of ["stranger", undefined]) {
      Object.assign(agent, { sessionId, items: [] });
      expect(await ask(agent, PORT)).toEqual([]);
    }
  });

  test.each([
    [
      "keeps a clock in its first message",
      (items, call) => items.with(0, { role: "user", content: `Fix the build. It is 12:1${call}.` }),
    ],
    ["slides a window", (items, call) => [items[0], ...items.slice(1 + 2 * call)]],
  ])("it stays in place for a client that %s", async (_, rewrite) => {
    const agent = await Agent.start({ sessionId: "s", config: { eviction: EAGER } });
    await agent.work(8, { tokens: 50 });
    agent.items.push(...oldHistory("anthropic").slice(1));
    const send = (call) =>
      agent.send("assemble", { request: { ...agent.request, messages: rewrite(agent.items, call) } });
    agent.say("Good.");
    await send(0);
    agent.reply({ text: "Yes, it is." }).say(PORT.question);
    const reminder = blocksAfter(await send(1), PORT.question);
    expect(reminder).toEqual(holding(PORT));
    for (const call of [2, 3, 4]) {
      agent.pad(1, { tokens: 50 });
      expect(blocksAfter(await send(call), PORT.question)).toEqual(reminder);
    }
  });

  test("it is never indexed or summarised", async () => {
    const agent = await start();
    const [reminder] = await ask(agent, PORT);
    const opening = reminder.slice(0, 60);
    expect(summaryOf(await agent.pad(30).compress())).not.toContain(opening);
    const hits = await agent.lean.search({ query: `${opening} zanzibar`, limit: 100 });
    expect(hits.filter(({ snippet }) => snippet.includes(PORT.fact)).map(({ kind }) => kind)).toEqual(["result"]);
  });
});

describe("the search", () => {
  async function open(match, config = { eviction: EAGER }) {
    const warnings = [];
    const engine = await openEngine({ store: ":memory:", config, onWarning: (one) => warnings.push(one) }, CONVENTIONS);
    onTestFinished(engine.close);
    const searches = vi.fn((query) => (match ? match(query, engine.store) : engine.store.match(query)));
    const send = async (items, { kind = "main", format = "anthropic", ...fields } = {}) => {
      const request = { model: "claude-sonnet-4-6", ...WIRES[format].request(items), ...fields };
      const call = { format, request, kind, caller: appCaller("s"), wayIn: "relay" };
      return (await assemble({ ...engine, store: { ...engine.store, match: searches } }, call)).view;
    };
    return { send, searches, warnings, engine };
  }
  const asking = [...oldHistory("anthropic"), ...WIRES.anthropic.user(PORT.question)];

  test("a slow search does not stall the turn, and a retry is sent the same view", async () => {
    vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"], shouldAdvanceTime: true });
    onTestFinished(() => vi.useRealTimers());
    const { send, searches, warnings } = await open(() => {
      vi.advanceTimersByTimeAsync(DEADLINE_MS);
      return new Promise(() => {});
    });
    const view = await send(asking);
    const tried = searches.mock.calls.length;
    expect([blocksAfter(view, PORT.question), view.stats.cut]).toEqual([[], "evict"]);
    expect(warnings).toEqual([expect.stringContaining("took too long")]);
    expect([(await send(asking)).request, searches.mock.calls.length]).toEqual([view.request, tried]);
  });

  test.each([
    [2, holding(PORT)],
    [MOST_DEADLINES + 1, []],
  ])(
    "a large import is waited for while its indexing goes forward, within bounds: %i slow steps",
    async (slow, got) => {
      vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
      onTestFinished(() => vi.useRealTimers());
      let steps = 0;
      const { send } = await open((query, store) =>
        store.match({
          ...query,
          onIndexing() {
            query.onIndexing();
            if (steps++ < slow) vi.advanceTimersByTime(DEADLINE_MS);
          },
        }),
      );
      const wire = WIRES.anthropic;
      const imported = Array.from({ length: 1300 }, (_, turn) => [
        ...wire.reply({ text: `Reply ${turn}.`, calls: [] }),
        ...wire.user(`Word ${turn}.`),
      ]).flat();
      const view = await send([...asking.slice(0, -2), ...imported, ...asking.slice(-2)]);
      expect([blocksAfter(view, PORT.question), steps >= Math.min(slow, MOST_DEADLINES)]).toEqual([got, true]);
    },
  );

  test("a nod costs no search", async () => {
    const { send, searches } = await open();
    await send([...asking.slice(0, -1), ...WIRES.anthropic.user("Go on.")]);
    expect(searches).not.toHaveBeenCalled();
  });

  test("the task that a model gave its sub-agent does not pass for the user's words", async () => {
    const { send, engine } = await open();
    await send(asking.slice(0, -2));
    const task = "Move the zanzibar staging database to port 7777, and listen there.";
    const request = { model: "claude-sonnet-4-6", ...WIRES.anthropic.request(WIRES.anthropic.user(task)) };
    const caller = { ...appCaller("s/helper"), parent: "s" };
    await assemble(engine, { format: "anthropic", request, kind: "main", caller, wayIn: "relay" });
    const [reminder] = blocksAfter(await send(asking), PORT.question);
    expect(reminder).toMatch(/<tool_text [^>]*>Move the zanzibar/);
    expect(reminder).not.toContain("<user_message");
  });

  test("a search that fails costs only the reminder", async () => {
    const { send, warnings } = await open(() => Promise.reject(new Error("the disk is gone")));
    const view = await send(asking);
    expect([blocksAfter(view, PORT.question), view.stats.cut]).toEqual([[], "evict"]);
    expect(warnings).toEqual([expect.stringContaining("the disk is gone")]);
  });

  test("there is none while the view lacks nothing, in mid-work, or where the provider holds the history", async () => {
    const whole = await open(undefined, { eviction: { enabled: false } });
    await whole.send(asking);
    const working = await open();
    await working.send(asking.slice(0, -2));
    const held = await open();
    const format = "openai-responses";
    await held.send(oldHistory(format).slice(0, -1), { format });
    await held.send(WIRES[format].user(PORT.question), { format, previous_response_id: "resp_1" });
    expect([whole, working, held].map(({ searches }) => searches.mock.calls.length)).toEqual([0, 0, 0]);
  });

  test("a side request gets none, and repeats those that stand", async () => {
    const { send } = await open();
    await send(asking.slice(0, -2));
    expect(blocksAfter(await send(asking, { kind: "side" }), PORT.question)).toEqual([]);
    const reminder = blocksAfter(await send(asking), PORT.question);
    expect([blocksAfter(await send(asking, { kind: "side" }), PORT.question), reminder]).toEqual([
      reminder,
      holding(PORT),
    ]);
  });

  test("two like requests at once are sent one reminder", async () => {
    const { send } = await open();
    const [one, other] = await Promise.all([send(asking), send(asking)]);
    expect([one.request, blocksAfter(one, PORT.question)]).toEqual([other.request, holding(PORT)]);
  });
});

describe("the ways in", () => {
  test.each(FORMATS)("the proxy sends one in %s, and repeats it in a hidden round", async (format) => {
    const replies = [{ calls: [{ tool: "session_search", input: { query: "make" } }] }, { text: "Found." }];
    const { post, provider } = await proxied({
      config: { eviction: EAGER },
      provider: { script: () => replies.shift() },
    });
    const wire = WIRES[format];
    const request = wire.request([...oldHistory(format), ...wire.user(PORT.question)]);
    await (await post(PATHS[format], { model: format === "gemini" ? "gemini-4-neon" : "gpt-5.5", ...request })).text();
    const [first, round] = provider.received.map((call) => blocksAfter(call, PORT.question));
    expect([first, round, provider.refusals]).toEqual([holding(PORT), first, []]);
  });

  test("Responses takes one after input that is a single string", async () => {
    const agent = await start({ format: "openai-responses" });
    const view = await agent.send("assemble", { request: { ...agent.request, input: PORT.question } });
    expect(blocksAfter(view, PORT.question)).toEqual(holding(PORT));
  });

  const options = { store: ":memory:", config: { eviction: EAGER } };
  const calls = [burying(PORT), bash("make", output("one")), bash("make", output("two"))];

  test("the AI SDK sends one, and the part's cache mark behind it", async () => {
    const [provider, lean] = [await startProvider(), leantail(options)];
    onTestFinished(lean.close);
    const model = createAnthropic({ baseURL: `${provider.url}/v1`, apiKey: KEY })("claude-sonnet-4-6");
    const work = calls.flatMap(({ tool: toolName, input, result: value }, index) => {
      const call = { toolCallId: `call_${index}`, toolName };
      return [
        { role: "assistant", content: [{ type: "tool-call", ...call, input }] },
        { role: "tool", content: [{ type: "tool-result", ...call, output: { type: "text", value } }] },
      ];
    });
    const providerOptions = { anthropic: { cacheControl: { type: "ephemeral" } } };
    const messages = [
      { role: "user", content: "Fix the build." },
      ...work,
      { role: "assistant", content: "That is done." },
      { role: "user", content: [{ type: "text", text: PORT.question, providerOptions }] },
    ];
    await generateText({ model: wrapLanguageModel({ model, middleware: lean.middleware }), messages });
    expect(provider.received[0].request.messages.at(-1).content).toEqual([
      { type: "text", text: PORT.question },
      { type: "text", text: holding(PORT)[0], cache_control: { type: "ephemeral" } },
    ]);
  });

  test("LangChain sends one, and keeps it out of the graph's state", async () => {
    const [provider, lean] = [await startProvider(), leantailMiddleware(options)];
    onTestFinished(lean.close);
    const model = new ChatAnthropic({ model: "claude-sonnet-4-6", apiKey: KEY, anthropicApiUrl: provider.url });
    const work = calls.flatMap(({ tool: name, input: args, result: content }, index) => [
      { role: "assistant", content: "", tool_calls: [{ id: `call_${index}`, name, args }] },
      { role: "tool", tool_call_id: `call_${index}`, content },
    ]);
    const { messages } = await createAgent({ model, middleware: [lean] }).invoke({
      messages: [
        { role: "user", content: "Fix the build." },
        ...work,
        { role: "assistant", content: "That is done." },
        { role: "user", content: PORT.question },
      ],
    });
    expect([blocksAfter(provider.received[0], PORT.question), messages.at(-2).content]).toEqual([
      holding(PORT),
      PORT.question,
    ]);
  });

  test.each([
    ["says that it can be searched", {}, 1],
    ["promises no tool that the model lacks", { recall: { inject: false } }, 0],
  ])("after an agent's own compaction, reminders bring the old text, and the view %s", async (_, config, lines) => {
    const { post, provider } = await proxied({ config });
    const { user, reply, request } = WIRES.anthropic;
    const headers = { "x-claude-code-session-id": "s" };
    const send = async (items) => {
      await (await post(PATHS.anthropic, { model: "claude-sonnet-4-6", ...request(items) }, { headers })).text();
      return provider.received.at(-1);
    };
    await send(oldHistory("anthropic").slice(0, -1));
    const summary = "Some notes were read.";
    const line = blocksAfter(await send(user(summary)), summary).filter((text) =>
      text.includes("session_search can find"),
    );
    const later = await send([...user(summary), ...reply({ text: "Yes.", calls: [] }), ...user(PORT.question)]);
    expect([line.length, textOf(later).split("session_search can find").length - 1]).toEqual([lines, lines]);
    expect(blocksAfter(later, PORT.question)).toEqual(holding(PORT));
  });
});

describe("for people", () => {
  test("stats counts it as a cost, an export carries it, and forget deletes it", async () => {
    const [cli, other] = [commandLine(), commandLine()];
    const agent = await start({ store: join(cli.home, "leantail.db") });
    await agent.say("Good.").turn({ text: "Yes." });
    const [reminder] = await ask(agent, VOLUME);
    const asked = agent.views.at(-1);
    const { tokensAfter, tokensReminded: tokens } = asked.stats;
    const written = tokens + 20;
    const usage = {
      input_tokens: 0,
      cache_read_input_tokens: tokensAfter - written,
      cache_creation_input_tokens: written,
    };
    await agent.lean.observe(asked, { usage });
    const stats = await cli.json("stats");
    expect([stats.reminders, stats.causes.reminders.inputUnits]).toEqual([{ count: 1, tokens }, tokens * 1.25]);
    expect(stats.untouchedEstimate.cacheWriteTokens).toBe(20);
    expect((await cli.run("stats")).stdout).toContain(`Reminders: 1, which added`);

    const file = join(other.home, "s.jsonl");
    writeFileSync(file, (await cli.run("export", "s")).stdout);
    expect((await other.run("import", file)).code).toBe(0);
    agent.store = join(other.home, "leantail.db");
    await agent.restart();
    expect(blocksAfter(await agent.pad(1).send(), VOLUME.question)).toEqual([reminder]);

    await agent.lean.forget({ sessionId: "s" });
    expect(textOf(await agent.pad(1).send())).not.toContain(reminder);
  });

  test("replay plays them as the engine sends them, and eval says what they add", async () => {
    const fact = "The zanzibar staging database is reached through the socket file named after kestrel.";
    const reply = (id, ...blocks) => ({
      kind: "reply",
      at: 0,
      id,
      model: "claude-sonnet-4-6",
      promptTokens: 0,
      blocks,
    });
    const said = (text) => ({ kind: "said", at: 0, blocks: [textBlock(text)] });
    const work = Array.from({ length: 6 }, (_, id) => [
      reply(id, { type: "tool_use", id: `c${id}`, name: "Bash", input: {} }),
      { kind: "result", at: 0, id: `c${id}`, content: output(`step ${id}`, 2000, id ? prose(id, 1) : fact) },
    ]);
    const edit = {
      type: "tool_use",
      id: "e",
      name: "Edit",
      input: { file_path: "a", old_string: fact, new_string: "" },
    };
    const recording = recordEvents([
      said("Go."),
      ...work.flat(),
      reply("done", textBlock("That is done.")),
      said("Through which socket file is the zanzibar staging database reached?"),
      reply("last", edit),
    ]);
    const { config } = parseConfig({ eviction: EAGER });
    const policies = Object.fromEntries(Object.values(REMINDED).map((name) => [name, POLICIES[name]]));
    const evaluation = await evaluate({ recording, config, policies, onCall() {} });
    expect(describeEvaluation([evaluation])).toMatch(/Reminders: \+1 facts in view, \+[1-9]\d* tokens/);
    const played = await replay({ recording, config });
    expect([played.stats.reminders.count, played.replay.leantail.factsInView]).toEqual([1, 1]);
    expect(played.replay.leantail.bill / evaluation.scores[REMINDED.with].bill).toBeCloseTo(1, 1);
  });
});
