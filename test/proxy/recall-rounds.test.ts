import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import Database from "better-sqlite3";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { parseConfig } from "../../src/base/config/parse-config.ts";
import { hashText } from "../../src/core/transcript/hash.ts";
import { TOOLS } from "../../src/engine/recall/tools.ts";
import { readStats } from "../../src/engine/stats/read-stats.ts";
import { MOST_ROUNDS } from "../../src/serve/relay/recall-rounds.ts";
import { expectEachToExtendTheLast } from "../support/cache-key.ts";
import { commandLine } from "../support/cli.ts";
import { handlesIn, output, placeholdersOf, png, textOf, withoutNeighbours } from "../support/payloads.ts";
import { PATHS, startProvider } from "../support/provider.ts";
import { conversation, history, modesOf, NO_RECALL, proxied, sdkFor, serve, working } from "../support/proxy.ts";
import { scratchFile } from "../support/scratch-home.ts";
import { scriptedModel } from "../support/scripted-model.ts";
import { ALL_FORMATS, CONVERSE, FORMATS, WIRES } from "../support/wires.ts";

const SEARCH = { tool: "session_search", input: { query: "build" } };
const OWN = { tool: "Bash", input: { command: "ls" } };
const NO_CUTS = { eviction: { enabled: false }, compression: { enabled: false } };
const toolNames = ({ request }) => (request.tools ?? []).map((tool) => (tool.function ?? tool).name);
const inTurn =
  (...replies) =>
  () =>
    replies.shift() ?? working();

const speech = { thinks: fc.boolean(), speaks: fc.boolean() };
const reply = fc.record({
  hidden: fc.array(fc.record({ ...speech, calls: fc.array(fc.constant(SEARCH), { minLength: 1, maxLength: 2 }) }), {
    maxLength: 3,
  }),
  last: fc.record({
    ...speech,
    calls: fc
      .array(fc.constantFrom(SEARCH, OWN), { maxLength: 3 })
      .filter((calls) => !calls.length || calls.includes(OWN)),
  }),
  chunkBytes: fc.integer({ min: 7, max: 900 }),
});

