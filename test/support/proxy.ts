import { spawn } from "node:child_process";
import { once } from "node:events";
import Anthropic from "@anthropic-ai/sdk";
import { GoogleGenAI } from "@google/genai";
import OpenAI from "openai";
import { onTestFinished } from "vitest";
import { startProxy } from "../../src/agents/start-proxy.ts";
import { parseConfig } from "../../src/base/config/parse-config.ts";
import { storesAt } from "../../src/store/open-store.ts";
import { bash, output } from "./payloads.ts";
import { PATHS, startProvider } from "./provider.ts";
import { CONVERSE, FORMATS, WIRES } from "./wires.ts";

export const NO_RECALL = { recall: { inject: false } };
export const KEY = "sk-test-dummy-key-0123456789";

/** A proxy in this process, in front of a scripted provider. */
export async function proxied({ config = {}, provider: scripted, location = ":memory:", ...options } = {}) {
  const provider = await startProvider(scripted);
  const settings = parseConfig(typeof config === "function" ? config(provider) : config).config;
  const logged = [];
  const log = (message) => logged.push(message);
  const stores = storesAt(location, log);
  await stores.open();
  const store = stores.of();
  const proxy = await startProxy({ store: stores, config: () => settings, log, upstream: provider.url, ...options });
  onTestFinished(() => proxy.close({ now: true }).then(store.close));
  return { ...proxy, provider, stores, store, logged, post: (path, body, init) => post(proxy.url + path, body, init) };
}

/** Gemini and Converse have a request's model and streaming in their URLs. */
export function onWire(url, request) {
  if (url.endsWith(PATHS[CONVERSE]) && request?.constructor === Object) {
    const { model = "claude-sonnet-4-6", stream, ...body } = request;
    return [url.replace(/[^/]+\/converse$/, `${encodeURIComponent(model)}/converse${stream ? "-stream" : ""}`), body];
  }
  if (!url.endsWith(PATHS.gemini) || request?.constructor !== Object) return [url, request];
  const { model = "gemini-4-neon", stream, ...body } = request;
  const method = stream ? "streamGenerateContent?alt=sse" : "generateContent";
  return [url.replace(/[^/]+$/, `${model}:${method}`), body];
}

export function post(to, request, { headers, ...init } = {}) {
  const [url, body] = onWire(to, request);
  const raw = typeof body === "string" || Buffer.isBuffer(body);
  return fetch(url, {
    method: "POST",
    body: raw ? body : JSON.stringify(body),
    headers: { "content-type": "application/json", ...headers },
    ...init,
  });
}

/** A command that listens, as a process of its own. `through` is a program that starts it, and `whenDone` is given what stops it. */
export function listening({ env, home, script, through = [], whenDone = onTestFinished }, ...args) {
  const [program, ...rest] = [...through, process.execPath, script, ...args];
  const child = spawn(program, rest, { env, cwd: home });
  whenDone(() => child.kill("SIGKILL"));
  const server = { child, log: "", exited: once(child, "exit") };
  child.stderr.on("data", (chunk) => (server.log += chunk));
  server.ready = Promise.race([once(child.stdout, "data"), server.exited]).then(([banner]) =>
    Object.assign(server, { url: /http:\S+/.exec(String(banner))?.[0] }),
  );
  return server;
}

/** The built `leantail serve`. */
export async function serve(cli, ...args) {
  const server = await listening(cli, "serve", "--port", "0", ...args).ready;
  if (!server.url) throw new Error(`it did not start: ${server.log}`);
  return server;
}

/** A whole request with `turns` of heavy history. */
export function history(format, turns, { model = "claude-sonnet-4-6", more = [], ...fields } = {}) {
  const wire = WIRES[format];
  const items = Array.from({ length: turns }, (_, turn) => {
    const calls = [{ id: `call_${turn}`, ...bash(`step ${turn}`, output(`step ${turn}`, 2000, `needle${turn}z`)) }];
    return [...wire.reply({ text: `Step ${turn}.`, calls }), ...wire.results(calls)];
  });
  return { model, ...wire.request([...wire.user("Fix the build."), ...items.flat(), ...more]), ...fields };
}

