import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { addOpencode2, DATABASES, HERMES_SESSIONS, jsonl, LOGS } from "../../../test/support/logs.ts";
import { scratchFile, scratchFolder } from "../../../test/support/scratch-home.ts";
import { WIRES } from "../../../test/support/wires.ts";
import { stringifyExact } from "../../base/exact-json.ts";
import { readLogFile } from "./read-log.ts";
import { buildRequest } from "./recording.ts";

function load(content, warnings = []) {
  const path = scratchFile("log");
  writeFileSync(path, content);
  return readLogFile(path, (message) => warnings.push(message))[0];
}

describe.each(Object.entries(LOGS))("a %s log", (format, source) => {
  test("gives a valid history, with its calls and their usage", () => {
    const log = load(source);
    const hostCompactions = /gemini|swe/.test(format) ? 0 : 1;
    expect(log).toMatchObject({ format, toolCalls: 2, hostCompactions });
    const usage = /^(hermes|swe-agent)$/.test(format) ? [0, 0] : [1000, 1200];
    expect(log.calls.map(({ promptTokens, model }) => [model, promptTokens])).toEqual(
      usage.map((tokens) => ["m", tokens]),
    );
    for (const call of log.calls) WIRES[log.wire].check(buildRequest(log, call));
    const history = JSON.stringify(log.items);
    expect(history).toMatch(/Fix it.*alpha.*beta.*Done/);
    expect(history).not.toContain("left out");
  });

  test("reads the same gzipped, or with a byte-order mark, CRLF and blank lines", () => {
    expect(load(gzipSync(source))).toEqual(load(source));
    expect(load(`\ufeff\r\n${source.replaceAll("\n", "\r\n\r\n")}`)).toEqual(load(source));
  });

  test("reads the same with a half-written last line, or packed with zstd", () => {
    expect(load(`${source}\n{"type":"mess`)).toEqual(load(source));
    const bytes = Buffer.from(source);
    const stored = Buffer.alloc(3);
    stored.writeUIntLE(bytes.length * 8 + 1, 0, 3);
    expect(load(Buffer.concat([Buffer.from("28b52ffd0058", "hex"), stored, bytes]))).toEqual(load(source));
  });
});

test.each(Object.entries(DATABASES))("%s's database reads as its export does, and is not changed", (format, write) => {
  const file = scratchFile();
  write(file);
  const before = readFileSync(file);
  expect(readLogFile(file, () => {})).toEqual([load(LOGS[format])]);
  expect(readFileSync(file)).toEqual(before);
});

test("an older opencode's folder of files reads as its export does", () => {
  const root = join(scratchFolder(), "storage");
  const save = (path, value) => {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), JSON.stringify(value));
    return join(root, path);
  };
  for (const [at, { info, parts }] of JSON.parse(LOGS.opencode).messages.entries()) {
    save(`message/ses_1/msg_${at}.json`, { ...info, id: `msg_${at}` });
    for (const [id, part] of parts.entries()) save(`part/msg_${at}/prt_${id}.json`, part);
  }
  expect(readLogFile(save("session/project/ses_1.json", { id: "ses_1" }), () => {})).toEqual([load(LOGS.opencode)]);
});

test("an older Hermes transcript has one message on each line", () => {
  const log = load(jsonl({ role: "session_meta", model: "m" }, ...HERMES_SESSIONS[0].messages));
  expect(log).toMatchObject({ format: "hermes", toolCalls: 2, calls: [{ model: "m" }] });
});

test("damaged lines are left out, and named by their numbers", () => {
  const warnings = [];
  expect(load(`${LOGS.pi}{"type":"mess`, warnings)).toEqual(load(LOGS.pi));
  expect(load(LOGS.pi.replace("\n", "\n{oops\n"), warnings)).toEqual(load(LOGS.pi));
  expect(load(`\0\0\0\n\n${LOGS.pi.replace("\n", '\n{"a":"b{"c":1}\n')}`, warnings)).toEqual(load(LOGS.pi));
  expect(warnings).toEqual([
    expect.stringContaining("last line is unfinished (line 8)"),
    expect.stringContaining("line 2 is not valid JSON"),
    expect.stringContaining("lines 1, 4 are not valid JSON"),
  ]);
});

test.each(["claude-code", "codex", "pi", "gemini-cli", "copilot"])(
  "a torn line of a %s log costs one call at most, wherever it is",
  (format) => {
    const lines = LOGS[format].trimEnd().split("\n");
    for (const [index, line] of lines.entries()) {
      const warnings = [];
      const log = load(lines.with(index, line.slice(0, line.length / 2)).join("\n"), warnings);
      expect([log.format, warnings]).toEqual([format, [expect.stringContaining(`line ${index + 1}`)]]);
      expect(log.calls.length).toBeGreaterThanOrEqual(1);
    }
  },
);

