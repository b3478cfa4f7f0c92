import fc from "fast-check";
import { expect, onTestFinished, test, vi } from "vitest";
import { CONVENTIONS } from "../src/agents/traits.ts";
import { ReadingMemory } from "../src/engine/memory.ts";
import { openEngine } from "../src/engine/open-engine.ts";
import { appCaller } from "../src/engine/reach/caller.ts";
import { readRequest } from "../src/formats/index.ts";
import { createLeantail } from "../src/index.ts";
import { prepare } from "../src/serve/relay/jobs/prepare.ts";
import { Agent, EAGER } from "./support/agent.ts";
import { bash, output, png, read } from "./support/payloads.ts";
import { history } from "./support/proxy.ts";
import { scratchFile } from "./support/scratch-home.ts";
import { FORMATS, WIRES } from "./support/wires.ts";

const CONFIG = { eviction: EAGER, compression: { threshold_tokens: 9000 } };
const START = Date.UTC(2026, 0, 1);

const change = fc.record({
  does: fc.oneof(
    { weight: 2, arbitrary: fc.constant("add a turn") },
    { weight: 3, arbitrary: fc.constantFrom("edit", "blank", "fail", "rename", "drop", "swap", "rewind", "retitle") },
  ),
  at: fc.nat(40),
  layout: fc.constantFrom("compact", "compact", "compact", "indented", "keys reversed"),
});
const changes = fc.array(change, { minLength: 12, maxLength: 20, size: "max" });

function newTurn(serial) {
  const text = output(`文字 "${serial}" \\`, 900);
  const call = [bash("ls", text), read("a.ts", text), bash("look", text, { image: png(640, 480) })][serial % 3];
  return { text: `Reply ${serial}.`, calls: [{ id: `call_${serial}`, ...call }] };
}

/** The requests of a client that keeps changing its history. */
function requestsAfter(format, steps) {
  const wire = WIRES[format];
  const turns = [0, 1, 2, 3, 4].map(newTurn);
  let opening = "Fix the build.";
  return steps.map(({ does, at }, step) => {
    const index = at % turns.length;
    const [call] = turns[index].calls;
    if (does === "add a turn") turns.push(newTurn(step + 5));
    // The length stays, so only a comparison of the text itself can notice.
    else if (does === "edit") call.result = call.result.replace("line", "LINE");
    else if (does === "blank") call.result = "[cleared]";
    else if (does === "fail") call.isError = !call.isError;
    else if (does === "rename") call.id += "x";
    else if (does === "drop" && turns.length > 1) turns.splice(index, 1);
    else if (does === "swap") turns.push(...turns.splice(index, 1));
    else if (does === "rewind") turns.length = index + 1;
    else if (does === "retitle") opening = `Fix build ${step}.`;
    const items = turns.flatMap((turn) => [...wire.reply(turn), ...wire.results(turn.calls)]);
    return structuredClone({ model: "claude-sonnet-4-6", ...wire.request([...wire.user(opening), ...items]) });
  });
}

const reverseKeys = (_, value) =>
  value?.constructor === Object ? Object.fromEntries(Object.entries(value).reverse()) : value;
const serialise = (request, layout) =>
  Buffer.from(
    JSON.stringify(request, layout === "keys reversed" ? reverseKeys : undefined, layout === "indented" ? 1 : 0),
  );

/** Makes `target` equal to `source`, and keeps every object of `target` that it can. */
function changeInPlace(target, source) {
  if (typeof source !== "object" || target?.constructor !== source?.constructor || !source) return source;
  for (const key of Object.keys(target)) if (!(key in source)) delete target[key];
  if (Array.isArray(source)) target.length = source.length;
  for (const key of Object.keys(source)) target[key] = changeInPlace(target[key], source[key]);
  return target;
}

async function viewsFrom({ open, send, count, fresh }) {
  const [views, warnings] = [[], []];
  const options = { store: scratchFile(), config: CONFIG, onWarning: (message) => warnings.push(message) };
  let engine;
  for (let step = 0; step < count; step++) {
    if (fresh) await engine?.close();
    if (fresh || !engine) engine = await open(options);
    vi.setSystemTime(START + step * 1000);
    views.push(await send(engine, step));
  }
  await engine.close();
  expect(warnings).toEqual([]);
  // Ids are random, so each stands as the number of the first view that had it.
  const firstWith = (key, value) => views.findIndex((view) => view[key] === value);
  return views.map((view) => ({
    ...view,
    id: firstWith("id", view.id),
    sessionId: firstWith("sessionId", view.sessionId),
  }));
}

async function expectSameViews(sender) {
  vi.useFakeTimers({ toFake: ["Date"] });
  onTestFinished(() => vi.useRealTimers());
  const cuts = new Set();
  const property = fc.asyncProperty(changes, async (steps) => {
    const warm = await viewsFrom({ ...sender(steps), count: steps.length });
    expect(warm).toEqual(await viewsFrom({ ...sender(steps), count: steps.length, fresh: true }));
    for (const { stats } of warm) cuts.add(stats.cut);
  });
  await fc.assert(property, {
    seed: Number(process.env.LEANTAIL_SEED ?? 1),
    numRuns: Number(process.env.LEANTAIL_RUNS ?? 6),
  });
  expect(cuts).toContain("evict");
}

