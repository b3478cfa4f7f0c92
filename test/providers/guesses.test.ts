import { expect, onTestFinished, test, vi } from "vitest";
import { png } from "../support/payloads.ts";
import { PATHS } from "../support/provider.ts";
import { history, proxied } from "../support/proxy.ts";
import { WIRES } from "../support/wires.ts";

// Refusals in words that leantail has never seen.

const UNHEARD_OF = "Pyyntöä ei voi käsitellä.";
const config = { eviction: { enabled: false } };
const headers = { "x-leantail-session": "s" };
const sizes = ({ received }) => received.map(({ bytes }) => bytes.length);
const refuseIf = (isRefused) => (call) => (isRefused(call) ? { status: 400, text: UNHEARD_OF } : { text: "Done." });

async function ask({ post }, format, request) {
  const reply = await post(PATHS[format], request, { headers });
  return { status: reply.status, text: await reply.text() };
}

test.each([
  ["a status", "openai-chat", false, { status: 400, text: "The second refusal." }],
  ["an event", "openai-responses", true, { error: { message: "The second refusal." } }],
])("a guess that is refused by %s leaves no trace in the session", async (_, format, stream, second) => {
  const replies = [{ status: 400, text: UNHEARD_OF }, second];
  const proxy = await proxied({ config, provider: { script: () => replies.shift() ?? { text: "Done." } } });
  const request = history(format, 17, { model: "my-model", stream });
  const { text } = await ask(proxy, format, request);
  expect(text).toContain(stream ? "The second refusal." : UNHEARD_OF);
  await ask(proxy, format, request);
  const [first, guess, again] = sizes(proxy.provider);
  expect([guess < first / 2, again]).toEqual([true, first]);
  expect(proxy.logged.join()).not.toContain("compact (refused)");
});

test.each(Object.keys(PATHS).flatMap((format) => [false, true].map((stream) => [format, stream])))(
  "in %s, streamed: %s, a guess that works is kept, and the next view extends it",
  async (format, stream) => {
    const proxy = await proxied({ config, provider: { window: 32_768, overflow: () => ({ message: UNHEARD_OF }) } });
    for (const turns of [17, 18]) {
      const reply = await ask(proxy, format, history(format, turns, { model: "my-model", stream }));
      expect(reply).toEqual({ status: 200, text: expect.not.stringContaining(UNHEARD_OF) });
    }
    const { refusals, billed } = proxy.provider;
    expect([refusals.length, billed[1].cached]).toEqual([1, billed[0].tokens]);
  },
);

test.each([
  [400, { message: "temperature 必须介于 0 和 2 之间" }],
  [400, { message: UNHEARD_OF, param: "seed" }],
  [400, { message: UNHEARD_OF, code: "content_policy_violation" }],
  [400, { message: UNHEARD_OF, code: "insufficient_quota" }],
  [400, { message: UNHEARD_OF, details: [{ reason: "API_KEY_INVALID" }] }],
  [400, { message: `messages.3: ${UNHEARD_OF}` }],
  [400, { message: "max_tokens: 21333 > 8192" }],
  [403, { message: UNHEARD_OF }],
  [500, { message: "context deadline exceeded" }],
])("a %i with %j is the client's own, and gets no second try", async (status, error) => {
  const text = JSON.stringify({ error });
  const proxy = await proxied({ config, provider: { raw: (outgoing) => outgoing.writeHead(status).end(text) } });
  const request = history("openai-chat", 17, { model: "my-model", max_tokens: 21_333 });
  expect([await ask(proxy, "openai-chat", request), sizes(proxy.provider).length]).toEqual([{ status, text }, 1]);
});

test("a view far under a known model's window is not taken to be too long", async () => {
  const proxy = await proxied({ config, provider: { script: refuseIf(() => true) } });
  await ask(proxy, "openai-chat", history("openai-chat", 8));
  expect(sizes(proxy.provider)).toHaveLength(1);
});

