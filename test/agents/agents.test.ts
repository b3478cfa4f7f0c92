import { execFile } from "node:child_process";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { networkInterfaces } from "node:os";
import { dirname, join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { CLI, commandLine } from "../support/cli.ts";
import { output, summaryOf } from "../support/payloads.ts";
import { startProvider } from "../support/provider.ts";
import { scratchFolder } from "../support/scratch-home.ts";
import { scriptedModel } from "./scripted-model.ts";

// The agents are real, and so are their tool calls. The model is a script.

beforeAll(() => expect(Object.keys(networkInterfaces()), "run these with npm run test:agents").toEqual(["lo"]));

const CONFIG =
  "compression: {threshold_tokens: 50000}\neviction: {min_age_turns: 2, protect_last_n: 2, min_tokens: 1000}\n";
const bash = (tool) => (command) => ({ tool, input: { command, description: "Read a file" } });

const CODEX_QUIET = [
  "check_for_update_on_startup",
  "analytics.enabled",
  "feedback.enabled",
  "features.plugins",
  "features.apps",
];
const codex = (more) => ({
  name: "codex",
  env: { CODEX_API_KEY: "dummy" },
  start: [
    "exec",
    "--skip-git-repo-check",
    "-s",
    "danger-full-access",
    ...CODEX_QUIET.flatMap((key) => ["-c", `${key}=false`]),
  ],
  resume: ["resume", "--last"],
  compress: ["ctx:compress"],
  ...more,
});
const OPENCODE_QUIET = ["AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD"].map((name) => [`OPENCODE_DISABLE_${name}`, "1"]);
const opencode = (model, more) => ({
  name: "opencode",
  env: { ANTHROPIC_API_KEY: "dummy", npm_config_offline: "true", ...Object.fromEntries(OPENCODE_QUIET) },
  start: ["run", "-m", model, "--title", "test"],
  resume: ["-c"],
  compress: ["--command", "compress", "notes"],
  shell: bash("bash"),
  ...more,
});
const pi = (provider, model, more) => ({
  name: "pi",
  env: { ANTHROPIC_API_KEY: "dummy", PI_OFFLINE: "1", PI_TELEMETRY: "0", PI_SKIP_VERSION_CHECK: "1" },
  start: ["--provider", provider, "--model", model, "-p"],
  resume: ["-c"],
  compress: ["/compress notes"],
  shell: bash("bash"),
  ...more,
});

/** Where a case has `settings`, the user's own file names the provider, and leantail is given no upstream. */
const CASES = {
  "Claude Code": {
    name: "claude",
    env: {
      ANTHROPIC_API_KEY: "dummy",
      DISABLE_AUTOUPDATER: "1",
      DISABLE_TELEMETRY: "1",
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
    },
    settings: (url) => [".claude/settings.json", JSON.stringify({ env: { ANTHROPIC_BASE_URL: url } })],
    start: ["--allowedTools=Bash", "-p"],
    resume: ["-c"],
    compress: ["/compress notes"],
    shell: bash("Bash"),
  },
  Codex: codex({
    shell: (cmd) => ({ tool: "exec", input: `text((await tools.exec_command(${JSON.stringify({ cmd })})).output)` }),
  }),
  "Codex with a provider of the user's": codex({
    settings: (url) => [
      ".codex/config.toml",
      `model = "gpt-5.5"\nmodel_provider = "mine"\n[model_providers.mine]\nname = "mine"\nbase_url = "${url}/v1"\nenv_key = "CODEX_API_KEY"\n`,
    ],
    shell: (cmd) => ({ tool: "exec_command", input: { cmd } }),
  }),
  opencode: opencode("anthropic/claude-sonnet-4-5"),
  "opencode with a provider of the user's": opencode("mine/big", {
    settings: (url) => [
      ".config/opencode/opencode.json",
      JSON.stringify({
        $schema: "https://opencode.ai/config.json",
        provider: {
          mine: {
            npm: "@ai-sdk/openai-compatible",
            options: { baseURL: `${url}/v1`, apiKey: "dummy" },
            models: { big: {} },
          },
        },
      }),
    ],
  }),
  pi: pi("anthropic", "claude-sonnet-4-5"),
  "pi with a provider of the user's": pi("mine", "big", {
    settings: (url) => [
      ".pi/agent/models.json",
      JSON.stringify({
        providers: {
          mine: { baseUrl: `${url}/v1`, api: "openai-responses", apiKey: "dummy", models: [{ id: "big" }] },
        },
      }),
    ],
  }),
};

test.each(Object.entries(CASES))("%s evicts, recalls, compacts, searches, resumes and compresses", async (_, agent) => {
  const { script, seen } = scriptedModel(agent.shell);
  const provider = await startProvider({ script });
  const { home, env, json } = commandLine();
  const cwd = scratchFolder();
  writeFileSync(join(home, "config.yaml"), CONFIG);
  for (let file = 0; file < 32; file++)
    writeFileSync(join(cwd, `file${file}.txt`), output(`file ${file}`, 2500, `needle${file}z 文字 buried`));
  const [settingsFile, settings] = agent.settings?.(provider.url) ?? [];
  if (settingsFile) {
    mkdirSync(dirname(join(home, settingsFile)), { recursive: true });
    writeFileSync(join(home, settingsFile), settings);
  }

  const PATH = [join(import.meta.dirname, "node_modules/.bin"), dirname(process.execPath), "/usr/bin", "/bin"].join(
    ":",
  );
  const command = [CLI, "run", ...(settingsFile ? [] : ["--upstream", provider.url]), agent.name, ...agent.start];
  const run = (...args) =>
    new Promise((resolve, reject) => {
      const options = { cwd, env: { ...env, ...agent.env, PATH }, timeout: 90_000, maxBuffer: 1e8 };
      const done = (error, stdout, stderr) =>
        error ? reject(new Error(`${stdout.slice(-2000)}\n${stderr.slice(-2000)}`)) : resolve({ stdout, stderr });
      execFile(process.execPath, [...command, ...args], options, done).stdin.end();
    });
  const lastCall = () => provider.received.findLast(({ request }) => request);

  const first = await run("Read the files.");
  expect(provider.refusals).toEqual([]);
  expect(first.stdout).toContain("ALL DONE");
  expect(first.stderr).toMatch(/leantail: \d+ calls sent .* in place of .*\n$/);
  expect(seen.original).toContain(readFileSync(join(cwd, "file0.txt"), "utf8"));
  expect(seen.recalled).toContain(seen.original);
  expect(seen.found).toContain("needle1z 文字 buried");

  const [summary, calls] = [summaryOf(lastCall()), provider.received.length];
  await run(...agent.resume, "Anything else?");
  expect(provider.received.length).toBeGreaterThan(calls);
  expect(summaryOf(lastCall())).toBe(summary);

  const before = lastCall();
  expect((await run(...agent.resume, ...agent.compress)).stdout).toMatch(
    /leantail (compressed|left) the context.*\d → [\d,]+ tokens/,
  );
  expect(lastCall()).toBe(before);
  await run(...agent.resume, "Go on.");
  expect(provider.refusals).toEqual([]);
  expect(await json("sessions")).toMatchObject([
    { id: expect.not.stringMatching(/^s_/), title: expect.stringContaining("Read the files.") },
  ]);
  if (settingsFile) expect(readFileSync(join(home, settingsFile), "utf8")).toContain(settings);
});
