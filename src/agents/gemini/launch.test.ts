import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { scratchFolder } from "../../../test/support/scratch-home.ts";
import { gemini } from "./index.ts";

const PROXY = "http://127.0.0.1:1";
const chose = (selectedType) => ({ ".gemini/settings.json": JSON.stringify({ security: { auth: { selectedType } } }) });

function plan({ files = {}, env = {}, args = [] }) {
  const home = scratchFolder();
  for (const [name, text] of Object.entries({ "project/.keep": "", ...files })) {
    mkdirSync(dirname(join(home, name)), { recursive: true });
    writeFileSync(join(home, name), text);
  }
  return gemini.plan({ args, env: { LEANTAIL_SYSTEM_ROOT: home, ...env }, cwd: join(home, "project"), home });
}

const WITH_KEY = { GOOGLE_GEMINI_BASE_URL: PROXY, GEMINI_CLI_AUTH_OVERRIDE: "gemini-api-key" };

test.each([
  ["a key in the environment", { env: { GEMINI_API_KEY: "k" } }, WITH_KEY],
  ["a key in a .env file", { files: { ".gemini/.env": "\uFEFFGEMINI_API_KEY=k\r\n" } }, WITH_KEY],
  ["a key that was chosen", { files: chose("gemini-api-key") }, { GOOGLE_GEMINI_BASE_URL: PROXY }],
  ["no login yet", {}, { GOOGLE_GEMINI_BASE_URL: PROXY }],
  ["Vertex", { env: { GOOGLE_GENAI_USE_VERTEXAI: "true" } }, { GOOGLE_VERTEX_BASE_URL: PROXY }],
  ["a sandbox that is off", { env: { GEMINI_SANDBOX: "false" }, args: ["-s"] }, { GOOGLE_GEMINI_BASE_URL: PROXY }],
  ["a Python environment named .env", { files: { "project/.env/bin": "" } }, { GOOGLE_GEMINI_BASE_URL: PROXY }],
])("Gemini CLI is routed with %s", (_, given, env) => {
  const { bypass, connect } = plan(given);
  expect([bypass, connect({ baseUrl: () => PROXY }).env]).toEqual([undefined, env]);
});

test.each([
  [
    "a Google login, though a key is set",
    { files: chose("oauth-personal"), env: { GEMINI_API_KEY: "k" } },
    "Google login",
  ],
  ["Cloud Shell's login", { env: { CLOUD_SHELL: "true" } }, "Google login"],
  ["a base URL in a .env file", { files: { "project/.env": "GOOGLE_GEMINI_BASE_URL=https://a.example" } }, ".env sets"],
  ["a sandbox", { env: { GEMINI_SANDBOX: "podman" } }, "sandbox"],
])("Gemini CLI goes direct with %s, and the run says so", (_, given, words) => {
  expect(plan(given).bypass).toContain(words);
});
