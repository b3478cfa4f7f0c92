import { mkdirSync, readFileSync, realpathSync, symlinkSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { expect, test } from "vitest";
import { scratchFolder } from "../../../test/support/scratch-home.ts";
import { readConfigFile } from "./config-file.ts";
import { setSetting } from "./edit-settings.ts";
import { getSetting } from "./get-setting.ts";
import { parseConfig } from "./parse-config.ts";
import { settingsIn, withEverywhere } from "./projects.ts";

const read = (settings) => parseConfig(settings).config;
const holds = (pattern, folder) =>
  settingsIn(read({ projects: { [pattern]: { mode: "off" } } }), folder).mode === "off";

test.each([
  ["/code/app", ["/code/app", "/code/app/", "/code/app/src"], ["/code/app2", "/code", "/code/app/../b", undefined]],
  ["/code/**", ["/code", "/code/.a/b"], ["/codex"]],
  ["/code/*-api/", ["/code/pay-api", "/code/pay-api/src"], ["/code", "/code/a/pay-api"]],
  ["**/vendor", ["/a/b/vendor", "/vendor/c"], ["/a/vendors"]],
  ["/code/[id] (old)", ["/code/[id] (old)"], ["/code/other"]],
  ["~/code/**", [join(homedir(), "code/app")], ["/code/app", homedir()]],
  ["~", [homedir(), join(homedir(), "a")], ["/elsewhere"]],
  ["C:\\code\\*", ["C:\\code\\app"], ["C:\\other"]],
])("the project %s holds in its folders and in no other", (pattern, inside, outside) => {
  expect([...inside, ...outside].filter((folder) => holds(pattern, folder))).toEqual(inside);
});

test("a project that is named through a link holds in the real folder", () => {
  const root = realpathSync(scratchFolder());
  mkdirSync(join(root, "real"));
  symlinkSync(join(root, "real"), join(root, "link"));
  expect(holds(join(root, "link/*"), join(root, "real/app"))).toBe(true);
});

test("a deeper project wins key by key, and a summary model is taken whole", () => {
  const config = read({
    compression: { tail_mode: "legacy" },
    eviction: { tools: { a: { evict: false } } },
    auxiliary: { compression: { model: "one", api_key: "secret" } },
    projects: {
      "/code/app": { compression: { threshold: 0.3 }, eviction: { min_age_turns: 2, tools: { b: { min_tokens: 9 } } } },
      "/code/**": {
        compression: { threshold: 0.9, early: false },
        cache: { marks: true },
        auxiliary: { compression: { model: "two", base_url: "http://127.0.0.1:9" } },
      },
    },
  });
  const here = settingsIn(config, "/code/app");
  expect(here.compression).toMatchObject({ tail_mode: "legacy", threshold: 0.3, early: false });
  expect(here.eviction).toMatchObject({ keep_files_turns: 2, tools: { a: { evict: false }, b: { min_tokens: 9 } } });
  expect([here.auxiliary.compression.model, here.auxiliary.compression.api_key]).toEqual(["two", undefined]);
  expect(settingsIn(withEverywhere(config, { cache: { marks: false } }), "/code").cache.marks).toBe(false);
});

test("what cannot differ by folder, a bad value and a relative folder are refused by name", () => {
  for (const key of ["models", "limits", "upstreams", "retention", "tenants", "projects"])
    expect(() => read({ projects: { "/a": { [key]: {} } } })).toThrow(`projects./a.${key} cannot differ by folder`);
  expect(() => read({ projects: { "/a": { recall: { scope: "all" } } } })).toThrow("projects./a.recall.scope must be");
  expect(() => read({ projects: { code: { mode: "off" } } })).toThrow('not "code"');
  expect(parseConfig({ projects: { "/a": { recall: { scop: 1 } } } }).warnings).toEqual([
    "unknown setting projects./a.recall.scop; did you mean projects./a.recall.scope?",
  ]);
});

test("a project's setting is set and read by a dotted key, though its folder has dots", async () => {
  const [file, key] = [join(scratchFolder(), "config.yaml"), "projects.~/.cache/my.app/**.recall.scope"];
  await setSetting({ file, key, value: "project" });
  await setSetting({ file, key: "projects./b", value: "{ mode: watch }" });
  const { config } = readConfigFile(file);
  expect(config.projects).toEqual({ "~/.cache/my.app/**": { recall: { scope: "project" } }, "/b": { mode: "watch" } });
  expect(getSetting(config, key)).toBe("project");
  const before = readFileSync(file, "utf8");
  await expect(setSetting({ file, key: "projects./b.retention.days", value: "1" })).rejects.toThrow("cannot differ");
  expect(readFileSync(file, "utf8")).toBe(before);
});
