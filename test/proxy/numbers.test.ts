import { text } from "node:stream/consumers";
import { describe, expect, onTestFinished, test } from "vitest";
import { parseExact, stringifyExact } from "../../src/base/exact-json.ts";
import { leantailFetch } from "../../src/fetch.ts";
import { frames } from "../../src/formats/anthropic/bedrock/frames.ts";
import { commandLine } from "../support/cli.ts";
import { listen, PATHS } from "../support/provider.ts";
import { history, MODES, onWire, serve } from "../support/proxy.ts";
import { REPLIES } from "../support/replies.ts";

const NUMBERS = "[9223372036854775807,0.12345678901234567890,1e400,1E2,1.0,-0]";
/** Puts the numbers where a test has left their place, also in JSON that stands in a string. */
const withNumbers = (json) => json.replace(/\\?"NUMBERS\\?"/g, NUMBERS);

const WAYS_IN = {
  async proxy(upstream) {
    const { url } = await serve(commandLine(), "--upstream", upstream);
    return { url, send: fetch };
  },
  async fetch(url) {
    const send = leantailFetch({ store: ":memory:" });
    onTestFinished(send.close);
    return { url, send };
  },
};

describe.each(MODES)("in $format, streamed: $streamed", ({ format, streamed }) => {
  test.each(Object.keys(WAYS_IN))("numbers keep their digits through %s, in each round and the reply", async (way) => {
    const search = { id: "call_a", tool: "session_search", input: { query: "build", more: "NUMBERS" } };
    const own = { id: "call_b", tool: "Bash", input: { ids: "NUMBERS" } };
    const request = history(format, 1, { stream: streamed, seed: "SEED", extra: { deep: "NUMBERS" } });
    const received = [];
    const upstream = await listen(async (incoming, outgoing) => {
      if (incoming.method !== "POST") return outgoing.writeHead(404).end();
      const round = received.push(await text(incoming));
      const { whole, events } = REPLIES[format]({ calls: [round === 1 ? search : own] }, request, 99, 0);
      outgoing.writeHead(200, { "content-type": streamed ? "text/event-stream" : "application/json" });
      outgoing.end(withNumbers(streamed ? events.join("") : JSON.stringify(whole)));
    });
    const { url, send } = await WAYS_IN[way](upstream.url);
    const [to, fields] = onWire(url + PATHS[format], request);
    const body = withNumbers(JSON.stringify(fields)).replace('"SEED"', "18446744073709551615");
    const reply = await send(to, { method: "POST", headers: { "content-type": "application/json" }, body });

    expect(await reply.text()).toContain(NUMBERS);
    expect(received.map((sent) => sent.split(NUMBERS).length - 1)).toEqual([1, 2]);
    for (const sent of received) expect(sent).toContain('"seed":18446744073709551615');
  });
});

test("an event keeps its numbers' digits in one of Bedrock's frames", () => {
  const event = `{"type":"message_delta","more":${NUMBERS}}`;
  expect(stringifyExact(frames.read(frames.write(parseExact(event))))).toBe(event);
});
