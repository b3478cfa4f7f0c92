import { readFileSync } from "node:fs";
import { GoogleGenAI } from "@google/genai";
import { expect, onTestFinished, test } from "vitest";
import { parseConfig } from "../../src/base/config/parse-config.ts";
import { leantailFetch } from "../../src/fetch.ts";
import { upstreamUrl } from "../../src/serve/proxy/find-upstream.ts";
import { matchRoute } from "../../src/serve/relay/route.ts";
import { EAGER } from "../support/agent.ts";
import { expectEachToExtendTheLast } from "../support/cache-key.ts";
import { output, placeholdersOf, textOf } from "../support/payloads.ts";
import { PATHS, startProvider } from "../support/provider.ts";
import { conversation, history, KEY, NO_RECALL, proxied, sdkFor, working } from "../support/proxy.ts";
import { scratchFile } from "../support/scratch-home.ts";
import { scriptedModel } from "../support/scripted-model.ts";
import { checkGemini } from "../support/strict/gemini.ts";
import { refuseIf } from "../support/strict/refusal.ts";
import { WIRES } from "../support/wires.ts";

const [format, model] = ["gemini", "gemini-4-neon"];
const SEARCH = { tool: "session_search", input: { query: "build" } };
const OWN = { tool: "Bash", input: { command: "ls" } };
const GOOGLE_KEY = "AIzaSECRETSECRETSECRETSECRET";
const SMALL = { eviction: EAGER, compression: { threshold_tokens: 15_000 } };
const inTurn =
  (...replies) =>
  () =>
    replies.shift() ?? working();
const asked = (turns, fields = {}) => history(format, turns, { model, ...fields });

// With a client of its own, the SDK looks for no credentials.
const authClient = { getRequestHeaders: async () => new Headers({ authorization: "Bearer ya29.dummy" }) };
const VERTEX = { vertexai: true, project: "p", location: "europe-west4", googleAuthOptions: { authClient } };

test.each([
  ["the Gemini API", "proxy", { apiKey: KEY }, "/v1beta/models/"],
  ["the Gemini API", "fetch", { apiKey: KEY }, "/v1beta/models/"],
  ["Vertex", "proxy", VERTEX, "/v1beta1/projects/p/locations/europe-west4/publishers/google/models/"],
  ["Vertex with a key", "fetch", { vertexai: true, apiKey: KEY }, "/publishers/google/models/"],
])(
  "the SDK's streamed chat on %s goes through a cut, a recall and a search, by the %s",
  async (_, way, login, path) => {
    const { script, seen } = scriptedModel((command) => ({ tool: "Bash", input: { command } }));
    const { url, provider } = await proxied({ config: SMALL, provider: { script } });
    const fetch = leantailFetch({ store: ":memory:", config: SMALL });
    onTestFinished(fetch.close);
    const httpOptions = way === "proxy" ? { baseUrl: url } : { baseUrl: provider.url, fetch };
    const config = { tools: [{ functionDeclarations: [{ name: "Bash" }] }] };
    const chat = new GoogleGenAI({ ...login, httpOptions }).chats.create({ model, config });
    for (let message = ["Read the files."]; message.length; ) {
      const calls = [];
      for await (const chunk of await chat.sendMessageStream({ message })) calls.push(...(chunk.functionCalls ?? []));
      message = calls.map(({ id, name, args: { command } }) => ({
        functionResponse: { id, name, response: { output: output(command, 1000, `needle${/\d+/.exec(command)}z`) } },
      }));
    }
    expect([provider.refusals, seen.recalled, seen.found]).toEqual([
      [],
      expect.stringContaining(seen.original),
      expect.stringContaining("needle1z"),
    ]);
    expect(provider.received.at(-1).path).toContain(`${path}${model}:streamGenerateContent?alt=sse`);
    expect(JSON.stringify(chat.getHistory())).not.toContain("session_");
  },
);

test.each([false, true])(
  "a recall that came first keeps its signature, and the client's history is valid without it (streamed: %s)",
  async (streamed) => {
    const { url, provider } = await proxied({ provider: { script: inTurn({ calls: [SEARCH, OWN, SEARCH] }) } });
    const client = conversation({ format, streamed, model });
    for (let turn = 0; turn < 2; turn++) await client.turn(url);
    expect(provider.refusals).toEqual([]);
    checkGemini({ model, contents: client.items });
    const { contents } = provider.received[1].request;
    expect(contents[1].parts.map((part) => [part.functionCall.name, part.thoughtSignature?.length])).toEqual([
      ["session_search", 28],
      ["Bash", undefined],
      ["session_search", undefined],
    ]);
  },
);

