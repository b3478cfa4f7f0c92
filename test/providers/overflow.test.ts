import { expect, test } from "vitest";
import { readRefusal } from "../../src/formats/shared/refusals.ts";
import { OVERFLOWS } from "../support/dialects.ts";
import { PATHS } from "../support/provider.ts";
import { history, proxied } from "../support/proxy.ts";

const WINDOW = 32_768;
// Nothing would be evicted unasked, so only the refusal can bring the view under the window.
const config = { eviction: { enabled: false } };

test.each(Object.entries(OVERFLOWS))(
  "an overflow in the words of %s is repaired, and remembered",
  async (_, dialect) => {
    const { post, provider } = await proxied({ config, provider: { ...dialect, window: WINDOW } });
    // This leaves too little room only where the server counts all of it.
    const fields = { model: "my-model", max_tokens: 20_000 };
    for (const turns of [17, 18, 22, 26])
      expect((await post(PATHS["openai-chat"], history("openai-chat", turns, fields))).status).toBe(200);
    expect(provider.refusals).toHaveLength(1);
    const { window } = readRefusal(JSON.stringify(dialect.overflow(40_000, WINDOW, 1000)));
    expect(window).toBe(dialect.namesLimit ? WINDOW : undefined);
  },
);

test("a size that includes the output limit calibrates nothing", () => {
  const sizeIn = (name) => readRefusal(JSON.stringify(OVERFLOWS[name].overflow(40_000, WINDOW, 1000))).promptTokens;
  expect(["vLLM", "Kimi", "DeepSeek and OpenRouter", "TGI"].map(sizeIn)).toEqual([
    undefined,
    undefined,
    40_000,
    40_000,
  ]);
  expect(readRefusal("max_new_tokens` tokens + `max_new_tokens` must be \\u003c= 4096").window).toBe(4096);
});

test.each([
  [429, "Too many tokens, please wait before trying again."],
  [400, "ThrottlingException: Too many tokens"],
  [
    413,
    "Request too large for model on tokens per minute (TPM): Limit 6000, Requested 9000, please reduce your message size",
  ],
  [400, "Range of max_tokens should be [1, 8192]"],
  [500, "Internal error"],
])("a %i that says '%s' goes to the client, and teaches nothing", async (status, text) => {
  const replies = [{ status, text }, { text: "Done." }];
  const { post, provider } = await proxied({ config, provider: { script: () => replies.shift() } });
  const send = () => post(PATHS["openai-chat"], history("openai-chat", 17, { model: "my-model" }));
  const reply = await send();
  expect([reply.status, await reply.text(), provider.received.length]).toEqual([
    status,
    expect.stringContaining(text),
    1,
  ]);
  await send();
  expect(provider.received[1].request).toEqual(provider.received[0].request);
});

test.each(["request_too_large", "<html>Too big</html>"])(
  "a 413 that says %s asks for fewer bytes, not a smaller window",
  (text) => {
    expect(readRefusal(text, 413)).toEqual({ of: "bytes" });
  },
);

test("the user's own words, repeated in another error, are no overflow", () => {
  const detail = [{ type: "extra_forbidden", input: { content: "Fix the error: prompt too long" } }];
  expect(readRefusal(JSON.stringify({ detail }), 422)).toBeUndefined();
});
