import { appendFileSync, existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { CLI } from "../support/cli.ts";
import { summaryOf } from "../support/payloads.ts";
import { FORMATS } from "../support/wires.ts";
import { setUp } from "./set-up.ts";

const gemini = (env) => ({
  env: { METADATA_SERVER_DETECTION: "none", ...env },
  shell: (command) => ({ tool: "run_shell_command", input: { command } }),
});
const everyUpstream = (url) => Object.fromEntries(FORMATS.map((format) => [format, url]));
const START = ["gemini", "--skip-trust", "--yolo", "-m", "gemini-4-neon"];

test("Gemini CLI with only an API key evicts, recalls, compacts, searches, resumes and compresses", async () => {
  const { provider, cli, start, expectRecalled, lastCall } = await setUp(gemini({ GEMINI_API_KEY: "dummy" }));
  const run = (...args) => start(process.execPath, [CLI, "run", "--upstream", provider.url, ...START, ...args]);
  const first = await run("-p", "Read the files.");
  expectRecalled(first);
  expect(first.stdout + first.stderr).not.toContain("session_recall");
  expect(first.stderr).toMatch(/leantail: \d+ calls sent .* in place of .*\n$/);
  expect(lastCall().headers["x-goog-api-key"]).toBe("dummy");

  const summary = summaryOf(lastCall());
  await run("-r", "latest", "-p", "Anything else?");
  expect([summaryOf(lastCall()), provider.refusals]).toEqual([summary, []]);
  expect((await run("-r", "latest", "-p", "ctx:compress")).stdout).toMatch(/leantail (compressed|left) the context/);
  expect(await cli.json("sessions")).toMatchObject([{ title: expect.stringContaining("Read the files.") }]);
  expect(existsSync(join(cli.home, ".gemini/settings.json"))).toBe(false);
});

test("Gemini CLI on Vertex keeps the user's base URL and settings", async () => {
  const { provider, cli, start, expectRecalled, lastCall } = await setUp(gemini({ GOOGLE_API_KEY: "dummy" }));
  const [file, settings] = [
    join(cli.home, ".gemini/settings.json"),
    '{"security":{"auth":{"selectedType":"vertex-ai"}}}',
  ];
  mkdirSync(join(cli.home, ".gemini"));
  writeFileSync(file, settings);
  appendFileSync(join(cli.home, "config.yaml"), `upstreams: ${JSON.stringify(everyUpstream(provider.url))}`);
  const env = { GOOGLE_VERTEX_BASE_URL: `${provider.url}/mine` };
  expectRecalled(await start(process.execPath, [CLI, "run", ...START, "-p", "Read the files."], env));
  expect(lastCall().path).toMatch(/^\/mine\/v1beta1\/publishers\/google\/models\/gemini-4-neon:stream/);
  expect(readFileSync(file, "utf8")).toBe(settings);
});
