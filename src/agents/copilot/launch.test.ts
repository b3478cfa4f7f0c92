import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { scratchFolder } from "../../../test/support/scratch-home.ts";
import { copilot } from "./index.ts";

const ID = "0cb916db-26aa-40f2-86b5-1ba81b225fd2";
const OWN = { COPILOT_PROVIDER_BASE_URL: "http://127.0.0.1:2/v1" };

function connect(args, { env = {}, home = scratchFolder() } = {}) {
  const plan = copilot.plan({ args, env: { ...OWN, ...env }, cwd: "/project", home });
  const wired = plan.connect({ baseUrl: (provider) => `http://proxy/${provider}` });
  return { args: wired.args, headers: wired.env.COPILOT_PROVIDER_HEADERS };
}

test("Copilot CLI goes direct on GitHub's models, and the run says so", () => {
  const plan = (env) => copilot.plan({ args: [], env, cwd: "/project", home: scratchFolder() });
  expect(plan({}).bypass).toContain("COPILOT_PROVIDER_BASE_URL");
  const { bypass, baseUrls, settings } = plan({ ...OWN, COPILOT_PROVIDER_MAX_PROMPT_TOKENS: "200000" });
  expect([bypass, [...baseUrls], settings]).toEqual([
    undefined,
    [["openai", "http://127.0.0.1:2/v1"]],
    { window: 2e5 },
  ]);
});

test("a new session's label is the id that Copilot is given, after the user's own headers", () => {
  const { args, headers } = connect(["-p", "--continue"], { env: { COPILOT_PROVIDER_HEADERS: "a: b" } });
  const id = args[0].replace("--session-id=", "");
  expect([id.length, args.slice(1), headers]).toEqual([36, ["-p", "--continue"], `a: b\nx-leantail-session: ${id}`]);
});

test.each([[`--resume=${ID}`], ["-r", ID], ["--session-id", ID]])("%s names the label", (...flags) => {
  const args = [...flags, "-p", "hi"];
  expect(connect(args)).toEqual({ args, headers: `x-leantail-session: ${ID}` });
});

test.each([
  ["in a terminal", [`--resume=${ID}`]],
  ["for a session that is resumed by name", ["--resume", "my feature", "-p", "hi"]],
  ["with nothing to continue in this folder", ["--continue", "-p", "hi"]],
  ["where the user has set one", ["-p", "hi"], { COPILOT_PROVIDER_HEADERS: "X-Leantail-Session: mine" }],
])("no label is added %s", (_, args, env) => {
  expect(connect(args, { env })).toEqual({ args, headers: undefined });
});

test("--continue resumes the last session of this folder, under its label", () => {
  const home = scratchFolder();
  const sessions = {
    older: "cwd: /project\nupdated_at: 2026-01-01T10:00:00.000Z",
    [ID]: "cwd: /project\nupdated_at: 2026-01-02T10:00:00.000Z",
    elsewhere: "cwd: /other\nupdated_at: 2026-01-03T10:00:00.000Z",
    damaged: "cwd: [",
  };
  for (const [id, text] of Object.entries(sessions)) {
    mkdirSync(join(home, ".copilot/session-state", id), { recursive: true });
    writeFileSync(join(home, ".copilot/session-state", id, "workspace.yaml"), text);
  }
  expect(connect(["--continue", "-p", "hi"], { home })).toEqual({
    args: [`--resume=${ID}`, "-p", "hi"],
    headers: `x-leantail-session: ${ID}`,
  });
});
