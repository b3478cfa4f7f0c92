import { describe, expect, test } from "vitest";
import { placeholdersOf, png, summaryOf, textOf } from "../support/payloads.ts";
import { PATHS } from "../support/provider.ts";
import { conversation, history, KEY, modesOf, NO_RECALL, proxied, sdkFor, working } from "../support/proxy.ts";
import { ALL_FORMATS, CONVERSE, WIRES } from "../support/wires.ts";

describe.each(modesOf(ALL_FORMATS))("the official SDK, in $format, streamed: $streamed", ({ format, streamed }) => {
  test("works through evictions and a compaction, with tools, images and bound thinking", async () => {
    const config = {
      eviction: { min_age_turns: 2, protect_last_n: 2 },
      models: { "claude-opus-5-5": { cache_read_ratio: 0.3 } },
    };
    const { url, provider, store } = await proxied({ config, provider: { script: working, bytesPerToken: 2 } });
    const client = conversation({ format, streamed, image: png(1280, 720), headers: { "x-leantail-session": "mine" } });
    for (let turn = 0; turn < 20; turn++) {
      if (turn === 16) await store.flagCompress({ sessionId: "mine" });
      const { text, tokens } = await client.turn(url);
      expect([text, tokens]).toEqual(["Voilà 文字 😀", Math.ceil(provider.received.at(-1).bytes.length / 2)]);
    }
    expect(provider.refusals).toEqual([]);
    expect(placeholdersOf(provider.received[15]).join()).toMatch(/media.*terminal|terminal.*media/s);
    expect(provider.received.map((call) => Boolean(summaryOf(call))).indexOf(true)).toBe(16);
    expect(JSON.stringify(provider.received[0].headers)).toContain(KEY);
    expect(provider.received[0].headers).not.toHaveProperty("x-leantail-session");
    const [{ head }] = await store.sessions();
    const { ancestor } = await store.findStoredState({ sessionId: "mine", nodes: [head] });
    expect(ancestor.record.calibration).toBeGreaterThan(1.3);
  });

  test("an overflow is repaired once, and the next request fits at once", async () => {
    const { url, provider, logged } = await proxied({
      config: { eviction: { enabled: false } },
      provider: { window: 45_000 },
    });
    const send = sdkFor(format, url);
    expect((await send(history(format, 25), streamed)).text).toBe("Done.");
    await send(history(format, 48), streamed);
    expect(provider.refusals).toHaveLength(1);
    expect(provider.received).toHaveLength(3);
    // Bedrock's refusal has no code or figure that proves its kind.
    const refused = format === CONVERSE ? "may have refused" : "refused";
    expect(logged).toContain(`the provider ${refused} the prompt as too long; retrying with a repaired view`);
  });

  test("an overflow that the repair does not mend reaches the client", async () => {
    const { url, provider } = await proxied({ provider: { window: 100 } });
    await expect(sdkFor(format, url)(history(format, 25), streamed)).rejects.toThrow(/too long|context|token count/);
    expect(provider.received.length).toBeLessThan(3);
  });

  test("the proxy answers /compress itself, once, and later requests inherit the cut", async () => {
    const { url, provider } = await proxied({ config: { eviction: { enabled: false }, ...NO_RECALL } });
    const [send, wire] = [sdkFor(format, url), WIRES[format]];
    const more = wire.user("/compress needle3z");
    const { text, tokens, items } = await send(history(format, 25, { more }), streamed);
    expect(text).toMatch(
      new RegExp(`^leantail compressed the context: 5\\d,\\d{3} → ${tokens.toLocaleString("en-US")} tokens\\.$`),
    );
    expect(provider.received).toEqual([]);
    expect(
      (await send(history(format, 25, { more: [...more, ...items, ...wire.user("Go on.")] }), streamed)).text,
    ).toBe("Done.");
    expect(summaryOf(provider.received[0])).toContain("Its focus: needle3z");
    expect(textOf(provider.received[0])).not.toContain("session_recall");
  });
});

test("a streamed reply that was repaired can be continued by the id that the client saw", async () => {
  const format = "openai-responses";
  const ids = [];
  const rewrite = ({ type, response }) => void (type === "response.completed" && ids.push(response.id));
  const { post, provider } = await proxied({
    config: { eviction: { enabled: false } },
    provider: { window: 40_000, rewrite },
  });
  const stream = await (await post(PATHS[format], history(format, 22, { stream: true }))).text();
  const seen = new Set(stream.match(/resp_\d+/g));
  expect([seen.size, provider.refusals.length, seen.has(ids[0])]).toEqual([1, 1, false]);
  await post(PATHS[format], { model: "gpt-5.5", previous_response_id: [...seen][0], input: "Go on." });
  expect(provider.received.at(-1).request.previous_response_id).toBe(ids[0]);
});
