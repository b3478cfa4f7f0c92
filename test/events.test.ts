import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createAnthropic } from "@ai-sdk/anthropic";
import { context, metrics, SpanStatusCode, trace } from "@opentelemetry/api";
import { AsyncLocalStorageContextManager } from "@opentelemetry/context-async-hooks";
import { InMemoryMetricExporter, MeterProvider, PeriodicExportingMetricReader } from "@opentelemetry/sdk-metrics";
import { BasicTracerProvider, InMemorySpanExporter, SimpleSpanProcessor } from "@opentelemetry/sdk-trace-base";
import { generateText, wrapLanguageModel } from "ai";
import { expect, onTestFinished, test, vi } from "vitest";
import { leantail } from "../src/ai-sdk.ts";
import { unavailable } from "../src/base/errors.ts";
import { ENGINE } from "../src/engine/library/share-engine.ts";
import { leantailFetch } from "../src/fetch.ts";
import { createLeantail } from "../src/index.ts";
import { commandLine } from "./support/cli.ts";
import { PATHS, startProvider } from "./support/provider.ts";
import { history, KEY, post, serve } from "./support/proxy.ts";
import { FACTS } from "./support/reminders.ts";
import { WIRES } from "./support/wires.ts";

const [{ fact, question }] = FACTS;
const SECRET = /zanzibar|needle\d|Fix the build/i;
const WHOSE = { sessionId: "chat", user: "ann-the-user" };
const HEADERS = { "x-leantail-session": WHOSE.sessionId, "x-leantail-user": WHOSE.user };
const NO_STORE = join(import.meta.filename, "under-a-file.db");
const ofType = (events, wanted) => events.filter(({ type }) => type === wanted);

/** A fact lies deep in an old result, and the user asks for it. */
function asking() {
  const { user, reply } = WIRES.anthropic;
  const request = history("anthropic", 20, {
    more: [...reply({ text: "That is done.", calls: [] }), ...user(question)],
  });
  return JSON.parse(JSON.stringify(request).replace("needle2z", fact));
}

/** It refuses the first view as too long. Its model then searches, recalls what is not there, and answers. */
function startEventfulProvider() {
  const replies = [
    { status: 400, text: "prompt is too long: 30000 tokens > 20000 maximum" },
    { calls: [{ tool: "session_search", input: { query: "zanzibar" } }] },
    { calls: [{ tool: "session_recall", input: { handle: "zanzibar" } }] },
  ];
  return startProvider({ script: () => replies.shift() ?? { text: fact } });
}

async function playEventfulCall(options) {
  const engine = await createLeantail({ store: ":memory:", onWarning() {}, ...options });
  const { url } = await startEventfulProvider();
  const init = { method: "POST", headers: HEADERS, body: JSON.stringify(asking()) };
  expect(await (await leantailFetch({ engine })(url + PATHS.anthropic, init)).text()).toContain(fact);
  await engine.close();
}

async function generate(options, url) {
  const { middleware, close } = leantail({ onWarning() {}, ...options });
  const model = createAnthropic({ baseURL: `${url}/v1`, apiKey: KEY })("claude-opus-5-5");
  const asked = { prompt: question, providerOptions: { leantail: WHOSE } };
  return (await generateText({ model: wrapLanguageModel({ model, middleware }), ...asked }).finally(close)).text;
}

test("an app is told of each cut, reminder, repair and recall, and of whose it is, with no text", async () => {
  const events = [];
  await playEventfulCall({ onEvent: (event) => events.push(event) });
  expect(ofType(events, "cut").at(-1)).toMatchObject({ ...WHOSE, reason: "refused" });
  expect(ofType(events, "reminder")).toMatchObject([WHOSE]);
  expect(ofType(events, "repair")).toEqual([{ type: "repair", ...WHOSE, of: "length", isGuess: false }]);
  expect(ofType(events, "recall").map(({ ms, type, ...rest }) => rest)).toEqual([
    { ...WHOSE, tool: "session_search" },
    { ...WHOSE, tool: "session_recall", error: "not_found" },
  ]);
  expect(["view", "usage", "fallback"].map((type) => ofType(events, type).length)).toEqual([4, 3, 0]);
  expect(JSON.stringify(events)).not.toMatch(SECRET);
});

test("a retry tells of no second cut, and watch mode of none at all", async () => {
  const typesIn = async (config) => {
    const events = [];
    const lean = await createLeantail({ store: ":memory:", config, onEvent: ({ type }) => events.push(type) });
    for (const request of [asking(), asking()]) await lean.assemble({ format: "anthropic", request });
    await lean.close();
    return events;
  };
  const compression = { threshold_tokens: 30_000 };
  expect(await typesIn({ compression })).toEqual(["cut", "reminder", "view", "view"]);
  expect(await typesIn({ compression, mode: "watch" })).toEqual(["view", "view"]);
});