/** For each format: how its official SDK sends a request, streamed or not, and how the reply goes into the history. */
const SDKS = {
  // It is slow to load, and few tests need it.
  [CONVERSE]: (url, options) => async (request, streamed) =>
    (await import("./converse-sdk.ts")).converseSdk(url, options)(request, streamed),
  anthropic: (url, options) => {
    const { messages } = new Anthropic({ baseURL: url, ...options });
    return async (request, streamed) => {
      const { content, usage } = await (streamed ? messages.stream(request).finalMessage() : messages.create(request));
      const ids = content.filter(({ type }) => type === "tool_use").map(({ id }) => id);
      const text = content.map((block) => block.text ?? "").join("");
      return {
        items: [{ role: "assistant", content }],
        ids,
        text,
        tokens: usage.input_tokens + (usage.cache_read_input_tokens ?? 0) + (usage.cache_creation_input_tokens ?? 0),
      };
    };
  },
  "openai-chat": (url, options) => {
    const { completions } = new OpenAI({ baseURL: `${url}/v1`, ...options }).chat;
    return async (request, streamed) => {
      const { choices, usage } = await (streamed
        ? completions.stream(request).finalChatCompletion()
        : completions.create(request));
      const { message } = choices[0];
      return {
        items: [message],
        ids: (message.tool_calls ?? []).map(({ id }) => id),
        text: message.content,
        tokens: usage.prompt_tokens,
      };
    };
  },
  "openai-responses": (url, options) => {
    const { responses } = new OpenAI({ baseURL: `${url}/v1`, ...options });
    return async (request, streamed) => {
      const {
        output: items,
        usage,
        error,
      } = await (streamed ? responses.stream(request).finalResponse() : responses.create(request));
      if (error) throw new Error(error.message);
      const text = items.map(({ content }) => content?.[0].text ?? "").join("");
      return { items, ids: items.flatMap(({ call_id }) => call_id ?? []), text, tokens: usage.input_tokens };
    };
  },
  gemini: (baseUrl, { apiKey, defaultHeaders: headers, fetch, timeout, google }) => {
    const { models } = new GoogleGenAI({ apiKey, ...google, httpOptions: { baseUrl, headers, fetch, timeout } });
    return async ({ model, contents, generationConfig, ...rest }, streamed) => {
      const asked = { model, contents, config: { ...generationConfig, ...rest } };
      const chunks = [];
      if (streamed) for await (const chunk of await models.generateContentStream(asked)) chunks.push(chunk);
      else chunks.push(await models.generateContent(asked));
      const { candidates, usageMetadata } = chunks.at(-1);
      if (!candidates?.[0].finishReason) throw new Error("the reply has no end");
      const parts = chunks.flatMap((chunk) => chunk.candidates[0].content.parts);
      return {
        items: [{ role: "model", parts }],
        ids: parts.filter(({ functionCall }) => functionCall).map(({ functionCall }) => functionCall.id),
        text: parts.map(({ text, thought }) => (thought ? "" : text)).join(""),
        tokens: usageMetadata.promptTokenCount,
      };
    };
  },
};

export const sdkFor = (format, url, options = {}) => SDKS[format](url, { apiKey: KEY, maxRetries: 0, ...options });

export const modesOf = (formats) =>
  formats.flatMap((format) => [false, true].map((streamed) => ({ format, streamed })));
export const MODES = modesOf(FORMATS);

/** A client that keeps a real conversation going through an SDK. */
export function conversation({
  format,
  streamed = false,
  model = "claude-opus-5-5",
  image,
  headers,
  fields,
  opening = "Fix the build.",
}) {
  const wire = WIRES[format];
  const items = wire.user(opening, image);
  let results = 0;
  return {
    items,
    async turn(url, options = {}) {
      const reply = await sdkFor(format, url, { defaultHeaders: headers, ...options })(
        { model, ...wire.request(items), ...fields },
        streamed,
      );
      const calls = reply.ids.map((id) => ({ id, result: output(`result ${results++}`, 3000), image }));
      items.push(...reply.items, ...(calls.length ? wire.results(calls) : wire.user("Go on.")));
      return reply;
    },
  };
}

/** A script that thinks, speaks and calls a tool in every turn. */
export const working = () => ({
  thinking: "Hm.",
  text: "Voilà 文字 😀",
  calls: [{ tool: "Bash", input: { command: "ls" } }],
});
