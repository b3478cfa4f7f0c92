// How each agent is started, resumed and asked to compress, and how the model calls its shell.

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
export const CASES = {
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
    // Its terminal interface expands /compress to this.
    compress: ["/leantail:compress notes"],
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