test("rounds of calls without ids come back, though the client makes ids up, and a retry's are told apart", async () => {
  const other = { ...OWN, input: { command: "pwd" } };
  const script = inTurn({ calls: [SEARCH] }, { calls: [OWN] }, working(), { calls: [other] });
  const { url, provider } = await proxied({ provider: { script } });
  const [client, retried] = [1, 2].map(() => conversation({ format, model: "gemini-2.5-pro" }));
  await client.turn(url);
  client.items[1].parts[0].functionCall.id = client.items[2].parts[0].functionResponse.id = "made-up";
  await client.turn(url);
  expect(provider.received[2].request.contents.slice(1, 4)).toMatchObject([
    ...provider.received[1].request.contents.slice(1),
    { parts: [{ functionCall: { id: "made-up" } }] },
  ]);
  for (let turn = 0; turn < 2; turn++) await retried.turn(url);
  expect(provider.received.at(-1).request.contents).toEqual(retried.items.slice(0, 3));
  expect(provider.refusals).toEqual([]);
});

test.each([
  ["the first round", [{ text: "One ", unfinished: true }, { text: "two." }]],
  ["a round after a recall", [{ calls: [SEARCH] }, { text: "One ", unfinished: true }, { text: "two." }]],
  ["the round that then recalls", [{ text: "One ", unfinished: true }, { calls: [SEARCH] }, { text: "two." }]],
])("a reply that is continued in %s keeps its prompt", async (_, replies) => {
  for (const streamed of [false, true]) {
    const next = inTurn(...replies);
    // A cut is due when the client asks for the rest.
    const script = async () => {
      const reply = next();
      if (reply.unfinished) await store.flagCompress({ sessionId: "s" });
      return reply;
    };
    const { url, provider, store } = await proxied({ provider: { script } });
    const send = sdkFor(format, url, { defaultHeaders: { "x-leantail-session": "s" } });
    expect([(await send(asked(20), streamed)).text, provider.refusals]).toEqual(["One two.", []]);
    expect(provider.received.filter(({ request }) => request.continuationToken)).toHaveLength(1);
    expect(placeholdersOf(provider.received[0])).not.toEqual([]);
  }
});

test("a recall call that ends an unfinished reply leaves no result without its call", async () => {
  const { url, provider } = await proxied({ provider: { script: inTurn({ calls: [SEARCH], unfinished: true }, {}) } });
  const client = conversation({ format, model, streamed: true });
  for (let turn = 0; turn < 2; turn++) await client.turn(url);
  expect([provider.received.length, provider.refusals]).toEqual([3, []]);
});

test("placeholders outlast a client's shortening of their results, which loses only the hidden rounds", async () => {
  const script = () => (provider.received.length === 7 ? { calls: [SEARCH] } : working());
  const { url, provider, store } = await proxied({ config: { eviction: EAGER }, provider: { script } });
  const client = conversation({ format, model });
  for (let turn = 0; turn < 12; turn++) await client.turn(url);
  const before = placeholdersOf(provider.received.at(-1)).filter((text) => text.includes("Bash"));
  for (const { functionResponse: result } of client.items.slice(0, -6).flatMap(({ parts }) => parts))
    if (result) result.response.output = `${result.response.output.slice(0, 2000)} [collapsed]`;
  await client.turn(url);
  expect(placeholdersOf(provider.received.at(-1)).slice(0, before.length)).toEqual(before);
  expect([before.length, provider.refusals, (await store.sessions()).length]).toEqual([10, [], 1]);
});

test("signatures that the provider refuses after a cut are replaced, once", async () => {
  const signed = (request) =>
    request.contents.some(({ parts }) => parts.some((part) => part.thoughtSignature?.length === 28));
  const check = (request) =>
    refuseIf(provider.received.length === 1 && signed(request), "Corrupted thought signature.");
  const { post, provider } = await proxied({ provider: { check } });
  for (const turns of [20, 21]) expect((await post(PATHS[format], asked(turns))).status).toBe(200);
  expect([provider.refusals.length, provider.received.map(({ request }) => signed(request))]).toEqual([
    1,
    [true, false, true],
  ]);
  expectEachToExtendTheLast(provider.received.slice(1));
});

test.each([
  ["bare", (request) => ({ contents: request.contents })],
  ["inside the body", (request) => ({ generateContentRequest: { ...request, model: `models/${model}` } })],
])("a token count of a request that is %s counts the current view", async (_, wrap) => {
  const { post, provider } = await proxied({ config: NO_RECALL });
  await post(PATHS[format], asked(20));
  await post(`/v1beta/models/${model}:countTokens`, wrap(asked(20)));
  const [main, count] = provider.received.map(({ bytes }) => JSON.parse(bytes));
  expect([placeholdersOf({ request: main }).length > 0, count]).toEqual([true, wrap(main)]);
});

test.each([
  ["a cached prefix", PATHS[format], { cachedContent: "cachedContents/a" }],
  ["a stream that is a JSON array", `/v1beta/models/${model}:streamGenerateContent`, { tools: asked(0).tools }],
  ["Interactions", "/v1beta/interactions", {}],
  ["a new cache", "/v1beta/cachedContents", {}],
])("%s passes through as it came", async (_, path, fields) => {
  const { post, provider } = await proxied();
  const body = JSON.stringify({ contents: asked(30).contents, ...fields }, null, 1);
  await post(path, body);
  expect(provider.received.map((call) => [call.path, String(call.bytes)])).toEqual([[path, body]]);
});

