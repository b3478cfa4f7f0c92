import { expect, test } from "vitest";
import { parse } from "yaml";
import { applyChange, holds, undoChange } from "./file-changes.ts";

const WANTED = {
  file: "/config.yaml",
  yaml: [
    { path: ["plugins", "enabled"], value: "ours", append: true },
    { path: ["context", "engine"], value: "ours" },
  ],
};
const SAVED_AS = [
  (text) => text,
  (text) => `\ufeff${text.replaceAll("\n", "\r\n")}`,
  (text) => text.trimEnd(),
  (text) => `\n\n${text}\n\n`,
];

test.each([
  "# Nothing yet.\n",
  "model: m # ours\n",
  "{model: m}\n",
  "plugins:\ncontext: # none\nmodel: m\n",
  "plugins: null\ncontext: {}\n",
  "plugins:\n    enabled: []\ncontext:\n    other: 1\n",
  'plugins: {enabled: [theirs]}\ncontext:\n  engine: "compressor"\n',
  "plugins:\n  # Why.\n  enabled:\n    - theirs # mine\n  disabled: []\ncontext:\n  engine:\n",
  "plugins:\n  disabled:\n  - ours-not\n",
])("YAML comes back byte for byte, however it was saved: %j", (clean) => {
  for (const source of SAVED_AS.map((save) => save(clean))) {
    const { text, change } = applyChange(source, WANTED);
    expect([holds(source, WANTED), holds(text, WANTED)]).toEqual([false, true]);
    expect(undoChange(text, change)).toBe(source);
  }
});

test("what was added since stays, even in a file that was written anew", () => {
  const { change } = applyChange("context: {engine: compressor}\n", WANTED);
  const rewritten = "# New.\ncontext:\n  engine: ours\n  more: 1\nplugins:\n  enabled:\n  - later\n  - ours\n";
  const rest = undoChange(rewritten, change);
  expect(parse(rest)).toEqual({ context: { engine: "compressor", more: 1 }, plugins: { enabled: ["later"] } });
  expect(rest).toContain("# New.");
});

test.each([
  ['key: "sk-secret\n', /^it is not valid YAML: [^-]*$/],
  ["plugins: all\n", "its plugins is not of the usual kind"],
])("%j is refused with its cause", (source, cause) => {
  expect(() => applyChange(source, WANTED)).toThrow(cause);
});