test.each(FORMATS)("in %s a warm library gives the views of a fresh one, though objects change in place", (format) =>
  expectSameViews((steps) => {
    const [requests, request] = [requestsAfter(format, steps), {}];
    return {
      open: createLeantail,
      send: async (lean, step) =>
        structuredClone(await lean.assemble({ format, request: changeInPlace(request, requests[step]) })),
    };
  }),
);

test.each(FORMATS)("in %s a warm proxy sends the bytes of a fresh one, however the body is laid out", (format) =>
  expectSameViews((steps) => {
    const bodies = requestsAfter(format, steps).map((request, step) => serialise(request, steps[step].layout));
    return {
      open: (options) => openEngine(options, CONVENTIONS),
      async send(engine, step) {
        const input = {
          format,
          contentEncoding: null,
          isSide: false,
          caller: appCaller(),
          wayIn: "relay",
          addsTools: {},
        };
        const { body, view } = await prepare(engine, input, { body: [bodies[step]] });
        return { ...view, body: body && Buffer.from(body).toString() };
      },
    };
  }),
);

function readWith(memory, request, tenant = undefined) {
  const reader = memory.readerFor(tenant);
  const parsed = reader.parseBody("anthropic", Buffer.from(JSON.stringify(request)));
  reader.buildTranscript("anthropic", readRequest("anthropic", parsed));
  return parsed.messages;
}

test("a message that came before is not parsed again, unless it came from another tenant", () => {
  const memory = new ReadingMemory();
  const before = readWith(memory, history("anthropic", 5));
  expect(readWith(memory, history("anthropic", 6))[4]).toBe(before[4]);
  expect(readWith(memory, history("anthropic", 6), "ann")[4]).not.toBe(before[4]);
});

test("a result that comes turns after its call is paired with it, and an earlier transcript stays as it was", () => {
  const reader = new ReadingMemory().readerFor();
  const build = (messages) =>
    reader.buildTranscript(
      "anthropic",
      readRequest("anthropic", reader.parseBody("anthropic", Buffer.from(JSON.stringify({ messages })))),
    );
  const { messages } = history("anthropic", 6);
  const late = { role: "user", content: [{ type: "tool_result", tool_use_id: "call_1", content: "Finished." }] };
  const transcripts = [messages, messages, [...messages, late], messages].map(build);
  expect(transcripts[1].calls[1]).toBe(transcripts[0].calls[1]);
  expect(transcripts.map(({ calls }) => calls[1].results.length)).toEqual([1, 1, 2, 1]);
});

test("what is remembered follows one conversation's size, stays under its cap, and can be cleared", () => {
  const [once, growing] = [new ReadingMemory(), new ReadingMemory()];
  readWith(once, history("anthropic", 30));
  for (let turns = 1; turns <= 30; turns++) readWith(growing, history("anthropic", turns));
  expect(growing.bytes).toBeLessThan(once.bytes * 1.1);

  const capped = new ReadingMemory({ histories: 300_000, fields: 10_000, transcripts: 300_000 });
  for (let tenant = 0; tenant < 20; tenant++) readWith(capped, history("anthropic", 5), `tenant ${tenant}`);
  expect(capped.bytes).toBeGreaterThan(0);
  expect(capped.bytes).toBeLessThanOrEqual(610_000);
  capped.clear();
  expect(capped.bytes).toBe(0);
});

test("a history that alone exceeds the cap is remembered too, and pushes out no smaller one", () => {
  const memory = new ReadingMemory({ histories: 300_000, fields: 10_000, transcripts: 300_000 });
  const [small, large] = [
    readWith(memory, history("anthropic", 5), "ann"),
    readWith(memory, history("anthropic", 200)),
  ];
  expect(memory.bytes).toBeGreaterThan(610_000);
  expect(readWith(memory, history("anthropic", 201))[4]).toBe(large[4]);
  expect(readWith(memory, history("anthropic", 6), "ann")[4]).toBe(small[4]);
  memory.clear();
  expect(memory.bytes).toBe(0);
});

test("after forget, a history that comes back gets nothing from memory, not even its narrative", async () => {
  let narratives = 0;
  const agent = await Agent.start({ sessionId: "s", summarize: async () => `Narrative ${++narratives}.` });
  agent.pad(40);
  expect(JSON.stringify((await agent.compress()).request)).toContain("Narrative 1.");
  await agent.lean.forget({ sessionId: "s" });
  expect(JSON.stringify((await agent.compress()).request)).toContain("Narrative 2.");
});

test.each([
  ["a BigInt", () => ({ size: 1n })],
  ["an object that contains itself", () => ((input) => Object.assign(input, { input }))({})],
])("a request that holds %s is refused as bad input, with no warning about the store", async (what, makeInput) => {
  const agent = await Agent.start();
  const { messages, ...fields } = history("anthropic", 1);
  messages[1].content[1].input = makeInput();
  await expect(agent.lean.assemble({ format: "anthropic", request: { ...fields, messages } })).rejects.toMatchObject({
    code: "invalid_input",
    message: expect.stringMatching(what === "a BigInt" ? /BigInt/ : /contains itself|deep/),
  });
  expect(agent.warnings).toEqual([]);
});
