import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { commandLine } from "../../../test/support/cli.ts";
import { put, serviceOf } from "../../../test/support/installed.ts";
import { copilot } from "./index.ts";

const FILE = ".copilot/providers.json";
const provider = (name) => ({ name, baseUrl: `http://127.0.0.1:2/${name}/v1` });

test.each([
  ["no providers.json", {}, "leantail run copilot"],
  ["a providers.json that is cut short", { [FILE]: '{"providers": [' }, "not valid JSON"],
  [
    "hooks that are off",
    { [FILE]: JSON.stringify({ providers: [provider("a")] }), ".copilot/settings.json": '{"disableAllHooks": true}' },
    "disableAllHooks",
  ],
])("install copilot is refused in one line with %s", async (_, files, words) => {
  const cli = commandLine();
  for (const [name, text] of Object.entries(files)) put(cli.home, name, text);
  const { code, stderr } = await cli.run("install", "copilot", "--yes");
  expect([code > 0, stderr.trim().split("\n")]).toEqual([true, [expect.stringContaining(words)]]);
});

test("each provider gets its own base URL back, though the user has added one and changed their order", async () => {
  const cli = commandLine();
  serviceOf(cli);
  const read = () => JSON.parse(readFileSync(join(cli.home, FILE), "utf8")).providers;
  put(cli.home, FILE, JSON.stringify({ providers: ["a", "b"].map(provider) }));
  await cli.run("install", "copilot", "--yes");
  put(cli.home, FILE, JSON.stringify({ providers: [provider("c"), ...read().reverse()] }));
  await cli.run("install", "copilot", "--yes");
  expect(new Set(read().map(({ baseUrl }) => /\/installed\/copilot.*\/via\/(.+)/.exec(baseUrl)[1])).size).toBe(3);
  await cli.run("uninstall", "--now");
  expect(read()).toEqual(["c", "b", "a"].map(provider));
});

test("a model's limit in providers.json says when Copilot compacts, and run names install", () => {
  const { home } = commandLine();
  const models = [{ id: "big", wireModel: "big-2", provider: "a", maxPromptTokens: 100_000 }, { id: "other" }];
  put(home, FILE, JSON.stringify({ providers: [provider("a")], models }));
  const { settings, bypass } = copilot.plan({ args: [], env: {}, cwd: home, home });
  expect([settings.byModel, bypass]).toEqual([
    { "big-2": 78_000 },
    expect.stringContaining("leantail install copilot"),
  ]);
});
