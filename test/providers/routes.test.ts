import { expect, test } from "vitest";
import { textOf } from "../support/payloads.ts";
import { PATHS } from "../support/provider.ts";
import { history, KEY, proxied } from "../support/proxy.ts";
import { FORMATS } from "../support/wires.ts";

const everyFormat = ({ url }) => ({ upstreams: Object.fromEntries(FORMATS.map((format) => [format, url])) });

test.each([
  ["/v1internal:streamGenerateContent?alt=sse", { authorization: `Bearer ${KEY}` }, "Google's own API"],
  ["/model/us.anthropic.claude-opus-5-6/invoke", { authorization: `Bearer ${KEY}` }, "set upstreams.bedrock"],
  ["/model/us.anthropic.claude-opus-5-6/converse", { authorization: `Bearer ${KEY}` }, "set upstreams.bedrock"],
  ["/inference-profiles", { authorization: `Bearer ${KEY}` }, "Amazon Bedrock's own API"],
  ["/anything", { authorization: "AWS4-HMAC-SHA256 Signature=dummy" }, "Amazon Bedrock's own API"],
])("%s with %j reaches no other provider's upstream", async (path, headers, why) => {
  const { post, provider, logged } = await proxied({ config: everyFormat, upstream: undefined });
  const reply = await post(path, {}, { headers });
  const text = await reply.text();
  expect([reply.status, text, provider.received]).toEqual([400, expect.stringContaining(why), []]);
  expect(text + logged).not.toMatch(/dummy/i);

  const named = await proxied();
  await named.post(path, {}, { headers });
  expect(named.provider.received).toMatchObject([{ path, headers }]);
});

test.each(["/v1/embeddings", "/v1/files", "/v1/models", "/api/tags"])("%s still passes through", async (path) => {
  const { post, provider } = await proxied({ config: everyFormat, upstream: undefined });
  await post(path, {}, { headers: { authorization: `Bearer ${KEY}` } });
  expect(provider.received).toMatchObject([{ path }]);
});

const WHOLE = { eviction: { enabled: false }, compression: { early: false } };
const ask = ({ post }, turns, model = "my-model") =>
  post(PATHS["openai-chat"], history("openai-chat", turns, { model }), { headers: { authorization: `Bearer ${KEY}` } });

test.each(["context_length", "max_model_len", "max_context_length", "context_window", "max_input_tokens"])(
  "a long request for an unknown model waits for the %s that its upstream lists",
  async (field) => {
    const models = [
      { id: "another", [field]: 8000 },
      { id: "my-model", [field]: 500_000 },
    ];
    const proxy = await proxied({ config: WHOLE, provider: { models } });
    for (const turns of [50, 51]) await ask(proxy, turns);
    expect(proxy.provider.received.map(textOf).join()).not.toContain("<history_summary>");
    expect(proxy.provider.modelLists).toMatchObject([
      { path: "/v1/models", headers: { authorization: `Bearer ${KEY}` } },
    ]);
  },
);

test("a small window that is listed prevents the first overflow", async () => {
  const proxy = await proxied({
    config: WHOLE,
    provider: { window: 20_000, models: [{ id: "my-model", max_model_len: 20_000 }] },
  });
  for (const turns of [1, 15]) await ask(proxy, turns);
  expect([proxy.provider.refusals, proxy.provider.received.length]).toEqual([[], 2]);
});

test("an upstream with no list is asked once, and none is asked about a closed model", async () => {
  const proxy = await proxied({ config: WHOLE });
  await ask(proxy, 50, "gpt-5.5");
  expect(proxy.provider.modelLists).toEqual([]);
  for (const turns of [50, 51]) expect((await ask(proxy, turns)).status).toBe(200);
  expect([proxy.provider.modelLists.length, textOf(proxy.provider.received.at(-1))]).toEqual([
    1,
    expect.stringContaining("<history_summary>"),
  ]);
});
