import { hash } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { REPLIES } from "./replies.ts";
import { asCached, WIRES } from "./wires.ts";

export const PATHS = {
  anthropic: "/v1/messages",
  "openai-chat": "/v1/chat/completions",
  "openai-responses": "/v1/responses",
};

/** A server on loopback, for the length of one test. */
export async function listen(handler) {
  const server = createServer(handler);
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return { server, url: `http://127.0.0.1:${server.address().port}` };
}

const OVERFLOWS = {
  anthropic: (tokens, window) => ({
    type: "invalid_request_error",
    message: `prompt is too long: ${tokens} tokens > ${window} maximum`,
  }),
  "openai-chat": (tokens, window) => ({
    message: `This model's maximum context length is ${window} tokens. However, your messages resulted in ${tokens} tokens.`,
  }),
  "openai-responses": () => ({
    code: "context_length_exceeded",
    message: "Your input exceeds the context window of this model.",
  }),
};

/** Gives the size of the longest earlier prompt that this one extends. */
function promptCache() {
  const sizes = new Map();
  return (format, request, tokens) => {
    let key = JSON.stringify([request.model, request.tools]);
    let cached = 0;
    for (const item of asCached([request[WIRES[format].key]].flat())) {
      key = hash("sha1", key + item);
      cached = sizes.get(key) ?? cached;
    }
    sizes.set(key, tokens);
    return cached;
  };
}

/**
 * A scripted provider, which refuses what the real ones refuse. `script` gives each reply, and no model is involved.
 * `raw` takes a request over, where a test needs control of the bytes.
 */
export async function startProvider(options = {}) {
  const provider = {
    received: [],
    refusals: [],
    billed: [],
    window: Infinity,
    bytesPerToken: 3,
    script: () => ({ text: "Done." }),
    ...options,
  };
  const readCache = promptCache();
  const { url } = await listen(async (incoming, outgoing) => {
    const bytes = await buffer(incoming);
    const { pathname } = new URL(incoming.url, "http://provider");
    // `leantail run` asks this of an upstream on loopback, to learn whether it is another leantail.
    if (pathname === "/healthz") return outgoing.writeHead(404).end();
    const format = Object.keys(PATHS).find((name) => pathname.endsWith(PATHS[name].slice(3)));
    const plain = bytes[0] === 0x7b && bytes.at(-1) === 0x7d;
    const call = {
      format,
      method: incoming.method,
      path: incoming.url,
      headers: incoming.headers,
      bytes,
      request: plain ? JSON.parse(bytes) : undefined,
    };
    provider.received.push(call);
    const json = (status, body) =>
      outgoing.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
    const refuse = (error) => json(400, { type: "error", error });
    if (provider.raw) return provider.raw(outgoing, call);
    const tokens = Math.ceil(bytes.length / provider.bytesPerToken);
    if (/(count|input)_tokens$/.test(pathname)) return json(200, { input_tokens: tokens });
    if (!format || !call.request) return json(404, { error: { message: "no such route" } });

    const { request } = call;
    try {
      WIRES[format].check(request);
    } catch ({ message }) {
      provider.refusals.push(message);
      return refuse({ type: "invalid_request_error", message });
    }
    const error = tokens > provider.window && OVERFLOWS[format](tokens, provider.window);
    if (error) provider.refusals.push(error.message);
    // A streamed Responses request is refused after a 200.
    if (error && !(request.stream && format === "openai-responses")) return refuse(error);
    const scripted = error ? { error } : await provider.script(call);
    if (scripted.status)
      return json(scripted.status, { type: "error", error: { type: "api_error", message: scripted.text } });
    const cached = Math.min(readCache(format, request, tokens), tokens - 10);
    if (!error) provider.billed.push({ tokens, cached });
    const { whole, events } = REPLIES[format](scripted, request, tokens, cached);
    if (!request.stream) return json(200, whole);
    outgoing.writeHead(200, { "content-type": "text/event-stream" });
    const stream = Buffer.from(events.join(""));
    const size = provider.chunkBytes ?? stream.length;
    for (let at = 0; at < stream.length; at += size)
      await new Promise((done) => outgoing.write(stream.subarray(at, at + size), () => setImmediate(done)));
    outgoing.end();
  });
  return Object.assign(provider, { url });
}
