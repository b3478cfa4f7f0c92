import Sqlite from "better-sqlite3";
import { expect, onTestFinished, test } from "vitest";
import { recallTestFor } from "../src/core/transcript/recall-calls.ts";
import { dumpOfRequest } from "../src/engine/archive/dump-of-request.ts";
import { readJsonl } from "../src/engine/archive/read-jsonl.ts";
import { writeJsonl } from "../src/engine/archive/write-jsonl.ts";
import { createLeantail } from "../src/index.ts";
import { isEcho } from "../src/store/index/passages.ts";
import { openStore } from "../src/store/open-store.ts";
import { EAGER } from "./support/agent.ts";
import { output, placeholdersOf, summaryOf } from "./support/payloads.ts";
import { scratchFile } from "./support/scratch-home.ts";
import { sessionWith } from "./support/sessions.ts";
import { WIRES } from "./support/wires.ts";

const format = "anthropic";
const pair = (prefix) => [`${prefix}session_search`, `${prefix}session_recall`];

function calling(tool, offered, result = (turn) => output(`note ${turn}`, 2000, `needle${turn}z`)) {
  const wire = WIRES[format];
  const turns = Array.from({ length: 14 }, (_, turn) => {
    const calls = [{ id: `call_${turn}`, tool, input: { query: `topic ${turn}` }, result: result(turn) }];
    return [...wire.reply({ calls }), ...wire.results(calls)];
  });
  const tools = offered.map((name) => ({ name, input_schema: { type: "object" } }));
  return { model: "claude-sonnet-4-6", ...wire.request([...wire.user("Look it up."), ...turns.flat()]), tools };
}

async function open(config) {
  const lean = await createLeantail({ store: ":memory:", config });
  onTestFinished(lean.close);
  return lean;
}

test.each([
  ["session_search", ["session_search"], false],
  ["session_search", ["session_search", ...pair("leantail_")], false],
  ["session_search", ["notes.session_search"], false],
  ["past_session_search", ["past_session_search", ...pair("")], false],
  ["past_session_recall", [], false],
  ["session_search", pair(""), true],
  ["session_recall", [], true],
  ["mcp__memory__session_recall", pair("mcp__memory__"), true],
  ["mcp__memory__session_recall", pair("mcp__memory."), true],
  ["mcp__leantail__session_search", ["ToolSearch"], true],
])("whether %s is leantail's among %j: %s", (tool, offered, isOurs) => {
  expect(recallTestFor(offered)(tool)).toBe(isOurs);
});

test("the results of a client's own search are evicted like any other's, while recalled text stays", async () => {
  const lean = await open({ eviction: EAGER });
  const evicted = async (...given) =>
    placeholdersOf(await lean.assemble({ format, request: calling(...given) })).length;
  const usual = await evicted("notes", ["notes"]);
  expect(usual).toBeGreaterThan(10);
  expect(await evicted("session_search", ["session_search"])).toBe(usual);
  expect(await evicted("leantail_session_search", ["session_search", ...pair("leantail_")])).toBe(0);
});

test("a summary tells of a client's own search and of its failure", async () => {
  const lean = await open();
  const result = (turn) => (turn ? output(`note ${turn}`, 4000) : "Error: the notes are locked");
  const view = await lean.compress({ format, request: calling("session_search", ["session_search"], result) });
  expect(summaryOf(view)).toMatch(/failed: .*session_search.*the notes are locked/);
});

test.each([
  ["now", (original) => original, false],
  ["before they were told apart", ({ clientsTool: _, ...original }) => original, true],
])("a client's own search, as stored %s, survives an export and leaves the index whole", async (_, asStored, echo) => {
  const file = scratchFile();
  const store = await openStore(file);
  const dump = dumpOfRequest({ format, request: calling("session_search", ["session_search"]), sessionId: "a" });
  const lines = [...writeJsonl({ ...dump, originals: dump.originals.map(asStored) })];
  await store.restore(readJsonl(lines.map((line) => JSON.parse(line)))[0]);
  await store.restore(sessionWith("b", "Hello."));
  const results = (await store.dump("a")).originals.filter(({ kind }) => kind === "result");
  expect(new Set(results.map(isEcho))).toEqual(new Set([echo]));

  await store.forget(["a"]);
  await store.close();
  const db = new Sqlite(file);
  onTestFinished(() => db.close());
  db.exec("CREATE VIRTUAL TABLE temp.entries USING fts5vocab(main, passage_search, instance)");
  expect(db.prepare("SELECT term FROM entries WHERE doc NOT IN (SELECT id FROM passages)").all()).toEqual([]);
});
