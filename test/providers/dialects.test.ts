import { describe, expect, test } from "vitest";
import { leantailFetch } from "../../src/fetch.ts";
import { Agent } from "../support/agent.ts";
import { DEEPSEEK, GROQ, MISTRAL, truncatingAt } from "../support/dialects.ts";
import { png, textOf } from "../support/payloads.ts";
import { PATHS, startProvider } from "../support/provider.ts";
import { conversation, history, proxied, working } from "../support/proxy.ts";

const SMALL = { compression: { threshold_tokens: 30_000 } };
const search = { tool: "session_search", input: { query: "build" } };

describe.each(["anthropic", "openai-chat"])("DeepSeek gets its thinking back in %s", (format) => {
  test("under a Claude's name, after one refusal", async () => {
    const { url, provider, logged } = await proxied({ config: SMALL, provider: { ...DEEPSEEK, script: working } });
    const client = conversation({ format, model: "claude-opus-5-6" });
    for (let turn = 0; turn < 24; turn++) await client.turn(url);
    expect(logged.filter((line) => /evict|compact/.test(line)).length).toBeGreaterThan(2);
    expect(provider.refusals).toEqual([expect.stringContaining("must be passed back")]);
  });

  test("after a switch from a model that binds it", async () => {
    const agent = await (await Agent.start({ format, model: "claude-opus-5-5", config: SMALL })).work(18, {
      thinking: "Hm.",
    });
    const { request } = await agent.send();
    expect(() => DEEPSEEK.check(request)).toThrow();
    agent.model = "deepseek-v4-pro";
    const switched = await agent.send();
    expect(() => DEEPSEEK.check(switched.request)).not.toThrow();
  });
});

test("a compaction drops the citations whose sources it took away, and later replies keep theirs", async () => {
  const agent = await Agent.start();
  const source = (title) => ({
    type: "search_result",
    source: title,
    title,
    content: [{ type: "text", text: title }],
    citations: { enabled: true },
  });
  const citing = (text) => ({
    role: "assistant",
    content: [{ type: "text", text, citations: [{ type: "search_result_location", search_result_index: 0 }] }],
  });
  const cited = ({ request }) =>
    request.messages
      .flatMap(({ content }) => content)
      .filter(({ citations }) => citations?.length)
      .map(({ text }) => text);
  agent.items.push({ role: "user", content: [source("old")] });
  agent.pad(25).items.push(citing("From the old one."));
  const compacted = await agent.say("Go on.").compress();
  expect([cited(compacted), textOf(compacted)]).toEqual([[], expect.stringContaining("From the old one.")]);
  agent.pad(1).items.push({ role: "user", content: [source("new")] }, citing("From the new one."));
  const later = await agent.say("Go on.").send();
  expect([cited(later), agent.extends(later, compacted)]).toEqual([["From the new one."], true]);
});

test("a request that is signed for AWS goes on byte for byte, with one warning", async () => {
  const [provider, warnings] = [await startProvider(), []];
  const fetch = leantailFetch({ store: ":memory:", onWarning: (message) => warnings.push(message) });
  const init = {
    method: "POST",
    headers: { authorization: "AWS4-HMAC-SHA256 Signature=dummy" },
    body: JSON.stringify(history("anthropic", 40)),
  };
  for (const _ of [1, 2]) expect((await fetch(provider.url + PATHS.anthropic, init)).status).toBe(200);
  expect(provider.received.map(({ bytes }) => String(bytes))).toEqual([init.body, init.body]);
  expect(warnings).toEqual([expect.stringContaining("signed for AWS")]);
  await fetch.close();
});

test("a Claude subscription gets no added tools, and a view that promises none", async () => {
  const { post, provider, logged } = await proxied();
  const headers = { authorization: "Bearer dummy", "anthropic-beta": "claude-code-20250219,oauth-2025-04-20" };
  await post(PATHS.anthropic, history("anthropic", 20), { headers });
  expect(textOf(provider.received[0])).toContain("[evicted");
  expect(textOf(provider.received[0])).not.toMatch(/session_(search|recall)/);
  expect(logged.join()).toContain("leantail run claude");
});