test.each([
  [{ generationConfig: { candidateCount: 2 } }],
  [{ generationConfig: { responseMimeType: "application/json" } }],
  [{ toolConfig: { functionCallingConfig: { mode: "ANY", allowedFunctionNames: ["Bash"] } } }],
  [{ toolConfig: { functionCallingConfig: { streamFunctionCallArguments: true } } }],
  [{ tools: [{ googleSearch: {} }] }],
])("a request with %j gets no recall tools, and is promised none", async (fields) => {
  const { post, provider } = await proxied();
  await post(PATHS[format], asked(20, fields));
  expect(placeholdersOf(provider.received[0])).not.toEqual([]);
  expect(textOf(provider.received[0])).not.toContain("session_");
});

test("a failure that ends a later round as bare JSON reaches the client", async () => {
  const error = JSON.stringify({ error: { code: 503, message: "Overloaded.", status: "UNAVAILABLE" } }, null, 2);
  const script = () => {
    provider.raw = (outgoing) => outgoing.writeHead(200, { "content-type": "text/event-stream" }).end(error);
    return { calls: [SEARCH] };
  };
  const { post, provider } = await proxied({ provider: { script } });
  expect((await (await post(PATHS[format], asked(1, { stream: true }))).text()).trim()).toBe(error);
});

const GENERATE = `models/${model}:generateContent`;
const destination = (path, headers = {}, upstreams = {}) => {
  const request = { url: `http://127.0.0.1${path}`, method: "POST", headers: new Headers(headers) };
  const known = { config: () => parseConfig({ upstreams }).config, callsDirectly: () => [format] };
  return upstreamUrl(known, matchRoute(request), request.headers);
};

test.each([
  [`/v1beta/${GENERATE}`, {}, "generativelanguage"],
  [`/v1/${GENERATE}`, {}, "generativelanguage"],
  ["/upload/v1beta/files", {}, "generativelanguage"],
  ["/v1/models", { "x-goog-api-key": KEY }, "generativelanguage"],
  [`/v1/models?key=${GOOGLE_KEY}`, {}, "generativelanguage"],
  [`/v1/models/${model}:embedContent?key=${KEY}`, {}, "generativelanguage"],
  [`/v1/publishers/google/${GENERATE}`, {}, "aiplatform"],
  [`/v1/projects/p/locations/us-east5/publishers/google/${GENERATE}`, {}, "us-east5-aiplatform"],
])("%s with %j is for Google, whatever the other upstreams are", async (path, headers, host) => {
  const others = Object.fromEntries(Object.keys(WIRES).map((name) => [name, "https://gateway.example"]));
  expect((await destination(path, headers, { ...others, gemini: undefined })).href).toBe(
    `https://${host}.googleapis.com${path}`,
  );
});

test.each(["https://gateway.example/google", "https://gateway.example/google/v1beta"])(
  "an upstream of %s has the version once",
  async (gemini) => {
    expect((await destination(`/v1beta/${GENERATE}`, {}, { gemini })).pathname).toBe(`/google/v1beta/${GENERATE}`);
  },
);

test("another server's v1beta is not taken for Google's", async () => {
  expect((await destination("/v1beta/datasets", {}, { "openai-chat": "https://gateway.example" })).host).toBe(
    "gateway.example",
  );
});

test.each([
  [`/v1/chat/completions?key=${GOOGLE_KEY}`, {}, {}],
  ["/v1/messages", { "x-goog-api-key": KEY }, {}],
  [`/v1beta/${GENERATE}?key=${GOOGLE_KEY}`, {}, { gemini: "https://api.openai.com" }],
])("%s with %j and %j takes Google's key to no other provider", async (path, headers, upstreams) => {
  await expect(destination(path, headers, upstreams)).rejects.toThrow("has a key of Google's");
});

test("a key in the URL reaches the upstream, and is neither stored nor logged, also where a request fails", async () => {
  const [location, upstream] = [
    scratchFile(),
    await startProvider({ window: 30_000, script: inTurn({ calls: [SEARCH] }) }),
  ];
  const { post, logged, store } = await proxied({
    location,
    upstream: upstream.url,
    config: { eviction: { enabled: false } },
  });
  const { model: _, ...body } = asked(20);
  const send = async (name) => (await post(`/v1beta/models/${name}:generateContent?key=${GOOGLE_KEY}`, body)).text();
  const replies = [await send(model), await send("unknown-model")];
  upstream.raw = (outgoing) => outgoing.destroy();
  replies.push(await send(model));
  await store.close();
  expect(upstream.received.every(({ path }) => path.endsWith(GOOGLE_KEY))).toBe(true);
  expect(logged.join()).toMatch(/too long.*cannot reach/);
  expect([logged, replies, readFileSync(location, "latin1")].join()).not.toContain("SECRET");
});