test("a pi entry whose parent was on a damaged line follows the one before it", () => {
  const said = (id, parentId) => ({ type: "message", id, parentId, message: { role: "user", content: id } });
  const { items } = load(`${jsonl({ type: "session" }, said("a", null))}{"id":"b\n${jsonl(said("c", "b"))}`);
  expect(items[0].content.map(({ text }) => text)).toEqual(["a", "c"]);
});

test("opencode 2's tables give a valid history, and a session that an upgrade copied is read once", () => {
  const file = scratchFile();
  DATABASES.opencode(file);
  addOpencode2(file, ["ses_1", "ses_2"]);
  const logs = readLogFile(file, () => {});
  expect(logs).toHaveLength(2);
  for (const log of logs) {
    expect(log).toMatchObject({ format: "opencode", toolCalls: 2, hostCompactions: 1, origin: { folder: "/app" } });
    expect(log.calls).toMatchObject([1000, 1200].map((promptTokens) => ({ model: "m", promptTokens })));
    expect(JSON.stringify(log.items)).toMatch(/Fix it.*alpha.*image\/png.*beta.*is_error.*\$ ls\\ngamma.*Done/);
    WIRES.anthropic.check(buildRequest(log, log.calls[1]));
  }
});

test("a pi tree follows the branch that ends at its last entry", () => {
  const said = (id, parentId) => ({ type: "message", id, parentId, message: { role: "user", content: id } });
  const { items } = load(
    jsonl({ type: "session", version: 3 }, said("root", null), said("abandoned", "root"), said("live", "root")),
  );
  expect(items[0].content.map(({ text }) => text)).toEqual(["root", "live"]);
});

test("an older Codex log reports each call's usage before its reply", () => {
  const item = (role) => ({ type: "response_item", payload: { type: "message", role, content: "Hi" } });
  const counted = (total_tokens, input_tokens) => ({
    type: "event_msg",
    payload: { type: "token_count", info: { total_token_usage: { total_tokens }, last_token_usage: { input_tokens } } },
  });
  const turn = (...usage) => [item("user"), ...usage, item("assistant")];
  const turns = [turn(counted(10, 10)), turn(counted(10, 10), counted(30, 20)), turn(), turn(counted(70, 40))];
  const { calls } = load(jsonl({ type: "session_meta" }, ...turns.flat()));
  expect(calls.map(({ promptTokens }) => promptTokens)).toEqual([10, 20, 0, 40]);
});

test("a Claude Code rewind drops the turns that it went back over", () => {
  const said = (type, uuid, parentUuid) => ({ type, uuid, parentUuid, message: { id: uuid, content: uuid } });
  const start = [said("user", "a", null), said("assistant", "b", "a")];
  const abandoned = [said("user", "c", "b"), said("assistant", "d", "c")];
  const live = [said("user", "e", "b"), said("assistant", "f", "e")];
  expect(load(jsonl(...start, ...abandoned, ...live))).toEqual(load(jsonl(...start, ...live)));
});

test("a Gemini rewind to a message that the log lacks drops nothing", () => {
  expect(load(LOGS["gemini-cli"] + jsonl({ $rewindTo: "unknown" }))).toEqual(load(LOGS["gemini-cli"]));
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
  ["gemini", "gemini"],
])("a saved %s request comes back as it was, as %s", (name, format) => {
  const wire = WIRES[name];
  const calls = [{ id: "c", tool: "Bash", input: {}, result: "ok" }];
  const request = {
    model: "m",
    ...wire.request([...wire.user("Hi"), ...wire.reply({ calls }), ...wire.results(calls)]),
  };
  const log = load(JSON.stringify(request, null, 2));
  expect(log).toMatchObject({ format, wire: name, toolCalls: 1, calls: [{ length: log.items.length - 2 }] });
  expect(buildRequest(log)).toEqual(request);
});

test("a long integer keeps its digits", () => {
  const source = '{"seed":2512292042121000001,"messages":[{"role":"user","content":"Hi"}]}';
  expect(stringifyExact(buildRequest(load(source)))).toBe(source);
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

test("a prompt size that no model takes counts as unreported", () => {
  const log = load(LOGS["claude-code"].replaceAll('"input_tokens":100,', '"input_tokens":1e300,'));
  expect(log.calls.map(({ promptTokens }) => promptTokens)).toEqual([0, 0]);
});

test("a field of the wrong type counts as absent, even one that cannot be made a string", () => {
  const message = { role: "bashExecution", command: { toString: 1 }, output: "ok" };
  expect(JSON.stringify(load(jsonl({ type: "session" }, { type: "message", message })).items)).toContain("$ \\nok");
});