describe.each(modesOf(ALL_FORMATS))("in $format, streamed: $streamed", ({ format, streamed }) => {
  test("the SDK sees one ordinary reply, whatever the rounds, the mix of calls and the split of bytes", async () => {
    const { url, provider, logged } = await proxied({ config: NO_CUTS });
    let serial = 0;
    const property = fc.asyncProperty(fc.array(reply, { minLength: 2, maxLength: 3 }), async (replies) => {
      const client = conversation({ format, streamed });
      client.items.push(...WIRES[format].user(`Case ${serial++}.`));
      provider.received = [];
      for (const { hidden, last, chunkBytes } of replies) {
        const rounds = [...hidden, last].map(({ thinks, speaks, calls }) => ({
          thinking: thinks ? "Hm." : undefined,
          text: speaks || !calls.length ? `Voilà${serial++}😀` : undefined,
          calls,
        }));
        const sent = provider.received.length;
        Object.assign(provider, { chunkBytes, script: inTurn(...rounds) });
        const { text, ids, items, tokens } = await client.turn(url);
        expect(provider.received.length - sent).toBe(rounds.length);
        expect((text ?? "").replaceAll("\n", "")).toBe(rounds.map((round) => round.text ?? "").join(""));
        expect(ids).toHaveLength(last.calls.filter((call) => call === OWN).length);
        expect(JSON.stringify(items)).not.toContain("session_search");
        expect(tokens).toBe(Math.ceil(provider.received.at(-1).bytes.length / 3));
      }
      provider.script = working;
      await client.turn(url);
      expect([provider.refusals, logged]).toEqual([[], []]);
      expectEachToExtendTheLast(provider.received);
      const rounds = replies.flatMap(({ hidden, last }) => [...hidden, last]);
      const count = (pattern) => textOf(provider.received.at(-1)).match(pattern)?.length ?? 0;
      expect(count(/^Hm\.$/gm)).toBe(rounds.filter(({ thinks }) => thinks).length);
      // A Gemini result repeats its tool's name.
      expect((count(/^session_search$/gm) - 1) / (format === "gemini" ? 2 : 1)).toBe(
        rounds.flatMap(({ calls }) => calls).filter((call) => call === SEARCH).length,
      );
    });
    await fc.assert(property, {
      seed: Number(process.env.LEANTAIL_SEED ?? 1),
      numRuns: Number(process.env.LEANTAIL_RUNS ?? 15),
    });
  });

  test("rounds are limited, the last says so, and the stats count each", async () => {
    const script = ({ request }) =>
      (
        format === CONVERSE
          ? request.toolConfig.tools.length === 1
          : /none/i.test(JSON.stringify(request.tool_choice ?? request.toolConfig ?? ""))
      )
        ? { text: "Fine." }
        : { calls: [SEARCH] };
    const { url, provider, store } = await proxied({ provider: { script } });
    expect((await conversation({ format, streamed, headers: { "x-leantail-session": "s" } }).turn(url)).text).toBe(
      "Fine.",
    );
    expect(provider.received.map((call) => textOf(call).includes("the last recall")).indexOf(true)).toBe(MOST_ROUNDS);
    expect((await store.ledger("s")).views).toHaveLength(MOST_ROUNDS + 2);
  });

  test("an upstream error in a later round reaches the client as that format's error", async () => {
    const { url } = await proxied({
      provider: { script: inTurn({ text: "Looking.", calls: [SEARCH] }, { status: 529, text: "Overloaded." }) },
    });
    await expect(conversation({ format, streamed }).turn(url)).rejects.toThrow("Overloaded.");
  });

  test("an evicted image comes back as an image", async () => {
    const script = (call) => {
      const placeholder = /· media .*/.exec(textOf(call))?.[0];
      const recalls =
        placeholder && !textOf(call).includes('"handle"') && !JSON.stringify(call.request).includes('"handle":"r_');
      return recalls
        ? { calls: [{ tool: "session_recall", input: { handle: handlesIn(placeholder)[0] } }, OWN] }
        : working();
    };
    const { url, provider } = await proxied({
      config: { eviction: { timing: "always", protect_last_n: 2 } },
      provider: { script },
    });
    const client = conversation({ format, streamed });
    client.items.push(...WIRES[format].user("See this.", png(1280, 720)));
    for (let turn = 0; turn < 6; turn++) {
      // The image may leave once four more requests have followed its own.
      if (turn > 0 && turn < 5) client.items.push(...WIRES[format].user(`Now task ${turn}.`));
      await client.turn(url);
    }
    expect(provider.refusals).toEqual([]);
    expect(provider.received.slice(-2).map((call) => textOf(call).includes(png(1280, 720)))).toEqual([false, true]);
  });
});

