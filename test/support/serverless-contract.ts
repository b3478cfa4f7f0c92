import { createAnthropic } from "@ai-sdk/anthropic";
import Anthropic from "@anthropic-ai/sdk";
import { ChatAnthropic } from "@langchain/anthropic";
import { generateText, streamText, wrapLanguageModel } from "ai";
import { createAgent } from "langchain";
import { expect, onTestFinished, test, vi } from "vitest";
import { leantail } from "../../src/ai-sdk.ts";
import { leantailFetch } from "../../src/fetch.ts";
import { leantailMiddleware } from "../../src/langchain.ts";
import { databaseAt } from "../../src/store/open-store.ts";
import { sql } from "../../src/store/sql/database.ts";
import { openLibrary, send } from "./chats.ts";
import { output } from "./payloads.ts";
import { startProvider } from "./provider.ts";
import { KEY } from "./proxy.ts";

const MODEL = "claude-opus-5-5";
/** Too much to index in the transaction that stores it. */
const MUCH = output("log", 170_000);
const requestOf = (content) => ({ model: MODEL, max_tokens: 100, messages: [{ role: "user", content }] });

const overAiSdk = (generate) => async (engine, url, prompt) => {
  const model = createAnthropic({ baseURL: `${url}/v1`, apiKey: KEY })(MODEL);
  const { middleware } = leantail({ engine });
  await (await generate({ model: wrapLanguageModel({ model, middleware }), prompt, maxRetries: 0, onError() {} })).text;
};
const clientOf = (baseURL, fetch = undefined) => new Anthropic({ baseURL, apiKey: KEY, fetch, maxRetries: 0 });
const WAYS = Object.entries({
  async "the library"(engine, url, text) {
    const view = await engine.assemble({ format: "anthropic", request: requestOf(text) });
    await engine.observe(view, await clientOf(url).messages.create(view.request));
  },
  generateText: overAiSdk(generateText),
  streamText: overAiSdk(streamText),
  LangChain(engine, url, messages) {
    const model = new ChatAnthropic({
      model: MODEL,
      apiKey: KEY,
      anthropicApiUrl: url,
      streaming: true,
      maxRetries: 0,
    });
    return createAgent({ model, middleware: [leantailMiddleware({ engine })] }).invoke({ messages });
  },
  fetch: (engine, url, text) => clientOf(url, leantailFetch({ engine })).messages.create(requestOf(text)),
  "a streamed fetch": (engine, url, text) =>
    clientOf(url, leantailFetch({ engine })).messages.stream(requestOf(text)).finalMessage(),
});
const DONE = { waiting: 0, bills: 1 };

/** What a platform that freezes a process after its reply needs of the library, on any store. */
export function serverlessContract({ newLocation }) {
  async function start(options = {}) {
    const store = await newLocation();
    const [{ lean }, provider, database] = [
      await openLibrary({ store, ...options }),
      await startProvider(),
      databaseAt(store),
    ];
    onTestFinished(database.close);
    async function look() {
      const [waiting, bills] = await database.read([sql("SELECT id FROM to_index"), sql("SELECT 1 FROM bills")]);
      return { waiting: waiting.length, bills: bills.length };
    }
    return { lean, provider, database, look };
  }

  test.each(WAYS)("when a reply through %s has ended, its text is indexed and its usage stored", async (_, ask) => {
    const { lean, provider, look } = await start();
    await ask(lean, provider.url, MUCH);
    expect(await look()).toEqual(DONE);
  });

  test("fetch hands that work to waitUntil", async () => {
    const handed = [];
    const { lean, provider, look } = await start({ waitUntil: (work) => handed.push(work) });
    handed.length = 0;
    await Object.fromEntries(WAYS).fetch(lean, provider.url, MUCH);
    expect(handed).toHaveLength(2);
    await Promise.all(handed);
    expect(await look()).toEqual(DONE);
  });

  test("a call does the work itself where waitUntil refuses it", async () => {
    const waitUntil = () => {
      throw new Error("this is outside a request");
    };
    const { lean, provider, look } = await start({ waitUntil });
    await Object.fromEntries(WAYS).fetch(lean, provider.url, "Hello.");
    expect(await look()).toEqual(DONE);
  });

  test("a call that the provider refuses leaves no work either", async () => {
    const { lean, provider, look } = await start();
    provider.window = 10;
    await expect(overAiSdk(generateText)(lean, provider.url, MUCH)).rejects.toThrow("too long");
    expect(await look()).toEqual({ waiting: 0, bills: 0 });
  });

  test("retention is applied by the first call that comes an hour later", async () => {
    const { lean, database } = await start({ config: { retention: { days: 5 } } });
    await send(lean, ["Hello."], { sessionId: "old" });
    await database.write([sql("UPDATE sessions SET used_at = 1")], { exclusive: [] });
    await send(lean, ["Good day."], { sessionId: "new" });
    expect(await lean.sessions()).toHaveLength(2);
    vi.spyOn(Date, "now").mockReturnValue(Date.now() + 3_600_001);
    await send(lean, ["Good day.", "Yes?", "Go on."], { sessionId: "new" });
    expect(await lean.sessions()).toMatchObject([{ id: "new" }]);
  });

  test("a sweep that takes long leaves the other sessions to later calls", async () => {
    const { lean, database } = await start({ config: { retention: { days: 5 } } });
    for (const sessionId of ["old", "older"]) await send(lean, [`This is ${sessionId}.`], { sessionId });
    await database.write([sql("UPDATE sessions SET used_at = 1")], { exclusive: [] });
    // Each look at this clock finds it ten seconds on.
    let now = Date.now() + 3_600_000;
    vi.spyOn(Date, "now").mockImplementation(() => (now += 10_000));
    const left = [];
    for (const _ of [1, 2]) {
      await send(lean, ["Good day."], { sessionId: "new" });
      left.push((await lean.sessions()).length);
    }
    expect(left).toEqual([2, 1]);
  });

  test("a customer's sessions are listed, exported and forgotten, with a receipt", async () => {
    const { lean } = await start();
    const [ann, bob] = ["ann", "bob"].map(lean.forUser);
    await send(ann, ["My code is zanzibar.", "Noted.", "Thanks."], { sessionId: "first" });
    await send(ann, ["I live in timbuktu."], { sessionId: "second" });
    await send(bob, ["My code is kilimanjaro.", "Noted.", "Bye."], { sessionId: "first" });
    expect((await ann.sessions()).map(({ id }) => id).sort()).toEqual(["first", "second"]);
    const wordsIn = (jsonl) => [...new Set(jsonl.match(/zanzibar|timbuktu|kilimanjaro/g))].sort();
    expect(wordsIn(await ann.export({ sessionId: "first" }))).toEqual(["zanzibar"]);
    for (const calls of [ann, lean])
      expect(wordsIn(await calls.export({ user: "ann" }))).toEqual(["timbuktu", "zanzibar"]);
    await expect(bob.export({ user: "ann" })).rejects.toMatchObject({ code: "not_found" });

    const { sessions, stillHeldBy } = await lean.forget({ user: "ann" });
    expect([sessions.sort(), stillHeldBy]).toEqual([
      ["ann:first", "ann:second"],
      [{ sessionId: "bob:first", texts: 1 }],
    ]);
    expect([await ann.sessions(), await lean.search({ query: "zanzibar timbuktu" })]).toEqual([[], []]);
    expect(await bob.export({ user: "bob" })).toContain("Noted.");
  });
}