test("a lost store and a failed summary model are fallbacks", async () => {
  const events = [];
  const onEvent = (event) => events.push(event);
  expect(await generate({ store: NO_STORE, onEvent }, (await startProvider()).url)).toBe("Done.");
  const summarize = () => Promise.reject(new Error(fact));
  const lean = await createLeantail({ store: ":memory:", summarize, onEvent, onWarning() {} });
  await lean.forUser(WHOSE.user).compress({ format: "anthropic", request: asking(), sessionId: WHOSE.sessionId });
  await lean.close();
  expect(ofType(events, "fallback")).toEqual([
    { type: "fallback", ...WHOSE, to: "whole_history", cause: "store" },
    { type: "fallback", ...WHOSE, to: "no_narrative", cause: "summary_model" },
  ]);
  expect(ofType(events, "store_error").map(({ operation }) => operation)).toContain("read");
});

test("a store that fails part of its work costs a reminder, a stored recall or a new cut, and the app is told", async () => {
  const events = [];
  const engine = await createLeantail({ store: ":memory:", onEvent: (event) => events.push(event), onWarning() {} });
  onTestFinished(engine.close);
  const replies = [{ calls: [{ tool: "session_search", input: { query: "zanzibar" } }] }];
  const { url } = await startProvider({ script: () => replies.shift() ?? { text: "Done." } });
  for (const failing of ["readFamily", "commit"]) {
    vi.spyOn(engine[ENGINE].store, failing).mockRejectedValue(unavailable("it is down"));
    const init = { method: "POST", headers: HEADERS, body: JSON.stringify(asking()) };
    expect(await (await leantailFetch({ engine })(url + PATHS.anthropic, init)).text()).toContain("Done.");
  }
  expect(ofType(events, "fallback")).toEqual(
    ["no_reminder", "recall_from_request", "last_cut"].map((to) => ({
      type: "fallback",
      ...WHOSE,
      to,
      cause: "store",
    })),
  );
  expect(ofType(events, "recall")).toMatchObject([WHOSE]);
});

test.each([
  ["throws", () => JSON.parse("{")],
  ["rejects", async () => JSON.parse("{")],
])("a listener that %s fails no call, and causes one warning", async (_, onEvent) => {
  const warnings = [];
  await playEventfulCall({ onEvent, onWarning: (message) => warnings.push(message) });
  expect(warnings.filter((message) => message.includes("listener"))).toHaveLength(1);
});

test("OpenTelemetry's SDK gets spans under the app's own, and metrics, with no text and no user", async () => {
  const [spanExporter, metricExporter] = [new InMemorySpanExporter(), new InMemoryMetricExporter(1)];
  const meters = new MeterProvider({ readers: [new PeriodicExportingMetricReader({ exporter: metricExporter })] });
  trace.setGlobalTracerProvider(new BasicTracerProvider({ spanProcessors: [new SimpleSpanProcessor(spanExporter)] }));
  context.setGlobalContextManager(new AsyncLocalStorageContextManager().enable());
  metrics.setGlobalMeterProvider(meters);
  onTestFinished(() => {
    for (const api of [trace, context, metrics]) api.disable();
    return meters.shutdown();
  });
  const parent = await trace.getTracer("app").startActiveSpan("request", async (span) => {
    await playEventfulCall();
    await generate({ store: NO_STORE }, (await startProvider()).url);
    return span.spanContext().spanId;
  });
  await meters.forceFlush();

  const spans = spanExporter.getFinishedSpans().filter((span) => span.parentSpanContext?.spanId === parent);
  const last = (name) => spans.findLast((span) => span.name === name);
  expect(last("assemble claude-sonnet-4-6").attributes).toMatchObject({
    "gen_ai.request.model": "claude-sonnet-4-6",
    "gen_ai.conversation.id": "chat",
  });
  expect(last("assemble claude-sonnet-4-6").duration[1]).toBeGreaterThan(0);
  expect(last("execute_tool session_search").attributes).toEqual({
    "gen_ai.operation.name": "execute_tool",
    "gen_ai.tool.name": "session_search",
    "gen_ai.tool.type": "datastore",
    "gen_ai.conversation.id": "chat",
  });
  for (const name of ["execute_tool session_recall", "leantail.store_error"])
    expect(last(name).status).toEqual({ code: SpanStatusCode.ERROR });
  expect(["cut", "reminder", "repair", "fallback"].map((type) => last(`leantail.${type}`).attributes)).toMatchObject([
    { "leantail.reason": "refused", "leantail.tokens_after": expect.any(Number) },
    { "leantail.excerpts": expect.any(Number) },
    { "leantail.of": "length" },
    { "leantail.to": "whole_history" },
  ]);

  const exported = metricExporter.getMetrics()[0].scopeMetrics[0].metrics;
  const points = (name) => exported.find(({ descriptor }) => descriptor.name === name).dataPoints;
  expect(points("leantail.added_latency")).toMatchObject([{ value: { count: 5 } }]);
  expect(points("leantail.repairs")).toMatchObject([{ value: 1, attributes: { of: "length" } }]);
  expect(points("gen_ai.execute_tool.duration")).toHaveLength(2);
  const all = JSON.stringify([
    exported,
    spans.map(({ name, attributes, events, status }) => [name, attributes, events, status]),
  ]);
  expect([all.match(SECRET), all.includes(WHOSE.user)]).toEqual([null, false]);
});

