import Database from "better-sqlite3";
import { expect, test } from "vitest";
import { openStore } from "../../src/store/open-store.ts";
import { placeholdersOf, summaryOf, textOf } from "../support/payloads.ts";
import { PATHS } from "../support/provider.ts";
import { conversation, history, NO_RECALL, proxied, working } from "../support/proxy.ts";
import { scratchFile } from "../support/scratch-home.ts";
import { WIRES } from "../support/wires.ts";

const EAGER = { eviction: { timing: "always", min_age_turns: 1, protect_last_n: 2 } };
const thoughtsIn = ({ request }) =>
  request.messages.flatMap(({ content }) => content).filter((block) => block.type === "thinking");
const breakStore = (file) => new Database(file).exec("DROP TABLE records").close();
const named = (...names) => names.map((name) => ({ name }));

test.each([
  ["anthropic", "/v1/messages/count_tokens", {}, {}],
  ["anthropic", "/v1/messages", {}, { compaction: { type: "summarize" } }],
  ["anthropic", "/v1/messages", { "x-claude-code-request-class": "compaction" }, {}],
  ["openai-responses", "/v1/responses/input_tokens", {}, {}],
  ["openai-responses", "/v1/responses/compact", {}, {}],
  ["openai-responses", "/v1/responses", { "x-codex-turn-metadata": '{"request_kind":"compaction"}' }, {}],
])("a side request gets the current view, and changes nothing (%s %s %j)", async (format, path, headers, fields) => {
  const { post, provider, store } = await proxied({ config: EAGER });
  await post(PATHS[format], history(format, 6));
  // Its bill is counted, which raises the revision.
  const state = async () => (await store.sessions()).map(({ revision, ...session }) => session);
  const sessions = await state();
  await post(path, history(format, 12, { ...fields, more: WIRES[format].user("ctx:compress") }), { headers });
  const [main, side] = provider.received;
  expect(placeholdersOf(main)).toHaveLength(5);
  expect(placeholdersOf(side)).toEqual(placeholdersOf(main));
  expect(await state()).toEqual(sessions);
});

test.each([
  ["anthropic", named("mcp__leantail__session_search", "mcp__leantail__session_recall"), "mcp__leantail__session_"],
  [
    "openai-chat",
    named("leantail_session_search", "leantail_session_recall").map((tool) => ({ function: tool })),
    "leantail_session_",
  ],
  [
    "openai-responses",
    [{ type: "namespace", name: "mcp__leantail", tools: named("session_search", "session_recall") }],
    "mcp__leantail.session_",
  ],
])("a %s view names the tools as the client does", async (format, tools, prefix) => {
  const { post, provider } = await proxied({ config: EAGER });
  await post(PATHS[format], history(format, 6, { tools }));
  await post(PATHS[format], history(format, 40, { tools, more: WIRES[format].user("ctx:compress") }));
  await post(
    PATHS[format],
    history(format, 40, { tools, more: [...WIRES[format].user("ctx:compress"), ...WIRES[format].user("Go on.")] }),
  );
  const names = provider.received.flatMap((call) =>
    [...placeholdersOf(call), summaryOf(call)].join().match(/\S*session_(search|recall)/g),
  );
  expect(new Set(names)).toEqual(new Set([`${prefix}recall`, `${prefix}search`]));
});

test("a session that loses its recall tools is promised none, even beside Hermes's own session_search", async () => {
  const { post, provider } = await proxied({ config: { ...EAGER, ...NO_RECALL } });
  await post(PATHS.anthropic, history("anthropic", 6, { tools: named("session_search", "session_recall") }));
  await post(PATHS.anthropic, history("anthropic", 7, { tools: named("session_search") }));
  expect(placeholdersOf(provider.received[0])[0]).toContain("session_recall r_");
  expect(placeholdersOf(provider.received[1])).toHaveLength(6);
  expect(textOf(provider.received[1])).not.toContain("session_recall");
});

test.each([
  ['"ctx:compress the parser"', true],
  ["ctx:compress\n", true],
  ["/compress-images now", false],
  ["/compress is broken.\nPlease fix it.", false],
  ["Try /compress", false],
])("%j is a compress command: %s", async (text, isCommand) => {
  const { post, provider } = await proxied();
  const more = [...WIRES.anthropic.user(text), ...WIRES.anthropic.system("A nudge.")];
  await post(PATHS.anthropic, history("anthropic", 1, { more }));
  expect(provider.received).toHaveLength(isCommand ? 0 : 1);
});