test.each([
  ["says so", 0, { server_tool_use: { web_search_requests: 2 } }],
  ["does not say so", 1, {}],
])("usage that sums a server's own rounds, and %s, is billed and calibrates nothing", async (_, earlier, more) => {
  const agent = (await Agent.start({ sessionId: "s" })).pad(3);
  const report = async (factor, fields) => {
    const view = await agent.send();
    await agent.lean.observe(view, { usage: { input_tokens: view.stats.tokensAfter * factor, ...fields } });
    agent.pad(1, { tokens: 500 });
    return view.stats.tokensAfter * factor;
  };
  const billed = (earlier ? await report(1) : 0) + (await report(3, more));
  expect((await agent.send()).stats.calibration).toBeCloseTo(1);
  expect((await agent.lean.stats()).billed.promptTokens).toBe(billed);
});

test("a count that stops growing with the prompt is distrusted, with a warning, and the view is cut to it", async () => {
  const { url, logged, store } = await proxied({ provider: { ...truncatingAt(8000), script: working } });
  const client = conversation({ format: "openai-chat", model: "my-model", headers: { "x-leantail-session": "s" } });
  for (let turn = 0; turn < 8; turn++) await client.turn(url);
  const { whole, threshold } = (await store.ledger("s")).views.at(-1).entry;
  // The history is about 21K tokens. By the server's count it would be 8K.
  expect(Object.values(whole).reduce((a, b) => a + b)).toBeGreaterThan(17_000);
  const warnings = logged.filter((line) => !line.startsWith("s: compact"));
  expect([warnings, threshold]).toEqual([[expect.stringContaining("dropping the prompt's start")], 6000]);
});

describe.each([false, true])("a hidden round, streamed: %s,", (streamed) => {
  const ask = async (dialect, replies, options) => {
    const proxy = await proxied({ ...options, provider: { ...dialect, script: (call) => replies(call) } });
    const send = async (request) => (await proxy.post(PATHS["openai-chat"], { ...request, stream: streamed })).text();
    return { ...proxy, send };
  };

  test("keeps both rounds of Mistral's content, which is a list", async () => {
    const replies = [
      { thinking: "Look.", text: "One.", calls: [search] },
      { thinking: "Got it.", text: "Two." },
    ];
    const { send, provider } = await ask(MISTRAL, () => replies.shift());
    expect(await send(history("openai-chat", 1, { model: "magistral-medium-latest" }))).toMatch(/One\..*Two\./s);
    expect(provider.received[1].request.messages.at(-2).content).toEqual([
      { type: "thinking", thinking: [{ type: "text", text: "Look." }] },
      { type: "text", text: "One." },
    ]);
  });

  test("does not send Groq's channel back", async () => {
    const replies = [{ calls: [search] }, { text: "Found." }];
    const { send, provider } = await ask(GROQ, () => replies.shift());
    expect([await send(history("openai-chat", 1)), provider.refusals]).toEqual([expect.stringContaining("Found."), []]);
  });

  test("puts a reply between a result and a recalled image, for Mistral", async () => {
    const image = png(1280, 720);
    const recallImage = (call) => {
      const [, handle] = /\[evicted: .*media.* (r_\w+)\]/.exec(textOf(call));
      return textOf(call).includes(image)
        ? { text: "Seen." }
        : { calls: [{ tool: "session_recall", input: { handle } }] };
    };
    const { send, provider } = await ask(MISTRAL, recallImage);
    const request = history("openai-chat", 12, { model: "mistral-large-latest" });
    request.messages[1].content = [{ type: "image_url", image_url: { url: `data:image/png;base64,${image}` } }];
    for (const task of [1, 2, 3, 4])
      request.messages.push({ role: "assistant", content: "Done." }, { role: "user", content: `Now task ${task}.` });
    expect([await send(request), provider.refusals]).toEqual([expect.stringContaining("Seen."), []]);
  });
});
