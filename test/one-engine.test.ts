import { existsSync } from "node:fs";
import { createAnthropic } from "@ai-sdk/anthropic";
import Anthropic from "@anthropic-ai/sdk";
import { ChatAnthropic } from "@langchain/anthropic";
import { generateText, stepCountIs, streamText, wrapLanguageModel } from "ai";
import { createAgent } from "langchain";
import { expect, onTestFinished, test } from "vitest";
import { leantail } from "../src/ai-sdk.ts";
import { leantailFetch } from "../src/fetch.ts";
import { leantailMiddleware } from "../src/langchain.ts";
import { openLibrary } from "./support/chats.ts";
import { textOf } from "./support/payloads.ts";
import { startProvider } from "./support/provider.ts";
import { KEY } from "./support/proxy.ts";
import { scratchFile } from "./support/scratch-home.ts";

const MODEL = "claude-opus-5-5";
const QUESTION = "What was it?";

/** A model that searches when it is asked, and says the codes that it found. */
const startSearcher = () =>
  startProvider({
    script(call) {
      const { messages } = call.request;
      if (messages.length > 1) return { text: [...new Set(textOf(call).match(/secret\d+z/g))].join() || "Nothing." };
      const asks = JSON.stringify(messages).includes(QUESTION);
      return asks ? { calls: [{ tool: "session_search", input: { query: "code" } }] } : { text: "Noted." };
    },
  });

const overAiSdk = (generate) => (options, url) => {
  const { middleware, tools, close } = leantail(options);
  const model = wrapLanguageModel({ model: createAnthropic({ baseURL: `${url}/v1`, apiKey: KEY })(MODEL), middleware });
  const ask = async (prompt, whose) =>
    (await generate({ model, tools, prompt, stopWhen: stepCountIs(3), providerOptions: { leantail: whose } })).text;
  return { ask, close };
};
const overLangChain = (place) => (options, url) => {
  const middleware = leantailMiddleware(options);
  const model = new ChatAnthropic({ model: MODEL, apiKey: KEY, anthropicApiUrl: url, streaming: true });
  const agent = createAgent({ model, middleware: [middleware] });
  const ask = async (messages, whose) =>
    (await agent.invoke({ messages }, { [place]: { leantail: whose } })).messages.at(-1).text;
  return { ask, close: middleware.close };
};
const FRAMEWORKS = {
  generateText: overAiSdk(generateText),
  "LangChain's configurable": overLangChain("configurable"),
  "LangChain's context": overLangChain("context"),
};
const WAYS = {
  ...FRAMEWORKS,
  streamText: overAiSdk(streamText),
  fetch(options, url) {
    const fetch = leantailFetch(options);
    const client = new Anthropic({ baseURL: url, apiKey: KEY, fetch });
    async function ask(content, { sessionId, user }) {
      const headers = { "x-leantail-session": sessionId, "x-leantail-user": user };
      const tools = [{ name: "read", input_schema: { type: "object" } }];
      const request = { model: MODEL, max_tokens: 100, tools, messages: [{ role: "user", content }] };
      return (await client.messages.create(request, { headers })).content.at(-1).text;
    }
    return { ask, close: fetch.close };
  },
};

test.each(Object.entries(WAYS))(
  "through %s, users of one engine and one label each find only their own",
  async (_, open) => {
    const [provider, { lean }] = [await startSearcher(), await openLibrary()];
    const { ask, close } = open({ engine: lean }, provider.url);
    const users = [0, 1, 2, 3].map((index) => ({ sessionId: "chat-label", user: `customer-${index}` }));
    await Promise.all(users.map((whose, index) => ask(`My code is secret${index}z.`, whose)));
    const answers = await Promise.all(users.map((whose) => ask(QUESTION, whose)));
    expect(answers).toEqual(["secret0z", "secret1z", "secret2z", "secret3z"]);
    const sent = provider.received.map(({ headers, bytes }) => JSON.stringify(headers) + bytes).join();
    expect([provider.refusals, sent.match(/customer-|chat-label/g)]).toEqual([[], null]);

    await close();
    expect(await lean.forUser("customer-1").sessions()).toMatchObject([{ id: "chat-label" }]);
    await lean.forget({ user: "customer-1" });
    expect(await open({ engine: lean }, provider.url).ask(QUESTION, users[1])).toBe("Nothing.");
  },
);

test.each(Object.entries(FRAMEWORKS))(
  "%s refuses an unset user and a misspelt key, and sends nothing",
  async (_, open) => {
    const [provider, { lean }] = [await startSearcher(), await openLibrary()];
    const { ask } = open({ engine: lean }, provider.url);
    await expect(ask("Hi.", { sessionId: "chat", user: undefined })).rejects.toThrow("user must be");
    await expect(ask("Hi.", { sessionId: "chat", userId: "ann" })).rejects.toThrow("not userId");
    expect(provider.received).toEqual([]);
  },
);

