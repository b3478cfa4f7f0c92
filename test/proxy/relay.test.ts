import { once } from "node:events";
import { request as rawRequest } from "node:http";
import { buffer } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { brotliCompressSync, gunzipSync, gzipSync } from "node:zlib";
import { expect, test, vi } from "vitest";
import { placeholdersOf } from "../support/payloads.ts";
import { PATHS, startProvider } from "../support/provider.ts";
import { history, NO_RECALL, proxied } from "../support/proxy.ts";
import { FORMATS } from "../support/wires.ts";

const SSE = { "content-type": "text/event-stream" };
const raw = (handler) => proxied({ provider: { raw: handler } });
const streamedRequest = (format = "anthropic") => history(format, 1, { stream: true });

/** Unlike fetch, this decodes nothing and can set any header. */
async function call(url, options, body) {
  const [reply] = await once(rawRequest(url, options).end(body), "response");
  return { status: reply.statusCode, headers: reply.headers, body: await buffer(reply) };
}

/** A zstd frame of raw blocks. */
function zstd(bytes) {
  const blocks = [];
  for (let at = 0; at < bytes.length; at += 100_000) {
    const block = bytes.subarray(at, at + 100_000);
    const header = Buffer.alloc(3);
    header.writeUIntLE(block.length * 8 + Number(at + block.length === bytes.length), 0, 3);
    blocks.push(header, block);
  }
  return Buffer.concat([Buffer.from("28b52ffd0058", "hex"), ...blocks]);
}

test.each(FORMATS)(
  "a %s request that needs no edit goes on byte for byte, with its query and headers",
  async (format) => {
    const { post, provider } = await proxied({ config: NO_RECALL });
    const body = JSON.stringify(history(format, 2), null, 3).replace("{", '{"seed":1.50e3,"x":"\\u0041",');
    const headers = { authorization: "Bearer login", "anthropic-beta": "oauth-2025-04-20", "chatgpt-account-id": "a" };
    await post(`${PATHS[format]}?beta=true`, body, { headers });
    expect(provider.received).toMatchObject([
      { path: `${PATHS[format]}?beta=true`, headers, bytes: Buffer.from(body) },
    ]);
  },
);

test("in an edited request, large numbers keep their digits", async () => {
  const { post, provider } = await proxied();
  const numbers = '"id":2512292042121000001,"ratio":0.12345678901234567890123';
  await post(PATHS.anthropic, JSON.stringify(history("anthropic", 20)).replace('"command":', `${numbers},"command":`));
  expect(placeholdersOf(provider.received[0])).not.toEqual([]);
  expect(String(provider.received[0].bytes)).toContain(numbers);
});

test.each(Object.entries({ gzip: gzipSync, br: brotliCompressSync, zstd }))(
  "a %s body is read, and the headers match what is sent",
  async (encoding, encode) => {
    const { post, provider } = await proxied({ config: NO_RECALL });
    const [short, long] = [1, 20].map((turns) =>
      encode(Buffer.from(JSON.stringify(history("openai-responses", turns)))),
    );
    for (const body of [long, short])
      await post(PATHS["openai-responses"], body, { headers: { "content-encoding": encoding } });
    const [edited, untouched] = provider.received;
    expect(placeholdersOf(edited)).not.toEqual([]);
    expect(edited.headers).not.toHaveProperty("content-encoding");
    expect(untouched).toMatchObject({ bytes: short, headers: { "content-encoding": encoding } });
  },
);

test("a body that cannot be decompressed gets a 400 in the format's shape", async () => {
  const reply = await (await proxied()).post(PATHS.anthropic, "not gzip", { headers: { "content-encoding": "gzip" } });
  expect([reply.status, await reply.json()]).toMatchObject([
    400,
    { type: "error", error: { message: expect.stringContaining("not valid gzip") } },
  ]);
});

test("a compressed reply comes with headers that match its bytes", async () => {
  const zipped = gzipSync('{"usage":{"input_tokens":5}}');
  const { url } = await raw((outgoing) =>
    outgoing.writeHead(200, { "content-encoding": "gzip", "content-length": zipped.length }).end(zipped),
  );
  const read = await call(url + PATHS.anthropic, { method: "POST" }, JSON.stringify(history("anthropic", 1)));
  expect([read.headers["content-encoding"], read.body]).toEqual([undefined, gunzipSync(zipped)]);
  const passed = await call(`${url}/v1/models`, {});
  expect([passed.headers["content-encoding"], passed.body]).toEqual(["gzip", zipped]);
});

test.each(FORMATS)("a %s stream that is split inside characters arrives unchanged", async (format) => {
  const bytes = Buffer.from(
    'data: {"type":"response.created","a":"文😀"}\r\n\r\n: note\n\ndata: {"type":"x","b":"字😀"}\n\ndata: half',
  );
  const { post } = await raw(async (outgoing) => {
    outgoing.writeHead(200, SSE);
    for (const byte of bytes)
      await new Promise((resolve) => outgoing.write(Buffer.of(byte), () => setImmediate(resolve)));
    outgoing.end();
  });
  expect(Buffer.from(await (await post(PATHS[format], streamedRequest(format))).arrayBuffer())).toEqual(bytes);
});

test.each(FORMATS)(
  "a %s event reaches the client before the next is written, and a hang-up cancels the upstream",
  async (format) => {
    let upstream;
    const first = 'data: {"type":"response.created"}\n\n';
    const { post } = await raw((outgoing) => {
      upstream = outgoing;
      outgoing.writeHead(200, SSE).write(first);
    });
    const reader = (await post(PATHS[format], streamedRequest(format))).body.getReader();
    expect(Buffer.from((await reader.read()).value).toString()).toBe(first);
    await Promise.all([once(upstream, "close"), reader.cancel()]);
  },
);

