import { hash } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { FRAMES } from "./clouds/frames.ts";
import { converseFrame, REPLIES } from "./replies.ts";
import { checkConverseBody } from "./strict/bedrock-converse.ts";
import { checkGeminiBody } from "./strict/gemini.ts";
import { asCached, CONVERSE, WIRES } from "./wires.ts";

export const PATHS = {
  anthropic: "/v1/messages",
  "openai-chat": "/v1/chat/completions",
  "openai-responses": "/v1/responses",
  // `post` puts a request's own model and streaming here, as Gemini has both in its path.
  gemini: "/v1beta/models/gemini-4-neon:generateContent",
  [CONVERSE]: "/model/claude-sonnet-4-6/converse",
};
const CONVERSE_PATH = /\/model\/([^/]+)\/(converse|converse-stream|count-tokens)$/;
const GEMINI_PATH = /\/models\/([^/]+):(generateContent|streamGenerateContent|countTokens)$/;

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
  gemini: (tokens, window) => ({
    message: `The input token count (${tokens}) exceeds the maximum number of tokens allowed (${window}).`,
  }),
  [CONVERSE]: () => ({ message: "Input is too long for requested model." }),
};

/** Gives the size of the longest earlier prompt that this one extends. Gemini's cache serves any part of one too. */
function promptCache() {
  const sizes = new Map();
  return (format, request, tokens, { cacheMs: lifetimeMs, bytesPerToken }) => {
    let key = JSON.stringify([request.model, request.tools ?? request.toolConfig]);
    let cached = 0;
    const items = asCached([request[WIRES[format].key]].flat());
    let rest = items.join().length;
    for (const item of items) {
      key = hash("sha1", key + item);
      rest -= item.length + 1;
      if (sizes.get(key)?.until > Date.now()) cached = sizes.get(key).tokens;
      else if (format === "gemini")
        sizes.set(key, { tokens: Math.round(tokens - rest / bytesPerToken), until: Date.now() + lifetimeMs });
    }
    sizes.set(key, { tokens, until: Date.now() + lifetimeMs });
    return cached;
  };
}

/**
 * A scripted provider, which refuses what the real ones refuse. `script` gives each reply, and no model is involved.
 * `raw` takes a request over, where a test needs control of the bytes. dialects.ts has the options of particular servers.
 */
export async function startProvider(options = {}) {
  const provider = {
    received: [],
    modelLists: [],
    refusals: [],
    billed: [],
    window: Infinity,
    cacheMs: Infinity,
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
    // The proxy asks this about a model that it does not know.
    if (pathname.endsWith("/models") && incoming.headers["accept-encoding"] === "identity") {
      provider.modelLists.push({ path: incoming.url, headers: incoming.headers });
      return outgoing.writeHead(provider.models ? 200 : 404).end(JSON.stringify({ data: provider.models }));
    }
    const [, model, method] = GEMINI_PATH.exec(pathname) ?? CONVERSE_PATH.exec(pathname) ?? [];
    const isConverse = CONVERSE_PATH.test(pathname);
    const format = isConverse
      ? CONVERSE
      : model
        ? "gemini"
        : Object.keys(PATHS).find((name) => pathname.endsWith(PATHS[name].slice(3)));
    const body = bytes[0] === 0x7b && bytes.at(-1) === 0x7d ? JSON.parse(bytes) : undefined;
    const call = {
      format,
      method: incoming.method,
      path: incoming.url,
      headers: incoming.headers,
      bytes,
      request:
        body && model
          ? {
              model: decodeURIComponent(model),
              ...(body.input?.converse ?? body),
              ...(method.includes("stream") && { stream: true }),
            }
          : body,
    };
    provider.received.push(call);
    const json = (status, body) =>
      outgoing.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
    const refuse = (error, code = 400) =>
      isConverse
        ? json(code, { __type: "ValidationException", message: error.message })
        : json(
            code,
            model ? { error: { code, message: error.message, status: "INVALID_ARGUMENT" } } : { type: "error", error },
          );
    if (provider.raw) return provider.raw(outgoing, call);
    const tokens = Math.ceil(bytes.length / provider.bytesPerToken);
    if (/(count|input)_tokens$/.test(pathname)) return json(200, { input_tokens: tokens });
    if (method === "countTokens") return json(200, { totalTokens: tokens });
    if (!format || !call.request) return json(404, { error: { message: "no such route" } });

    const { request } = call;
    try {
      if (model) (isConverse ? checkConverseBody : checkGeminiBody)(body.input?.converse ?? body);
      WIRES[format].check({ ...request, model: provider.strictAs ?? request.model });
      provider.check?.(request);
    } catch ({ message }) {
      provider.refusals.push(message);
      return refuse({ type: "invalid_request_error", message });
    }
    if (method === "count-tokens") return json(200, { inputTokens: tokens });
    const output = provider.countsOutput ? (request.max_tokens ?? 0) : 0;
    const error =
      tokens + output > provider.window && (provider.overflow ?? OVERFLOWS[format])(tokens, provider.window, output);
    if (error) provider.refusals.push(error.message);
    // A streamed Responses request is refused after a 200.
    if (error && !(request.stream && format === "openai-responses")) return refuse(error, provider.overflowStatus);
    const isPing = !provider.ignoresPings && (request.max_tokens === 0 || request.prompt_cache_options?.prewarm);
    const scripted = error ? { error } : isPing ? {} : await provider.script(call);
    if (scripted.status) return refuse({ type: "api_error", message: scripted.text }, scripted.status);
    const cached = Math.min(readCache(format, request, tokens, provider), tokens - 10);
    if (!error) provider.billed.push({ tokens, cached });
    const { whole, events } = REPLIES[format](scripted, request, tokens, cached);
    if (isPing) whole.usage.output_tokens = 0;
    const inDialect = (reply) => provider.rewrite?.(reply) ?? [reply];
    if (!request.stream) return json(200, inDialect(whole)[0]);
    outgoing.writeHead(200, { "content-type": isConverse ? FRAMES : "text/event-stream" });
    const respell = (_, data) =>
      inDialect(JSON.parse(data))
        .map((one) => `data: ${JSON.stringify(one)}\n\n`)
        .join("");
    const stream = isConverse
      ? Buffer.concat(events.map(converseFrame))
      : Buffer.from(provider.rewrite ? events.join("").replace(/^data: (\{.*)\r?\n\r?\n/gm, respell) : events.join(""));
    const size = provider.chunkBytes ?? stream.length;
    for (let at = 0; at < stream.length; at += size)
      await new Promise((done) => outgoing.write(stream.subarray(at, at + size), () => setImmediate(done)));
    outgoing.end();
  });
  return Object.assign(provider, { url });
}
