import { writeFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { jsonl, LOGS } from "../../test/support/logs.ts";
import { scratchFile } from "../../test/support/scratch-home.ts";
import { WIRES } from "../../test/support/wires.ts";
import { stringifyExact } from "../util/exact-json.ts";
import { readLogFile } from "./read-log.ts";
import { requestOf } from "./recording.ts";

function load(content, warnings = []) {
  const path = scratchFile("log");
  writeFileSync(path, content);
  return readLogFile(path, (message) => warnings.push(message))[0];
}

describe.each(Object.entries(LOGS))("a %s log", (format, source) => {
  test("gives a valid history, with its calls and their usage", () => {
    const log = load(source);
    expect(log).toMatchObject({ format, toolCalls: 2, hostCompactions: 1 });
    expect(log.calls.map(({ promptTokens, model }) => [model, promptTokens])).toEqual([
      ["m", 1000],
      ["m", 1200],
    ]);
    for (const call of log.calls) WIRES[log.wire].check(requestOf(log, call));
    const history = JSON.stringify(log.items);
    expect(history).toMatch(/Fix it.*alpha.*beta.*Done/);
    expect(history).not.toContain("left out");
  });

  test("reads the same gzipped, or with a byte-order mark, CRLF and blank lines", () => {
    expect(load(gzipSync(source))).toEqual(load(source));
    expect(load(`\ufeff\r\n${source.replaceAll("\n", "\r\n\r\n")}`)).toEqual(load(source));
  });
});

test("an unfinished last line is left out with a warning, and a broken line before it is named", () => {
  const warnings = [];
  expect(load(`${LOGS.pi}{"type":"mess`, warnings)).toEqual(load(LOGS.pi));
  expect(warnings).toEqual([expect.stringContaining("last line is unfinished")]);
  expect(() => load(LOGS.pi.replace("\n", "\n{oops\n"))).toThrow("line 2 is not valid JSON");
});

test("a pi tree follows the branch that ends at its last entry", () => {
  const said = (id, parentId) => ({ type: "message", id, parentId, message: { role: "user", content: id } });
  const { items } = load(
    jsonl({ type: "session", version: 3 }, said("root", null), said("abandoned", "root"), said("live", "root")),
  );
  expect(items[0].content.map(({ text }) => text)).toEqual(["root", "live"]);
});

test("a Codex rollback drops the turns that it names", () => {
  const event = (payload) => ({ type: "event_msg", payload });
  const said = { type: "response_item", payload: { type: "message", role: "user", content: "Undo me" } };
  const undone = jsonl(said, event({ type: "user_message" }), event({ type: "thread_rolled_back", num_turns: 1 }));
  expect(load(LOGS.codex + undone)).toEqual(load(LOGS.codex));
});

test.each([
  ["anthropic", "anthropic"],
  ["openai-chat", "hermes"],
  ["openai-responses", "openai-responses"],
])("a saved %s request comes back as it was, as %s", (name, format) => {
  const wire = WIRES[name];
  const calls = [{ id: "c", tool: "Bash", input: {}, result: "ok" }];
  const request = {
    model: "m",
    ...wire.request([...wire.user("Hi"), ...wire.reply({ calls }), ...wire.results(calls)]),
  };
  const log = load(JSON.stringify(request, null, 2));
  expect(log).toMatchObject({ format, wire: name, toolCalls: 1, calls: [{ length: log.items.length - 2 }] });
  expect(requestOf(log)).toEqual(request);
});

test("a long integer keeps its digits", () => {
  const source = '{"seed":2512292042121000001,"messages":[{"role":"user","content":"Hi"}]}';
  expect(stringifyExact(requestOf(load(source)))).toBe(source);
});

test.each([
  ["", "the file is empty"],
  ["dear diary", "it is not valid JSON"],
  ['{"name":"a package"}', "neither a saved request nor a log"],
  ['{"type":"session"}', "it holds no messages"],
  [gzipSync(LOGS.pi).subarray(0, 60), "unexpected end of file"],
])("a file that is no log is refused (%#)", (content, why) => {
  expect(() => load(content)).toThrow(why);
});
