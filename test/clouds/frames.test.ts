import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { expect, test } from "vitest";
import { chunk, eventsIn, exception, FRAMES, frame, readFrames } from "../support/clouds/frames.ts";
import { BEARER, behindProxy, invokeBody, invokePath } from "../support/clouds/set-up.ts";
import { damaged } from "../support/damaged.ts";
import { history } from "../support/proxy.ts";
import { REPLIES } from "../support/replies.ts";
import { amount, SEED } from "../support/rig.ts";
import { WIRES } from "../support/wires.ts";

const STREAM = invokePath("invoke-with-response-stream");
const SEARCH = { thinking: "Hm.", text: "文字", calls: [{ tool: "session_search", input: { query: "needle0z" } }] };
const eventsOf = (reply) => eventsIn(REPLIES.anthropic(reply, history("anthropic", 1), 99, 0).events.join(""));
const framesOf = (reply) => Buffer.concat(eventsOf(reply).map(chunk));
const runs = (count) => ({ seed: SEED, numRuns: amount(count, count * 20) });

/** `ask` has Bedrock give these replies in turn. Each is a function, or the pieces in which a stream is written. */
async function onBedrock(options) {
  const proxy = await behindProxy("bedrock", options);
  const ask = async (replies, body = invokeBody(1)) => {
    const left = [...replies];
    proxy.cloud.raw = async (outgoing) => {
      const reply = left.shift() ?? [];
      if (typeof reply === "function") return reply(outgoing);
      outgoing.writeHead(200, { "content-type": FRAMES });
      for (const piece of reply) await new Promise((done) => outgoing.write(piece, () => setImmediate(done)));
      outgoing.end();
    };
    const reply = await proxy.post(STREAM, body, { headers: BEARER });
    return { type: reply.headers.get("content-type"), bytes: Buffer.from(await reply.arrayBuffer()) };
  };
  return { ...proxy, ask };
}

test("frames reach the client byte for byte wherever they are split, those of unknown kinds too", async () => {
  const { ask } = await onBedrock();
  const unknown = frame({ ":message-type": "event", ":event-type": "trace" }, { new: true });
  const stream = Buffer.concat([
    unknown,
    framesOf({ text: "文字 😀" }),
    exception("throttlingException", "Slow down."),
  ]);
  const property = fc.asyncProperty(fc.uniqueArray(fc.nat(stream.length), { maxLength: 6 }), async (places) => {
    const ends = [...places.sort((a, b) => a - b), stream.length];
    const pieces = ends.map((end, index) => stream.subarray(ends[index - 1] ?? 0, end));
    expect(await ask([pieces])).toEqual({ type: FRAMES, bytes: stream });
  });
  await fc.assert(property, runs(15));
});

test("recall rounds are one stream of frames, with pings while a round is slow", async () => {
  const { ask } = await onBedrock({ proxy: { pingMs: 10 } });
  const slowly = (outgoing) => sleep(60).then(() => outgoing.writeHead(200).end(framesOf({ text: "Found." })));
  const events = readFrames((await ask([[framesOf(SEARCH)], slowly])).bytes).map(({ event }) => event);
  expect(events.map(({ type }) => type).join(" ")).toMatch(
    /^(ping )*message_start (content_block_\w+ )+(ping )+(content_block_\w+ )+message_delta message_stop$/,
  );
  expect(events.map(({ delta }) => delta?.text ?? "").join("")).toBe("文字Found.");
  expect(JSON.stringify(events)).not.toContain("session_search");
});

test("a round that Bedrock refuses ends the stream with an exception of the right kind", async () => {
  const { ask } = await onBedrock();
  const throttle = (outgoing) => outgoing.writeHead(429).end('{"message":"Too many tokens, please wait."}');
  expect(readFrames((await ask([[framesOf(SEARCH)], throttle])).bytes).at(-1)).toMatchObject({
    headers: expect.stringContaining("throttlingException"),
    payload: { message: "Too many tokens, please wait." },
  });
});

test("leantail's own reply comes in frames, and a gateway's server-sent events stay as they are", async () => {
  const { ask, cloud } = await onBedrock();
  const own = await ask(
    [],
    invokeBody(1, {
      more: [...WIRES.anthropic.reply({ text: "So.", calls: [] }), ...WIRES.anthropic.user("ctx:status")],
    }),
  );
  expect([own.type, readFrames(own.bytes).at(-1).event, cloud.received]).toEqual([
    FRAMES,
    { type: "message_stop" },
    [],
  ]);

  const text = REPLIES.anthropic({ text: "Hi." }, history("anthropic", 1), 99, 0).events.join("");
  const asEvents = (outgoing) => outgoing.writeHead(200, { "content-type": "text/event-stream" }).end(text);
  expect(await ask([asEvents])).toEqual({ type: "text/event-stream", bytes: Buffer.from(text) });
});

test("no stream of frames, however damaged, stops the proxy or gives a client a damaged frame", async () => {
  const { ask, url, cloud, post } = await onBedrock();
  const stream = (reply) =>
    fc.tuple(damaged(eventsOf(reply)), fc.nat(3000), fc.nat(5)).map(([events, at, harm]) => {
      const bytes = Buffer.concat(events.map(chunk));
      if (harm === 0) bytes[at % bytes.length] ^= 1 << (at % 8);
      return [bytes.subarray(0, at), bytes.subarray(at, harm === 1 ? at + 9 : undefined)];
    });
  const rounds = fc.tuple(stream(SEARCH), stream({ text: "Done.", calls: [{ tool: "Bash", input: {} }] }));
  const ends = new Set();
  const property = fc.asyncProperty(rounds, async (streams) => {
    // The client's stream may break off, but it must end.
    const reply = await ask(streams).catch(() => undefined);
    if (reply) readFrames(reply.bytes);
    ends.add(reply ? "whole" : "broken off");
    expect((await fetch(`${url}/healthz`)).status).toBe(200);
  });
  await fc.assert(property, runs(60));
  expect(ends.size).toBe(2);
  cloud.raw = undefined;
  expect((await post(invokePath("invoke"), invokeBody(2), { headers: BEARER })).status).toBe(200);
}, 900_000);

test("no body of a token count gets an error of the proxy's own making", async () => {
  const { post } = await behindProxy("bedrock", { raw: (outgoing) => outgoing.writeHead(418).end() });
  const encode = (request) => ({
    input: { invokeModel: { body: Buffer.from(JSON.stringify(request)).toString("base64") } },
  });
  const bodies = fc.oneof(damaged(encode(invokeBody(1))), damaged(invokeBody(1)).map(encode));
  const property = fc.asyncProperty(bodies, async (body) => {
    expect((await post(invokePath("count-tokens"), body, { headers: BEARER })).status).toBe(418);
  });
  await fc.assert(property, runs(40));
});