test.each([
  ["generateText", generateText],
  ["streamText", streamText],
])("through %s, chats whose recalls wait under one id each get their own answer", async (_, generate) => {
  const [provider, { lean }] = [await startSearcher(), await openLibrary()];
  const { middleware, tools } = leantail({ engine: lean });
  async function numberAlike(...given) {
    const reply = await fetch(...given);
    return new Response((await reply.text()).replaceAll(/toolu_\d+/g, "call_0"), { headers: reply.headers });
  }
  const anthropic = createAnthropic({ baseURL: `${provider.url}/v1`, apiKey: KEY, fetch: numberAlike });
  const model = wrapLanguageModel({ model: anthropic(MODEL), middleware });
  const users = [0, 1, 2].map((index) => `customer-${index}`);
  const ids = [];
  let release;
  const allWait = new Promise((resolve) => (release = resolve));
  const session_search = {
    ...tools.session_search,
    onInputStart: ({ toolCallId }) => void started.add(toolCallId),
    async execute(input, call) {
      if (ids.push(call.toolCallId) === users.length) release();
      await allWait;
      return tools.session_search.execute(input, call);
    },
  };
  const started = new Set();
  async function ask(user, prompt) {
    const providerOptions = { leantail: { user, sessionId: "chat" } };
    const given = { model, tools: { ...tools, session_search }, prompt, stopWhen: stepCountIs(3), providerOptions };
    return (await generate(given)).text;
  }
  await Promise.all(users.map((user, index) => ask(user, `My code is secret${index}z.`)));
  expect(await Promise.all(users.map((user) => ask(user, QUESTION)))).toEqual(["secret0z", "secret1z", "secret2z"]);
  if (generate === streamText) expect(started).toEqual(new Set(ids));
  await ask(users[0], QUESTION);
  expect([ids.at(-1), provider.refusals]).toEqual(["call_0", []]);
});

test.each(["user", "sessionId"])("fetch refuses the option %s, and names its header", (name) => {
  expect(() => leantailFetch({ store: ":memory:", [name]: "ann" })).toThrow("x-leantail-user and x-leantail-session");
});

test("a call's own user wins over the integration's label, for its tools too", async () => {
  const [provider, { lean }] = [await startSearcher(), await openLibrary()];
  const { ask } = WAYS.generateText({ engine: lean, sessionId: "chat" }, provider.url);
  await ask("My code is secret0z.");
  await ask("My code is secret1z.", { user: "ann" });
  expect([await ask(QUESTION, { user: "ann" }), await ask(QUESTION)]).toEqual(["secret1z", "secret0z"]);
});

test("a provider is not handed leantail's options, as a gateway would send them on", async () => {
  const { middleware } = leantail({ engine: (await openLibrary()).lean });
  const model = { modelId: MODEL, doGenerate: async ({ providerOptions }) => ({ content: [], providerOptions }) };
  const prompt = [{ role: "user", content: [{ type: "text", text: "Hi." }] }];
  const params = { prompt, providerOptions: { leantail: { user: "ann" }, gateway: { order: ["a"] } } };
  expect((await middleware.wrapGenerate({ model, params })).providerOptions).toEqual({ gateway: { order: ["a"] } });
});

test("leantail's headers stay off a route that it does not cut", async () => {
  const [provider, { lean }] = [await startProvider(), await openLibrary()];
  const init = { method: "POST", body: "as it is", headers: { "x-leantail-user": "ann", "x-other": "1" } };
  const fetch = leantailFetch({ engine: lean });
  await fetch(`${provider.url}/v1/files`, init);
  await fetch(new Request(`${provider.url}/v1/files`, init));
  const seen = provider.received.map(({ headers, bytes }) => [
    headers["x-leantail-user"],
    headers["x-other"],
    `${bytes}`,
  ]);
  expect(seen).toEqual(Array(2).fill([undefined, "1", "as it is"]));
});

test("what is no engine is refused, and so are options that it would ignore", async () => {
  const { lean } = await openLibrary();
  for (const engine of [undefined, Promise.resolve(lean), lean.forUser("ann")])
    expect(() => leantail({ engine })).toThrow("engine must be");
  expect(() => leantailFetch({ engine: lean, store: "other.db" })).toThrow("store has no effect");
});

test("integrations that name one store share it, keep their own settings, and the last closes it", async () => {
  const [provider, store] = [await startSearcher(), scratchFile()];
  const all = Object.values(WAYS).map((open) => open({ store }, provider.url));
  const off = WAYS.generateText({ store, config: { mode: "off" } }, provider.url);
  const whose = { sessionId: "chat", user: "ann" };
  await all[0].ask("My code is secret1z.", whose);
  await off.ask("My code is secret2z.", whose);
  for (const { close } of [...all, ...all]) await close();
  // SQLite takes its log away when its last connection closes. This one never uses the store, and still holds it open.
  const idle = leantail({ store });
  onTestFinished(idle.close);
  const last = WAYS.fetch({ store }, provider.url);
  expect(await last.ask(QUESTION, whose)).toBe("secret1z");
  await Promise.all([off.close(), last.close()]);
  expect(existsSync(`${store}-wal`)).toBe(true);
  await idle.close();
  expect(existsSync(`${store}-wal`)).toBe(false);
});
