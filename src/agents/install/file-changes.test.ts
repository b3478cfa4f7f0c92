import fc from "fast-check";
import jsonc from "jsonc-parser";
import { parse } from "smol-toml";
import { describe, expect, test } from "vitest";
import { applyChange, holds, undoChange } from "./file-changes.ts";

const hook = (command) => ({ hooks: [{ type: "command", command }] });
const JSON_EDITS = {
  file: "/settings.json",
  json: [
    { path: ["env", "URL"], value: "http://ours" },
    { path: ["env", "HINT"], value: "1" },
    { path: ["hooks", "Stop"], value: hook("ours"), append: true },
    { path: ["hooks", "Start"], value: hook("ours"), append: true },
  ],
};
const tomlEdits = (path = ["url"]) => ({
  file: "/config.toml",
  toml: [
    { path, value: "http://ours" },
    { path: ["servers", "ours"], value: { command: "C:\\a 'b'", args: ["x"] } },
  ],
});
const SAVED_AS = {
  "as it is": (text) => text,
  "with CRLF and a byte-order mark": (text) => `\ufeff${text.replaceAll("\n", "\r\n")}`,
  "with no last line break": (text) => text.trimEnd(),
  "with blank lines around": (text) => `\n\n${text}\n\n`,
};

function expectRoundTrip(source, wanted) {
  const { text, change } = applyChange(source, wanted);
  expect([holds(source, wanted), holds(text, wanted)]).toEqual([false, true]);
  expect(undoChange(text, JSON.parse(JSON.stringify(change)))).toBe(source);
  if (source?.includes("\r\n") && source.trim()) expect(text).not.toMatch(/[^\r]\n/);
  return text;
}

describe.each(Object.entries(SAVED_AS))("a file saved %s", (_, save) => {
  test.each([
    "\n",
    "{}\n",
    "{\n  // nothing yet\n}\n",
    '{"env":{},"hooks":{"Stop":[ ]}}\n',
    '{\n\t"env": {\n\t\t"URL": "http:\\/\\/theirs" // the gateway\n\t}, /* why */\n\t"n": 12345678901234567890\n}\n',
    '{\n    "hooks": { "Stop": [{ "hooks": [{ "command": "theirs" }] },] },\n    "env": null,\n}\n',
  ])("gets its JSON back byte for byte: %j", (source) => {
    const text = expectRoundTrip(save(source), JSON_EDITS);
    for (const comment of source.match(/(?<!\\)\/[/*] .*/g) ?? []) expect(text).toContain(comment.slice(0, 6));
  });

  test.each([
    ["\n", undefined],
    ['#:schema x\n# url = "http://theirs"\nmodel = "m"\n\n[servers.theirs]\nargs = ["x"]\n', undefined],
    ["other = 'http://theirs'\nurl='http://theirs' # mine\n[servers]\n", undefined],
    ['[p.a]\nurl = "http://theirs"\n[p."b.c"]\nurl = "http://theirs"\nn = 9007199254740993\n', ["p", "b.c", "url"]],
    ['p = { a = { url = "http://theirs" } }\nday = 2026-01-01\n', ["p", "a", "url"]],
  ])("gets its TOML back byte for byte: %j", (source, path) => {
    expectRoundTrip(save(source), tomlEdits(path));
  });
});

test("any JSON object comes back byte for byte, and keeps its other values meanwhile", () => {
  const layout = fc.constantFrom(0, 2, "\t");
  const others = fc.dictionary(fc.stringMatching(/^[a-z]{1,2}$/), fc.jsonValue({ maxDepth: 2 }), {
    noNullPrototype: true,
  });
  fc.assert(
    fc.property(others, others, layout, (top, env, indent) => {
      const source = JSON.stringify({ ...top, env }, null, indent);
      expect(JSON.parse(expectRoundTrip(source, JSON_EDITS))).toMatchObject(JSON.parse(source));
    }),
    { seed: 15, numRuns: 150 },
  );
});

test("a file that did not exist goes again, unless the user has put something in it", () => {
  for (const wanted of [JSON_EDITS, tomlEdits()]) expectRoundTrip(undefined, wanted);
  const { text, change } = applyChange(undefined, JSON_EDITS);
  expect(JSON.parse(undoChange(text.replace("{", '{"model": "m",'), change))).toEqual({ model: "m" });
});

test("what the user has changed, added or formatted since stays", () => {
  const { text, change } = applyChange('{"env": {"URL": "http://theirs"}}', JSON_EDITS);
  const edited = jsonc.parse(text);
  Object.assign(edited.env, { URL: "http://newer", MORE: "x" });
  edited.hooks.Stop[0].hooks.push({ command: "beside" });
  edited.hooks.Start[0].hooks[0].timeout = 5;
  edited.hooks.Start.push(hook("after"));
  expect(JSON.parse(undoChange(JSON.stringify(edited, null, 4), change))).toEqual({
    env: { URL: "http://newer", MORE: "x" },
    hooks: { Stop: [{ hooks: [{ command: "beside" }] }], Start: [hook("after")] },
  });

  const toml = applyChange('model = "m"\n', tomlEdits());
  const rest = undoChange(`# top\n${toml.text}enabled = true\n\n# mine\n[projects.x]\ntrust = 1\n`, toml.change);
  expect(rest).toBe('# top\nmodel = "m"\n\n# mine\n[projects.x]\ntrust = 1\n');
  expect(parse(rest).servers).toBeUndefined();
});

test.each([
  ['{\n"key": "sk-secret" "b": 1}', JSON_EDITS, "it is not valid JSON: comma expected on line 2"],
  ["[]", JSON_EDITS, "it does not hold a JSON object"],
  ['{"env": "x"}', JSON_EDITS, "its env is not an object"],
  ['{"env": {}, "env": {}}', JSON_EDITS, "twice"],
  ['a = 1\nkey = "sk-secret', tomlEdits(), /^it is not valid TOML: [^"]* on line 2$/],
  ["servers = { a = 1 }", tomlEdits(), "its servers.ours cannot be set"],
])("%j is refused with its cause", (source, wanted, cause) => {
  expect(() => applyChange(source, wanted)).toThrow(cause);
});