test("a refusal of bound thinking is repaired once, and stays repaired", async () => {
  const config = { ...EAGER, models: { "claude-opus-5-5": { binds_thinking: false } } };
  const { url, provider, logged } = await proxied({ config, provider: { script: working } });
  const client = conversation({ format: "anthropic", streamed: true });
  for (let turn = 0; turn < 8; turn++) await client.turn(url);
  expect(provider.refusals).toEqual([expect.stringContaining("bound to a different conversation")]);
  expect(logged.filter((line) => line.includes("retrying"))).toHaveLength(1);
});

test("a refusal of bound thinking is repaired within the last cut while the store is out of reach", async () => {
  const location = scratchFile();
  const { url, provider, store } = await proxied({ location, provider: { script: working } });
  const headers = { "x-leantail-session": "s" };
  const client = conversation({ format: "anthropic", model: "claude-sonnet-4-6", headers });
  for (let turn = 0; turn < 16; turn++) {
    if (turn === 14) await store.flagCompress({ sessionId: "s" });
    await client.turn(url);
  }
  breakStore(location);
  const refusal = {
    status: 400,
    text: "Invalid `signature` in `thinking` block. The block is bound to a different conversation.",
  };
  provider.script = (call) => (thoughtsIn(call).length ? refusal : working());
  await client.turn(url);
  const [refused, repaired] = provider.received.slice(16);
  expect([summaryOf(repaired), thoughtsIn(repaired)]).toEqual([summaryOf(refused), []]);
  expect(summaryOf(repaired)).toContain("Fix the build.");
});

test("when the store fails after a cut, requests go on from the cut held in memory", async () => {
  const location = scratchFile();
  const { url, provider, store } = await proxied({ location, provider: { script: working } });
  const client = conversation({ format: "anthropic", headers: { "x-leantail-session": "s" } });
  for (let turn = 0; turn < 14; turn++) await client.turn(url);
  await store.flagCompress({ sessionId: "s" });
  await client.turn(url);
  breakStore(location);
  for (let turn = 0; turn < 3; turn++) await client.turn(url);
  expect(provider.refusals).toEqual([]);
  expect(new Set(provider.received.slice(-4).map(summaryOf))).toEqual(
    new Set([expect.stringContaining("Fix the build.")]),
  );
});

test("with no store and no cut in memory, the history goes out without its stale thinking", async () => {
  const location = scratchFile();
  const first = await proxied({ config: EAGER, location, provider: { script: working } });
  const client = conversation({ format: "anthropic" });
  for (let turn = 0; turn < 5; turn++) await client.turn(first.url);
  const { url, provider, logged } = await proxied({ location, provider: { script: working } });
  breakStore(location);
  await client.turn(url);
  expect([provider.refusals, thoughtsIn(provider.received[0]), placeholdersOf(provider.received[0])]).toEqual([
    [],
    [],
    [],
  ]);
  expect(logged).toContainEqual(expect.stringContaining("the whole history goes out"));
});

test("a history that the provider holds goes on byte for byte, and the log says why once", async () => {
  const { post, provider, logged } = await proxied({ config: EAGER });
  const bodies = [20, 21].map((turns) =>
    JSON.stringify(history("openai-responses", turns, { previous_response_id: "resp_1" })),
  );
  for (const body of bodies) await post(PATHS["openai-responses"], body);
  expect(provider.received.map(({ bytes }) => String(bytes))).toEqual(bodies);
  expect(logged).toEqual([expect.stringContaining("previous_response_id")]);
});

test("a sub-agent is a session of its own, and leaves its parent's compress flag alone", async () => {
  const location = scratchFile();
  const { post, provider } = await proxied({ location });
  const parent = { "x-claude-code-session-id": "p" };
  await post(PATHS.anthropic, history("anthropic", 20), { headers: parent });
  const outside = await openStore(location);
  await outside.flagCompress({ sessionId: "p" });
  await post(PATHS.anthropic, history("anthropic", 1), { headers: { ...parent, "x-claude-code-agent-id": "a" } });
  await post(PATHS.anthropic, history("anthropic", 40), { headers: parent });
  expect((await outside.sessions()).map(({ id }) => id).sort()).toEqual(["p", "p/a"]);
  expect(summaryOf(provider.received[2])).toBeDefined();
  await outside.close();
});