test("images are suspected where a short view has many", async () => {
  const countImages = ({ bytes }) => String(bytes).split('"type":"image"').length - 1;
  const proxy = await proxied({ provider: { script: refuseIf((call) => countImages(call) > 5) } });
  const { reply, results } = WIRES.anthropic;
  const more = Array.from({ length: 7 }, (_, shot) => {
    const calls = [{ id: `shot_${shot}`, tool: "shoot", input: {}, result: "ok", image: png(100 + shot, 100) }];
    return [...reply({ calls }), ...results(calls)];
  });
  const { status } = await ask(proxy, "anthropic", history("anthropic", 0, { more: more.flat() }));
  expect([status, countImages(proxy.provider.received[0])]).toEqual([200, 7]);
});

function withThinking(turns) {
  const request = history("openai-chat", turns, { model: "my-model" });
  for (const message of request.messages) if (message.tool_calls) message.reasoning_content = "Let me think.";
  return request;
}
const holdsThinking = ({ bytes }) => bytes.includes("Let me think.");

async function afterCut(script) {
  const proxy = await proxied({ config });
  await ask(proxy, "openai-chat", withThinking(17));
  await proxy.store.flagCompress({ sessionId: "s" });
  proxy.provider.script = script;
  return proxy;
}

test("thinking from before a cut is suspected where the view has just shrunk", async () => {
  const proxy = await afterCut(refuseIf(holdsThinking));
  expect((await ask(proxy, "openai-chat", withThinking(18))).status).toBe(200);
  expect(proxy.provider.received.map(holdsThinking)).toEqual([true, true, false]);
});

test("thinking that was taken out on a wrong guess is back in the next request", async () => {
  const proxy = await afterCut(refuseIf(() => true));
  expect((await ask(proxy, "openai-chat", withThinking(18))).status).toBe(400);
  proxy.provider.script = refuseIf(() => false);
  await ask(proxy, "openai-chat", withThinking(18));
  expect(proxy.provider.received.map(holdsThinking)).toEqual([true, true, false, true]);
});

test("after a wrong guess, the session's next refusal gets the next likeliest", async () => {
  const proxy = await proxied({ config, provider: { script: refuseIf(holdsThinking) } });
  const send = async () => (await ask(proxy, "openai-chat", withThinking(17))).status;
  expect([await send(), await send()]).toEqual([400, 200]);
});

test("leantail's own cache marks are suspected in the first view that has them", async () => {
  const hasMarks = ({ bytes }) => bytes.includes("cache_control");
  const rewrite = ({ usage }) =>
    void Object.assign(usage, { cache_read_input_tokens: 0, cache_creation_input_tokens: 0 });
  const provider = { script: refuseIf(hasMarks), rewrite };
  const proxy = await proxied({ config, provider });
  for (const turns of [2, 3, 4, 5]) {
    const unmarked = JSON.stringify(history("anthropic", turns), (key, value) =>
      key === "cache_control" ? undefined : value,
    );
    expect((await ask(proxy, "anthropic", unmarked)).status).toBe(200);
  }
  expect(proxy.provider.received.filter(hasMarks)).toHaveLength(1);
});

test("a window that an overflow's code left to be guessed is given up after an hour", async () => {
  const overflow = { status: 400, text: "context_length_exceeded" };
  const replies = [overflow];
  const proxy = await proxied({ config, provider: { script: () => replies.shift() ?? { text: "Done." } } });
  const thresholdAfter = async (turns) => {
    await ask(proxy, "openai-chat", history("openai-chat", turns, { model: "my-model" }));
    return (await proxy.store.ledger("s")).views.at(-1).entry.threshold;
  };
  await thresholdAfter(8);
  expect(await thresholdAfter(9)).toBeLessThan(16_000);
  vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 3_700_000 });
  onTestFinished(() => vi.useRealTimers());
  expect(await thresholdAfter(10)).toBe(64_000);
});
