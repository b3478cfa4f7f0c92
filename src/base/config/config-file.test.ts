import { readFileSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { scratchFile } from "../../../test/support/scratch-home.ts";
import { readConfigFile } from "./config-file.ts";
import { setSetting } from "./edit-settings.ts";
import { getSetting } from "./get-setting.ts";

function fileWith(source) {
  const file = scratchFile("config.yaml");
  writeFileSync(file, source);
  return file;
}

test("a missing or empty file gives the defaults", () => {
  const { config, warnings } = readConfigFile(scratchFile("none.yaml"));
  expect(config.compression).toMatchObject({
    enabled: true,
    tail_mode: "lean",
    threshold: 0.5,
    target_ratio: 0.2,
    early: true,
  });
  expect(warnings).toEqual([]);
  expect(readConfigFile(fileWith("# nothing yet\ncompression:\n")).config).toEqual(config);
});

test.each(["\n", "\r\n", "\r"])("lines may end in %j", (end) => {
  const { config } = readConfigFile(fileWith(["# mine", "compression:", "  tail_mode: legacy"].join(end)));
  expect(config.compression.tail_mode).toBe("legacy");
});

test("a Hermes file loads, and its unused keys are listed once", () => {
  const source =
    "model: x\nterminal: {backend: local}\ncompression:\n  threshold_tokens: null\n  protect_last_n: 20\n  protect_first_n: 3\n  hygiene_timeout_seconds: 30\n";
  const { config, warnings } = readConfigFile(fileWith(source));
  expect(config.compression.protect_last_n).toBe(20);
  expect(warnings).toEqual([
    "these Hermes settings have no effect here: compression.protect_first_n, compression.hygiene_timeout_seconds",
  ]);
});

test.each([
  ["compression: {tail_mode: thin}", 'compression.tail_mode must be lean or legacy, not "thin"'],
  ["compression: {threshold: 50}", "compression.threshold must be a number from 0.001 to 1, not 50"],
  ["eviction: {tools: {Bash: {evict: 3}}}", "eviction.tools.Bash.evict must be true or false, not 3"],
  ["compression: [", /config.yaml: .* line 1/],
])("%s is refused", (source, message) => {
  expect(() => readConfigFile(fileWith(source))).toThrow(message);
});

test("an unknown key warns, and names the nearest", () => {
  expect(readConfigFile(fileWith("eviction: {min_token: 5}")).warnings).toEqual([
    "unknown setting eviction.min_token; did you mean eviction.min_tokens?",
  ]);
});

test.each(["\n", "\r\n"])("setting a key keeps comments and %j line ends", async (end) => {
  const lines = ["# mine", "compression:", "  tail_mode: lean # for now", "", "other: 1", ""];
  const file = fileWith(`\ufeff${lines.join(end)}`);
  await setSetting({ file, key: "compression.tail_mode", value: "legacy" });
  expect(readFileSync(file, "utf8")).toBe(lines.join(end).replace("lean", "legacy"));
});

test("a model's name may hold dots", async () => {
  const file = scratchFile("config.yaml");
  await setSetting({ file, key: "models.gpt-5.5.context_length", value: "300000" });
  const { config } = readConfigFile(file);
  expect(config.models).toEqual({ "gpt-5.5": { context_length: 300_000 } });
  expect(getSetting(config, "models.gpt-5.5.context_length")).toBe(300_000);
});

test("a bad value or key leaves the file as it was", async () => {
  const file = fileWith("# mine\n");
  await expect(setSetting({ file, key: "eviction.timing", value: "never" })).rejects.toThrow("priced or always");
  await expect(setSetting({ file, key: "compression.tailmode", value: "lean" })).rejects.toThrow(
    "did you mean compression.tail_mode?",
  );
  expect(readFileSync(file, "utf8")).toBe("# mine\n");
});

test("a map is merged into its section, and an unknown key in it is refused", async () => {
  const file = fileWith("compression:\n  tail_mode: legacy # mine\n");
  await setSetting({ file, key: "compression", value: "{early: false}" });
  await expect(setSetting({ file, key: "eviction", value: "{min_tokns: 5}" })).rejects.toThrow("did you mean");
  expect(readFileSync(file, "utf8")).toBe("compression:\n  tail_mode: legacy # mine\n  early: false\n");
});

test.each([
  "compression: &loop\n  more: *loop\n",
  "compression: &loop\n  <<: *loop\n",
  "models: &loop { a: { b: [*loop] } }\n",
])("an alias that refers to itself is named: %j", async (source) => {
  const file = fileWith(source);
  expect(() => readConfigFile(file)).toThrow(`${file}: the alias *loop stands inside what it refers to`);
  await expect(setSetting({ file, key: "mode", value: "watch" })).rejects.toThrow("the alias *loop");
  expect(readFileSync(file, "utf8")).toBe(source);
});
