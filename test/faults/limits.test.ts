import { request as httpRequest } from "node:http";
import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { commandLine } from "../support/cli.ts";
import { HOSTILE_TEXTS, historiesWith } from "../support/hostile-texts.ts";
import { png } from "../support/payloads.ts";
import { PATHS, startProvider } from "../support/provider.ts";
import { history, post, serve } from "../support/proxy.ts";
import { amount } from "../support/rig.ts";
import { FORMATS, WIRES } from "../support/wires.ts";

async function cappedAt(megabytes) {
  const [cli, provider] = [commandLine(), await startProvider()];
  const env = { ...cli.env, NODE_OPTIONS: `--max-old-space-size=${megabytes}` };
  return { provider, server: await serve({ ...cli, env }, "--upstream", provider.url) };
}

// Each of these blocks stands for 128 KB of one byte.
const zstdBomb = (window) => Buffer.from(`28b52ffd00${window}${"02001020".repeat(80_000)}`, "hex");
const gzipBomb = Buffer.concat(Array(1000).fill(gzipSync(Buffer.alloc(10e6, " "))));

test.each(FORMATS)("past a limit, a %s request is refused in its own shape, with 150 MB of heap", async (format) => {
  const { provider, server } = await cappedAt(150);
  const { key } = WIRES[format];
  const withField = (json) => `{"${key}":[],"x":${json}}`;
  const block = { type: "text", text: "a" };
  const cases = [
    [gzipBomb, "gzip", 413, "larger than 512 MB"],
    [zstdBomb("58"), "zstd", 413, "larger than 512 MB"],
    [zstdBomb("a0"), "zstd", 413, "larger than 512 MB"],
    [withField("[".repeat(1e6) + "]".repeat(1e6)), undefined, 400, "more than 200 levels"],
    [withField(`[${"[],".repeat(10e6)}0]`), undefined, 400, "more than 3,000,000 values"],
    [{ [key]: Array(100_001).fill({ role: "user", content: "a" }) }, undefined, 400, "more than 100,000 messages"],
    [
      { [key]: [{ role: "user", [format === "gemini" ? "parts" : "content"]: Array(5001).fill(block) }] },
      undefined,
      400,
      "more than 5,000 parts",
    ],
  ];
  for (const [body, encoding, status, says] of cases) {
    const reply = await post(server.url + PATHS[format], body, {
      headers: encoding && { "content-encoding": encoding },
    });
    const { type, error } = await reply.json();
    expect([reply.status, type, error.message]).toEqual([
      status,
      format === "anthropic" ? "error" : undefined,
      expect.stringContaining(says),
    ]);
  }
  // A body that says how long it is gets its answer before it is sent.
  const early = httpRequest(server.url + PATHS[format], { method: "POST", headers: { "content-length": 2 ** 30 } });
  expect((await new Promise((resolve) => early.on("response", resolve).flushHeaders())).statusCode).toBe(413);
  early.destroy();

  expect(provider.received).toEqual([]);
  expect((await post(server.url + PATHS[format], history(format, 3))).status).toBe(200);
});

test("a query past its limit is refused, and one at it is answered", async () => {
  const { provider, server } = await cappedAt(150);
  const queries = ["a ".repeat(50_000), "a ".repeat(50_001)];
  const search = (query) => ({ tool: "session_search", input: { query } });
  provider.script = () => (provider.received.length === 1 ? { calls: queries.map(search) } : { text: "Done." });
  await (await post(server.url + PATHS.anthropic, history("anthropic", 1))).text();
  const results = provider.received[1].request.messages.at(-1).content;
  expect(results.map(({ is_error }) => Boolean(is_error))).toEqual([false, true]);
  expect(results[1].content).toContain("longer than 100,000 characters");
});

// The short run has 20 MB in one line and a million short ones. `npm run bench:linear` has the times.
const TEXTS = amount(["near secrets", "distinct lines"], Object.keys(HOSTILE_TEXTS));
const PLACES = amount(["log"], ["log", "read", "patch", "user"]);

test.each(TEXTS)(
  "20 MB of %s goes through, and out of the view, with 1 GB of heap",
  { timeout: 900_000 },
  async (name) => {
    const { provider, server } = await cappedAt(1024);
    for (const { place, request } of historiesWith(HOSTILE_TEXTS[name](20e6)).filter((one) =>
      PLACES.includes(one.place),
    )) {
      expect((await post(server.url + PATHS.anthropic, request)).status, place).toBe(200);
      expect(provider.received.at(-1).bytes.length, place).toBeLessThan(1e6);
    }
    expect(server.log).not.toMatch(/go on|goes out/);
  },
);

test("the room past 128 MB is for media, and that much text is refused", async () => {
  const { provider, server } = await cappedAt(1000);
  const send = (turn) => {
    const more = Array.from({ length: 27 }, (_, index) => [{ role: "assistant", content: "More." }, ...turn(index)]);
    return post(server.url + PATHS.anthropic, history("anthropic", 0, { more: more.flat() }));
  };
  const refused = await send((index) => WIRES.anthropic.user(`${index} `.padEnd(5e6, "text ")));
  expect([refused.status, (await refused.json()).error.message]).toEqual([
    413,
    expect.stringContaining("128 MB of text"),
  ]);
  expect((await send((index) => WIRES.anthropic.user("See.", png(640 + index, 480, 3.75e6)))).status).toBe(200);
  expect(provider.received[0].bytes.length).toBeLessThan(30e6);
});