test.each(FORMATS)(
  "a %s stream carries the first round's text before the second round is answered, and pings between",
  async (format) => {
    let release;
    const later = new Promise((resolve) => (release = () => resolve({ text: "Found." })));
    const { post } = await proxied({
      pingMs: 200,
      provider: { script: inTurn({ text: "Looking.", calls: [SEARCH] }, later) },
    });
    let text = "";
    for await (const chunk of (await post(PATHS[format], history(format, 1, { stream: true }))).body.pipeThrough(
      new TextDecoderStream(),
    )) {
      text += chunk;
      if (/Looking\..*ping.*\n\n.*ping|ooking\..*\n{6}/s.test(text)) release();
    }
    const openings = text.match(/^event: (message_start|response\.created)|"role":"assistant","content":"/gm) ?? [];
    expect(openings).toHaveLength(format === "gemini" ? 0 : 1);
    expect(text.match(/^event: (message_stop|response\.completed)|\[DONE\]|"finishReason"/gm)).toHaveLength(1);
    const numbers = Array.from(text.matchAll(/"sequence_number":(\d+)/g), (match) => Number(match[1]));
    expect(numbers).toEqual([...numbers.keys()]);
  },
);

const recallsOnce = () =>
  inTurn(working(), { thinking: "First.", calls: [SEARCH] }, { thinking: "Second.", calls: [OWN] });

test("hidden rounds come back after a restart, though the client changed the call that it echoes", async () => {
  const [cli, provider] = [commandLine(), await startProvider({ script: recallsOnce() })];
  const client = conversation({ format: "anthropic", streamed: true });
  const first = await serve(cli, "--upstream", provider.url);
  for (let turn = 0; turn < 2; turn++) await client.turn(first.url);
  first.child.kill("SIGKILL");
  await once(first.child, "exit");
  client.items.at(-2).content.at(-1).input.replace_all = false;
  await client.turn((await serve(cli, "--upstream", provider.url)).url);
  expect(provider.refusals).toEqual([]);
  expectEachToExtendTheLast(provider.received);
});

test("where hidden rounds are lost, the thinking goes from there on", async () => {
  const location = scratchFile();
  const { url, provider } = await proxied({ location, provider: { script: recallsOnce() } });
  const client = conversation({ format: "anthropic" });
  for (let turn = 0; turn < 3; turn++) await client.turn(url);
  new Database(location).exec("DELETE FROM rounds").close();
  const restarted = await proxied({ location, upstream: provider.url });
  for (let turn = 0; turn < 2; turn++) await client.turn(restarted.url);
  expect(provider.refusals).toEqual([]);
  expect(textOf(provider.received.at(-2)).match(/^(Hm|First|Second)\.$/gm)).toEqual(["Hm."]);
});

test("each reply to a retried request gets its own rounds back", async () => {
  const search = (query) => ({ calls: [{ ...SEARCH, input: { query } }] });
  const { url, provider } = await proxied({
    provider: { script: inTurn(search("aardvark"), { text: "One." }, search("basilisk"), { text: "Two." }) },
  });
  const clients = [0, 1].map(() => conversation({ format: "openai-chat", headers: { "x-leantail-session": "s" } }));
  for (const client of [...clients, ...clients]) await client.turn(url);
  expect(provider.received.slice(-2).map((call) => textOf(call).match(/aardvark|basilisk/g))).toEqual([
    ["aardvark"],
    ["basilisk"],
  ]);
});

test("a hidden round ages and is evicted like any other turn", async () => {
  const config = { eviction: { timing: "always", min_tokens: 0, tools: { session_search: { min_age_turns: 5 } } } };
  const script = inTurn(working(), { calls: [{ ...SEARCH, input: { query: "ordinary output" } }] });
  const { url, provider } = await proxied({ config, provider: { script } });
  const client = conversation({ format: "anthropic" });
  for (let turn = 0; turn < 9; turn++) await client.turn(url);
  expect(placeholdersOf(provider.received.at(-1))).toContainEqual(expect.stringContaining("[evicted: session_search"));
});

test("a conversation that began elsewhere loses the thinking that the added tools would break", async () => {
  const { url, provider } = await proxied({ provider: { script: working } });
  const client = conversation({ format: "anthropic" });
  for (const target of [provider.url, provider.url, url, url, url]) await client.turn(target);
  expect(provider.refusals).toEqual([]);
  expect(textOf(provider.received.at(-1)).match(/^Hm\.$/gm)).toHaveLength(2);
});

test.each([
  ["anthropic", { tools: undefined }],
  ["anthropic", { tool_choice: { type: "tool", name: "Bash" } }],
  ["openai-chat", { n: 2 }],
  ["openai-chat", { response_format: { type: "json_object" } }],
  ["openai-chat", { tools: Array.from({ length: 127 }, (_, index) => ({ function: { name: `t${index}` } })) }],
  ["openai-responses", { tools: [{ type: "web_search" }] }],
  ["openai-responses", { tool_choice: "none" }],
])("a new %s conversation that has no room for the tools is promised none (%#)", async (format, fields) => {
  const { post, provider } = await proxied();
  await post(PATHS[format], history(format, 20, fields));
  expect(placeholdersOf(provider.received[0])).not.toEqual([]);
  expect(textOf(provider.received[0])).not.toContain("session_recall");
});

test("a conversation keeps its tools through a forced call, and the setting counts for new conversations alone", async () => {
  const location = scratchFile();
  const [on, off] = [await proxied({ location }), await proxied({ location, config: NO_RECALL })];
  const [early, late] = ["Early.", "Late."].map((opening) => (turns, fields) => {
    const request = history("anthropic", turns, fields);
    return { ...request, messages: [{ role: "user", content: opening }, ...request.messages] };
  });
  await on.post(PATHS.anthropic, early(0));
  await off.post(PATHS.anthropic, late(0));
  await off.post(PATHS.anthropic, early(1, { tool_choice: { type: "tool", name: "Bash" } }));
  await on.post(PATHS.anthropic, late(1));
  const all = ["Bash", "session_search", "session_recall"];
  expect([on, off].map(({ provider }) => provider.received.map(toolNames))).toEqual([
    [all, ["Bash"]],
    [["Bash"], all],
  ]);
});

test("the tools' text never changes, as running conversations are bound to it", () => {
  expect(hashText(JSON.stringify(TOOLS))).toBe("be18b145bc41235fd2733bc8b1680292");
});

test("a client shaped like Hermes keeps its own session_search, switches model, and recalls", async () => {
  const { script, seen } = scriptedModel((command) => ({ tool: "terminal", input: { command } }));
  const [cli, provider] = [commandLine(), await startProvider({ script })];
  const hermes = `model: {default: anthropic/claude-sonnet-4.6, provider: custom}
compression: {enabled: true, threshold: 0.5, threshold_tokens: 30000, tail_mode: lean, protect_first_n: 3, protect_last_n: 4, micro_compact: false}
auxiliary: {vision: {provider: auto}, compression: {provider: auto, model: "", base_url: "", api_key: "", timeout: 120, extra_body: {}}}
`;
  writeFileSync(join(cli.home, "config.yaml"), hermes);
  const server = await serve(cli, "--upstream", provider.url);
  const tools = ["terminal", "session_search"].map((name) => ({
    type: "function",
    function: { name, parameters: { type: "object" } },
  }));
  const messages = [
    { role: "system", content: "You are Hermes." },
    { role: "user", content: "Read the files." },
  ];
  for (let turn = 0; messages.at(-1).role !== "assistant"; turn++) {
    const model = turn < 5 ? "anthropic/claude-sonnet-4.6" : "openai/gpt-5.2";
    const { items, ids } = await sdkFor("openai-chat", server.url)({ model, tools, messages }, true);
    const content = JSON.stringify({ output: output(`file ${turn}`, 2500, `needle${turn}z buried`), exit_code: 0 });
    messages.push(...items, ...ids.map((tool_call_id) => ({ role: "tool", tool_call_id, content })));
  }
  expect(provider.refusals).toEqual([]);
  expect(new Set(provider.received.map((call) => toolNames(call).join(" ")))).toEqual(
    new Set(["terminal session_search leantail_session_search leantail_session_recall"]),
  );
  expect([withoutNeighbours(seen.recalled), seen.found]).toEqual([
    messages[3].content,
    expect.stringContaining("needle1z buried"),
  ]);
  expect(JSON.stringify(messages)).not.toContain("leantail_session");
  expect(server.log).toContain("no effect here: compression.protect_first_n");
});

test.each([
  ["the rounds are deleted", (_, location) => new Database(location).exec("DELETE FROM rounds").close()],
  [
    "the store is emptied",
    (_, location) => new Database(location).exec("DELETE FROM rounds; DELETE FROM records").close(),
  ],
  ["the client edits the message before them", (items) => Object.assign(items[4], { output: "[cleared]" })],
])("Responses reasoning whose hidden call is lost is removed where %s", async (_, lose) => {
  const location = scratchFile();
  const { url, provider } = await proxied({ location, provider: { script: recallsOnce() } });
  const client = conversation({ format: "openai-responses", model: "gpt-6.3-astra" });
  for (let turn = 0; turn < 3; turn++) await client.turn(url);
  lose(client.items, location);
  const restarted = await proxied({ location, upstream: provider.url });
  for (let turn = 0; turn < 3; turn++) await client.turn(restarted.url);
  expect(provider.refusals).toEqual([]);
  expect(textOf(provider.received.at(-1))).not.toContain("First.");
  expectEachToExtendTheLast(provider.received.slice(-3));
});

test("a client that continues a joined reply by its first id gets the last one's, with our results", async () => {
  const { post, provider } = await proxied({
    provider: { script: inTurn({ calls: [SEARCH] }, { calls: [SEARCH, OWN] }) },
  });
  let lastId;
  provider.rewrite = ({ type, response }) => {
    if (type === "response.completed") lastId = response.id;
  };
  const stream = await (await post(PATHS["openai-responses"], history("openai-responses", 0, { stream: true }))).text();
  const ids = stream.match(/resp_\d+/g);
  await post(PATHS["openai-responses"], { model: "gpt-5.5", previous_response_id: ids[0], input: "Go on." });
  // The stream has one id from start to end, and the last round has another.
  expect([new Set(ids).size, lastId === ids[0]]).toEqual([1, false]);
  expect(provider.received[2].request).toMatchObject({
    previous_response_id: lastId,
    input: [{ type: "function_call_output" }, { role: "user" }],
  });
});

test.each([
  ["anthropic", { type: "any" }],
  ["openai-chat", "required"],
])("a %s client that requires a call gets one, however long the model recalls", async (format, tool_choice) => {
  const script = (call) => ({ calls: [toolNames(call).includes("session_search") ? SEARCH : OWN] });
  const { url, provider } = await proxied({ provider: { script } });
  expect(
    (await conversation({ format, model: "claude-sonnet-4-6", fields: { tool_choice } }).turn(url)).ids,
  ).toHaveLength(1);
  expect(provider.received.at(-1).request.tool_choice).toEqual(tool_choice);
});

test("a Chat server that gives every call index 0, and its usage with the finish, is spliced in its own manner", async () => {
  const call = (id, name) => ({
    delta: { role: "assistant", tool_calls: [{ index: 0, id, type: "function", function: { name, arguments: "{}" } }] },
  });
  const choices = [call("a", "session_search"), call("b", "Bash"), { delta: {}, finish_reason: "tool_calls" }];
  const events = choices.map(
    (choice) =>
      `data: ${JSON.stringify({ id: "c", choices: [{ index: 0, ...choice }], usage: { prompt_tokens: 9 } })}\n\n`,
  );
  const { url, post } = await proxied({
    provider: { raw: (outgoing) => outgoing.end(`${events.join("")}data: [DONE]\n\n`) },
  });
  expect(await conversation({ format: "openai-chat", streamed: true }).turn(url)).toMatchObject({
    ids: ["b"],
    tokens: 9,
  });
  expect(await (await post(PATHS["openai-chat"], history("openai-chat", 0, { stream: true }))).text()).not.toContain(
    '"choices":[]',
  );
});

test("beside a client's own session_search, every text uses our prefixed names, and only our calls count", async () => {
  const format = "openai-chat";
  const ours = (name, input) => ({ calls: [{ tool: `leantail_session_${name}`, input }] });
  const script = (call) => {
    const turns = call.request.messages.filter(({ role }) => role === "assistant").length;
    const [handle] = /r_\w{12}/.exec(call.request.messages.at(-1).content) ?? [];
    return (
      [{ calls: [SEARCH] }, ours("search", { query: "paged" }), ours("recall", { handle })][turns] ?? { text: "Done." }
    );
  };
  const { url, provider, store } = await proxied({ provider: { script } });
  const fields = { tools: [{ type: "function", function: { name: "session_search" } }] };
  const client = conversation({ format, fields, opening: output("paged", 9000) });
  for (const _ of [1, 2]) await client.turn(url);
  const [found, page] = provider.received
    .at(-1)
    .request.messages.filter(({ role }) => role === "tool")
    .slice(1);
  expect(found.content).toMatch(/· leantail_session_recall r_/);
  expect(page.content).toMatch(/more characters: leantail_session_recall\(/);
  expect((await readStats({ store, config: parseConfig({}).config })).recalls).toBe(2);
});