test("a hang-up before any reply cancels the upstream", async () => {
  const client = new AbortController();
  let closed;
  const { post } = await raw((outgoing) => {
    closed = once(outgoing, "close");
    client.abort();
  });
  await expect(post(PATHS.anthropic, streamedRequest(), { signal: client.signal })).rejects.toThrow("aborted");
  await closed;
});

test("a client that does not read holds the upstream back", async () => {
  const event = `data: ${"x".repeat(2 ** 16)}\n\n`;
  let written = 0;
  const { post } = await raw(async (outgoing) => {
    outgoing.writeHead(200, SSE);
    for (; written < 4000; written++) if (!outgoing.write(event)) await once(outgoing, "drain");
  });
  const reply = await post(PATHS.anthropic, streamedRequest());
  for (let before = -1; before < written; await sleep(300)) before = written;
  expect(written).toBeLessThan(1000);
  await reply.body.cancel();
});

test("an upstream that dies in mid-stream breaks the client's stream, with nothing printed", async () => {
  const printed = [vi.spyOn(console, "error"), vi.spyOn(console, "info")];
  let upstream;
  const { post } = await raw((outgoing) => {
    upstream = outgoing;
    outgoing.writeHead(200, SSE).write("data: {}\n\n");
  });
  const reply = await post(PATHS.anthropic, streamedRequest());
  upstream.destroy();
  await expect(reply.text()).rejects.toThrow();
  for (const spy of printed) expect(spy).not.toHaveBeenCalled();
});

test.each([400, 401, 429, 529])(
  "a %i comes back with its body and retry headers, and is not retried",
  async (status) => {
    const headers = { "retry-after": "7", "x-should-retry": "true", "content-type": "text/html" };
    const { post, provider } = await raw((outgoing) => outgoing.writeHead(status, headers).end("<h1>No</h1>"));
    const reply = await post(PATHS.anthropic, streamedRequest());
    expect([reply.status, Object.fromEntries(reply.headers), await reply.text()]).toMatchObject([
      status,
      headers,
      "<h1>No</h1>",
    ]);
    expect(provider.received).toHaveLength(1);
  },
);

test.each([400, 413, 429, 529])("a %i whose body is cut short keeps its status, and is not retried", async (status) => {
  const part = '{"error":{"message":"prompt is too long: 250000 tokens > 20';
  const { post, provider } = await raw((outgoing) =>
    outgoing.writeHead(status, { "content-length": 1000, "retry-after": "7" }).write(part, () => outgoing.socket.end()),
  );
  const reply = await post(PATHS.anthropic, history("anthropic", 20));
  expect([reply.status, reply.headers.get("retry-after")]).toEqual([status, "7"]);
  expect(part.startsWith(await reply.text())).toBe(true);
  expect(provider.received).toHaveLength(1);
});

test("a client that announces a large body and stalls holds up no other", async () => {
  const { url, post, server } = await proxied({ config: { limits: { body_mb: 4 } } });
  const stalled = rawRequest(url + PATHS.anthropic, { method: "POST", headers: { "content-length": 4 * 2 ** 20 } });
  stalled.on("error", () => {}).write('{"model":');
  await once(server, "request");
  const reply = await post(PATHS.anthropic, JSON.stringify(history("anthropic", 1)) + " ".repeat(2 * 2 ** 20));
  expect(reply.status).toBe(200);
  stalled.destroy();
});

test("an upstream that hangs up at once gives a 502 that names it", async () => {
  const { post, provider } = await raw((outgoing) => outgoing.destroy());
  const reply = await post(PATHS["openai-chat"], history("openai-chat", 1));
  expect([reply.status, (await reply.json()).error.message]).toEqual([
    502,
    expect.stringContaining(`cannot reach ${provider.url}`),
  ]);
});

test("other routes, and bodies that are no request, pass through", async () => {
  const { url, post, provider } = await raw((outgoing) => outgoing.writeHead(204).end());
  expect((await fetch(`${url}/v1/files/f?x=1`, { method: "DELETE" })).status).toBe(204);
  await post("/v1/embeddings", "any bytes");
  await post(PATHS.anthropic, "{broken");
  expect(provider.received.map(({ method, path, bytes }) => `${method} ${path} ${bytes}`)).toEqual([
    "DELETE /v1/files/f?x=1 ",
    "POST /v1/embeddings any bytes",
    "POST /v1/messages {broken",
  ]);
});

test("a request of 40 MB is taken", async () => {
  const { post } = await proxied();
  const source = { type: "base64", media_type: "image/png", data: "A".repeat(40e6) };
  const reply = await post(PATHS.anthropic, {
    model: "claude-sonnet-4-6",
    messages: [{ role: "user", content: [{ type: "image", source }] }],
  });
  expect(reply.status).toBe(200);
});

test.each([
  [{ host: "rebound.example" }, 403],
  [{ origin: "https://page.example" }, 403],
  [{ origin: "null" }, 403],
  [{ connection: "upgrade", upgrade: "websocket" }, 426],
])("a request with %j gets a %i, and goes no further", async (headers, status) => {
  const { url, provider } = await proxied();
  expect((await call(`${url}/v1/responses`, { headers })).status).toBe(status);
  expect(provider.received).toEqual([]);
});

test.each(["50%", "p€ä", "a%40b"])(
  "the password %s in an upstream's URL goes on as a login in UTF-8",
  async (password) => {
    const provider = await startProvider();
    const { post } = await proxied({ upstream: provider.url.replace("//", `//ann:${password}@`) });
    await post(PATHS.anthropic, history("anthropic", 1));
    const login = Buffer.from(provider.received[0].headers.authorization.replace("Basic ", ""), "base64").toString();
    expect(login).toBe(`ann:${password.replace("%40", "@")}`);
  },
);