const scrape = async ({ url }) => {
  const lines = (await (await fetch(`${url}/metrics`)).text()).matchAll(/^leantail_(\S+) (\S+)$/gm);
  return Object.fromEntries([...lines].map(([, name, value]) => [name, Number(value)]));
};

// It starts the SDK before the proxy, as `NODE_OPTIONS=--import` does, and gives each request a span as HTTP's instrumentation does.
const PRELOAD = `
  const require = (await import("node:module")).createRequire(${JSON.stringify(import.meta.url)});
  const { context, trace } = require("@opentelemetry/api");
  const { Server } = require("node:http");
  const { emit } = Server.prototype;
  const { AsyncLocalStorageContextManager } = require("@opentelemetry/context-async-hooks");
  const { BasicTracerProvider } = require("@opentelemetry/sdk-trace-base");
  const onEnd = ({ name, parentSpanContext }) => console.error("span " + name + " under " + parentSpanContext?.spanId);
  trace.setGlobalTracerProvider(new BasicTracerProvider({ spanProcessors: [{ onStart() {}, onEnd }] }));
  context.setGlobalContextManager(new AsyncLocalStorageContextManager().enable());
  Server.prototype.emit = function (...args) {
    const spanId = args[0] === "request" && args[1].headers["x-span"];
    const parent = trace.setSpanContext(context.active(), { traceId: "1".repeat(32), spanId, traceFlags: 1 });
    return context.with(parent, () => emit.apply(this, args));
  };`;

test("the events of the proxy's worker threads reach /metrics, and the span of their own request", async () => {
  const [cli, provider] = [commandLine(), await startEventfulProvider()];
  writeFileSync(join(cli.home, "preload.mjs"), PRELOAD);
  const env = { ...cli.env, NODE_OPTIONS: `--import ${join(cli.home, "preload.mjs")}` };
  const proxy = await serve({ ...cli, env }, "--upstream", provider.url);
  const [first, second] = ["a".repeat(16), "b".repeat(16)];
  for (const span of [first, second])
    await (await post(proxy.url + PATHS.anthropic, asking(), { headers: { ...HEADERS, "x-span": span } })).text();
  await (await post(proxy.url + PATHS.anthropic, "no JSON")).text();

  const total = (key) => provider.billed.reduce((sum, bill) => sum + bill[key], 0);
  await expect
    .poll(() => scrape(proxy))
    .toMatchObject({
      added_latency_seconds_count: 5,
      'billed_tokens_total{type="output"}': 4 * 7,
      reminders_total: 1,
      recalls_total: 2,
      'repairs_total{of="length"}': 1,
      'fallbacks_total{to="as_it_came",cause="unreadable"}': 1,
    });
  const scraped = await scrape(proxy);
  expect(Object.keys(scraped)).toContainEqual(expect.stringMatching(/^cuts_total.*reason="refused"/));
  expect(scraped.cache_hit_ratio).toBeGreaterThan(0);
  expect(scraped.cache_hit_ratio).toBeCloseTo(total("cached") / total("tokens"));
  expect(proxy.log.match(/(?<=span assemble \S+ under )\w+/g)).toEqual([...Array(4).fill(first), second]);
});

test("a proxy with no store is alive and relays, and is ready once it has one", async () => {
  const [cli, { url }] = [commandLine(), await startProvider()];
  const blocker = join(cli.home, "blocker");
  writeFileSync(blocker, "");
  const proxy = await serve(cli, "--upstream", url, "--store", join(blocker, "store.db"));
  const statuses = () =>
    Promise.all(["/healthz", "/readyz"].map(async (path) => (await fetch(proxy.url + path)).status));
  expect(await statuses()).toEqual([200, 503]);
  expect((await post(proxy.url + PATHS.anthropic, history("anthropic", 1))).status).toBe(200);
  const scraped = await scrape(proxy);
  expect(scraped['fallbacks_total{to="whole_history",cause="store"}']).toBe(1);
  expect(scraped['store_errors_total{operation="read"}']).toBeGreaterThan(0);
  rmSync(blocker);
  await expect.poll(statuses).toEqual([200, 200]);
});
