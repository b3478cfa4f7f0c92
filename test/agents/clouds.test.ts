import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { CLI } from "../support/cli.ts";
import { awsVariables, CLOUD_KEY, NO_METADATA, startCloud } from "../support/clouds/cloud.ts";
import { put, serviceOf } from "../support/installed.ts";
import { serve } from "../support/proxy.ts";
import { CASES } from "./cases.ts";
import { setUp } from "./set-up.ts";

const { ANTHROPIC_API_KEY: _, ...QUIET } = CASES["Claude Code"].env;
const CLAUDE = {
  ...CASES["Claude Code"],
  env: { ...QUIET, ...NO_METADATA },
  script: { prose: 12_000 },
  timeout: 60_000,
};
// A key for Anthropic's own API is often left in the shell. The scripted cloud refuses a request that has it too.
const SIGNING = { ...awsVariables(), ANTHROPIC_API_KEY: "sk-ant-dummy" };

/** The user's own variables for each mode, the name of its base URL's, and who the cloud should see. */
const MODES = {
  bedrock: [{ CLAUDE_CODE_USE_BEDROCK: "1", ...SIGNING }, "ANTHROPIC_BEDROCK_BASE_URL", "AKIDFIRST"],
  mantle: [{ CLAUDE_CODE_USE_MANTLE: "1", ...SIGNING }, "ANTHROPIC_BEDROCK_MANTLE_BASE_URL", "AKIDFIRST"],
  "anthropic-aws": [
    { CLAUDE_CODE_USE_ANTHROPIC_AWS: "1", ANTHROPIC_AWS_WORKSPACE_ID: "wrkspc_dummy", ...SIGNING },
    "ANTHROPIC_AWS_BASE_URL",
    "AKIDFIRST",
  ],
  // This sends the token as Google's sign-in would, which loopback cannot reach.
  vertex: [
    {
      CLAUDE_CODE_USE_VERTEX: "1",
      ANTHROPIC_VERTEX_PROJECT_ID: "dummy",
      CLAUDE_CODE_SKIP_VERTEX_AUTH: "1",
      ANTHROPIC_AUTH_TOKEN: CLOUD_KEY,
    },
    "ANTHROPIC_VERTEX_BASE_URL",
    CLOUD_KEY,
  ],
  foundry: [
    { CLAUDE_CODE_USE_FOUNDRY: "1", ANTHROPIC_FOUNDRY_API_KEY: CLOUD_KEY },
    "ANTHROPIC_FOUNDRY_BASE_URL",
    CLOUD_KEY,
  ],
};

const callers = ({ received }) => [...new Set(received.map(({ keyId }) => keyId))];

test.each(Object.keys(MODES))("Claude Code on %s is routed by run, and cuts and recalls", async (name) => {
  const [env, baseUrl, keyId] = MODES[name];
  const { provider, cli, start, expectRecalled } = await setUp(CLAUDE);
  const cloud = await startCloud(name, { provider });
  const command = [CLI, "run", "claude", ...CLAUDE.start, "Read the files."];
  const ran = await start(process.execPath, command, { ...env, [baseUrl]: cloud.base });
  expectRecalled(ran);
  expect([cloud.refusals, callers(cloud)]).toEqual([[], [keyId]]);
  expect(ran.stderr).toMatch(/leantail: \d+ calls sent .* in place of .*\n$/);
  expect((await cli.json("stats")).billed.dollars).toBeGreaterThan(0);
});

test("an installed Claude Code on Bedrock is signed for as whoever each shell is, and is uninstalled", async () => {
  const { provider, cli, start, expectRecalled } = await setUp(CLAUDE);
  const cloud = await startCloud("bedrock", { provider });
  serviceOf(cli);
  const env = { CLAUDE_CODE_USE_BEDROCK: "1", ANTHROPIC_BEDROCK_BASE_URL: cloud.base };
  const settings = JSON.stringify({ env }, null, 2);
  put(cli.home, ".claude/settings.json", settings);
  await start(process.execPath, [CLI, "install", "claude", "--yes"]);
  const bare = (prompt, variables) => start("claude", [...CLAUDE.start, prompt], variables);

  expectRecalled(await bare("Read the files.", awsVariables()));
  expect([cloud.refusals, callers(cloud)]).toEqual([[], ["AKIDFIRST"]]);
  // leantail's own reply has to come in frames too.
  expect((await bare("ctx:status", awsVariables())).stdout).toContain("leantail");

  provider.script = () => ({ text: "Hello." });
  await bare("Hello.", awsVariables("AKIDSECOND", "eu-west-3"));
  expect(cloud.received.at(-1)).toMatchObject({ keyId: "AKIDSECOND", region: "eu-west-3" });

  await start(process.execPath, [CLI, "uninstall", "--now"]);
  expect(readFileSync(join(cli.home, ".claude/settings.json"), "utf8")).toBe(settings);
});

test("Claude Code on Bedrock with an API key and only a base URL recalls inside the stream of frames", async () => {
  const { provider, cli, start, expectRecalled } = await setUp(CLAUDE);
  const cloud = await startCloud("bedrock", { provider });
  const { url } = await serve(cli, "--upstream", cloud.url);
  const env = { CLAUDE_CODE_USE_BEDROCK: "1", AWS_BEARER_TOKEN_BEDROCK: CLOUD_KEY, ANTHROPIC_BEDROCK_BASE_URL: url };
  const model = provider.script;
  // With a key it first probes which models it may use.
  provider.script = (call) => (call.request.max_tokens === 1 ? { text: "." } : model(call));
  expectRecalled(await start("claude", [...CLAUDE.start, "Read the files."], env));
  expect(cloud.refusals).toEqual([]);
});

test("with no AWS credentials, Claude Code says so at once", async () => {
  const { provider, start } = await setUp(CLAUDE);
  const cloud = await startCloud("bedrock", { provider });
  const env = { CLAUDE_CODE_USE_BEDROCK: "1", ANTHROPIC_BEDROCK_BASE_URL: cloud.base, ANTHROPIC_MODEL: "sonnet" };
  const ran = start(process.execPath, [CLI, "run", "claude", "-p", "Hello."], env);
  await expect(ran).rejects.toThrow("leantail: cannot find your AWS credentials");
  expect(cloud.received).toEqual([]);
});
