import { writeFileSync } from "node:fs";
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { readLogFile } from "../src/agents/logs/read-log.ts";
import { parseConfig } from "../src/base/config/parse-config.ts";
import { parseExact, stringifyExact } from "../src/base/exact-json.ts";
import { replay } from "../src/cli/replay/replay.ts";
import { createLeantail, LeantailError } from "../src/index.ts";
import { Agent, EAGER } from "./support/agent.ts";
import { FRAMES } from "./support/clouds/frames.ts";
import { damaged } from "./support/damaged.ts";
import { LOGS } from "./support/logs.ts";
import { bash, output, png, write } from "./support/payloads.ts";
import { PATHS } from "./support/provider.ts";
import { history, proxied } from "./support/proxy.ts";
import { converseFrame, REPLIES } from "./support/replies.ts";
import { amount, SEED } from "./support/rig.ts";
import { scratchFile } from "./support/scratch-home.ts";
import { ALL_FORMATS, CONVERSE } from "./support/wires.ts";

const runs = (count) => ({ seed: SEED, numRuns: amount(count, count * 20) });
const LONG_RUN = { timeout: 900_000 };

test.each(ALL_FORMATS)(
  "any %s request gets a view or a clear refusal, and is not changed",
  LONG_RUN,
  async (format) => {
    const agent = await Agent.start({ format });
    const calls = [write("a.ts", output("a", 300)), bash("npm test", output("log", 300), { image: png(9, 9, 60) })];
    agent
      .reply({ text: "So.", calls })
      .say("Look.", png(8, 8, 60))
      .pad(2, { tokens: 300 });
    const warnings = [];
    const config = { eviction: EAGER, compression: { threshold_tokens: 500 } };
    const lean = await createLeantail({ store: ":memory:", config, onWarning: (message) => warnings.push(message) });
    onTestFinished(lean.close);
    const { model, contents, ...rest } = agent.request;
    // Google's SDK takes all but the history under `config`.
    const shapes = [agent.request, ...(contents ? [{ model, contents, config: rest }] : [])];
    const property = fc.asyncProperty(fc.oneof(...shapes.map(damaged)), async (request) => {
      const before = JSON.stringify(request);
      for (const method of ["assemble", "compress"])
        await lean[method]({ format, request }).catch((error) =>
          expect(error, error.stack).toMatchObject({ code: "invalid_input" }),
        );
      expect(JSON.stringify(request)).toBe(before);
      expect(warnings.splice(0).filter((message) => !message.startsWith("left to the provider"))).toEqual([]);
    });
    await fc.assert(property, runs(200));
  },
);

test.each(ALL_FORMATS)("no %s stream, however damaged or split, stops the proxy", LONG_RUN, async (format) => {
  const { post, provider, url } = await proxied();
  const request = history(format, 1, { stream: true });
  const calls = [{ tool: "session_search", input: { query: "needle0z" } }];
  const isFramed = format === CONVERSE;
  const toBytes = (event) => (isFramed ? converseFrame(event) : Buffer.from(`data: ${JSON.stringify(event)}\n\n`));
  const eventsOf = (reply) =>
    REPLIES[format](reply, request, 99, 0)
      .events.map((event) => (isFramed ? JSON.stringify(event) : event.match(/data: (.*)/)[1]))
      .filter((data) => data !== "[DONE]")
      .map((data) => JSON.parse(data));
  const stream = (reply) =>
    fc.tuple(damaged(eventsOf(reply)), fc.nat(3000)).map(([events, at]) => {
      const bytes = Buffer.concat(events.map(toBytes));
      return [bytes.subarray(0, at), bytes.subarray(at, at % 5 ? undefined : at + 9)];
    });
  const rounds = fc.tuple(
    stream({ thinking: "Hm.", text: "文字", calls }),
    stream({ text: "Done.", calls: [{ tool: "Bash", input: {} }] }),
  );
  const property = fc.asyncProperty(rounds, async (streams) => {
    const left = [...streams];
    provider.raw = (outgoing) => {
      const [start, rest] = left.shift() ?? ["", ""];
      outgoing
        .writeHead(200, { "content-type": isFramed ? FRAMES : "text/event-stream" })
        .write(start, () => outgoing.end(rest));
    };
    // The client's stream may break off, but it must end.
    await post(PATHS[format], request)
      .then((reply) => reply.text())
      .catch(() => {});
    expect((await fetch(`${url}/healthz`)).status).toBe(200);
  });
  await fc.assert(property, runs(80));
  // Whatever those rounds left in the store, a sound request still goes through.
  provider.raw = undefined;
  expect((await post(PATHS[format], history(format, 2))).status).toBe(200);
});

test("no bytes in a request stop the proxy, or get an error of its own making", LONG_RUN, async () => {
  const { post } = await proxied({ provider: { raw: (outgoing) => outgoing.writeHead(418).end() } });
  const bodies = fc.oneof(fc.uint8Array().map(Buffer.from), fc.json(), damaged(history("anthropic", 1)));
  const paths = fc.constantFrom(
    ...Object.values(PATHS),
    "/v1/messages/count_tokens",
    "/r/0123456789abcdef/mcp",
    "/r/0123456789abcdef/via/%/v1/messages",
  );
  const encodings = fc.constantFrom("identity", "identity", "gzip", "br", "zstd");
  const property = fc.asyncProperty(paths, bodies, encodings, async (path, body, encoding) => {
    const reply = await post(path, body, { headers: { "content-encoding": encoding } });
    expect(reply.status, await reply.text()).toBeLessThan(500);
  });
  await fc.assert(property, runs(200));
});

test.each(Object.entries(LOGS))("a damaged %s log is played, or refused by name", LONG_RUN, async (format, source) => {
  const file = scratchFile(format);
  const { config } = parseConfig({});
  const records =
    format === "opencode"
      ? [JSON.parse(source)]
      : source
          .trim()
          .split("\n")
          .map((line) => JSON.parse(line));
  const property = fc.asyncProperty(damaged(records), async (changed) => {
    writeFileSync(file, changed.map((record) => JSON.stringify(record)).join("\n"));
    try {
      for (const recording of readLogFile(file, () => {}))
        expect((await replay({ recording, config })).replay.leantail.bill).not.toBeNaN();
    } catch (error) {
      expect(error, error.stack).toBeInstanceOf(LeantailError);
      expect(error.message).toMatch(/^cannot read .*: it (is neither|holds no|is not valid)/);
    }
  });
  await fc.assert(property, runs(100));
});

test("JSON keeps every digit of its numbers, and all else as JSON.parse reads it", () => {
  const property = fc.property(fc.jsonValue(), fc.bigInt({ min: 10n ** 16n }), (value, big) => {
    const source = `[${JSON.stringify(value)},${big},":${big},"]`;
    expect(stringifyExact(parseExact(source))).toBe(source);
  });
  fc.assert(property, runs(200));
});
