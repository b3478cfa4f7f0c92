import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { AGENTS } from "../../src/agents/index.ts";
import { forSideWork } from "../../src/serve/aws/variables.ts";
import { commandLine } from "../support/cli.ts";
import { awsVariables, CLOUD_KEY, NO_METADATA, startCloud } from "../support/clouds/cloud.ts";
import { BEARER, invokeBody, invokePath } from "../support/clouds/set-up.ts";
import { put, runHook, serviceOf } from "../support/installed.ts";
import { startProvider } from "../support/provider.ts";
import { post, serve } from "../support/proxy.ts";
import { scratchFolder } from "../support/scratch-home.ts";

// The real Claude Code is in test/agents. Here its plan is read, or a small script stands in for it.

const SETTINGS = ".claude/settings.json";
const MANAGED = "etc/claude-code/managed-settings.json";
const BEDROCK = { CLAUDE_CODE_USE_BEDROCK: "1" };
const INVOKE = invokePath("invoke");

function planWith(env, files = {}) {
  const home = scratchFolder();
  for (const [name, content] of Object.entries(files)) put(home, name, JSON.stringify(content));
  const plan = AGENTS.claude.plan({
    args: [],
    env: { ...env, LEANTAIL_SYSTEM_ROOT: home },
    cwd: join(home, "work"),
    home,
  });
  const {
    CLAUDE_CODE_GATEWAY_HINT_HEADERS: _,
    LEANTAIL_RUN: __,
    ...set
  } = plan.connect({ baseUrl: String, folder: home }).env;
  return { ...plan, set };
}

const SIGNED = { ANTHROPIC_BEDROCK_BASE_URL: "bedrock", CLAUDE_CODE_SKIP_BEDROCK_AUTH: "1" };

test.each([
  ["the shell", BEDROCK, {}, SIGNED],
  ["the user's settings", {}, { [SETTINGS]: { env: { CLAUDE_CODE_USE_BEDROCK: 1 } } }, SIGNED],
  ["a project's settings", {}, { "work/.claude/settings.local.json": { env: BEDROCK } }, SIGNED],
  ["an administrator's settings", {}, { [MANAGED]: { env: BEDROCK } }, SIGNED],
  [
    "settings that turn it off",
    BEDROCK,
    { [SETTINGS]: { env: { CLAUDE_CODE_USE_BEDROCK: "0" } } },
    { ANTHROPIC_BASE_URL: "anthropic" },
  ],
  ["a bearer key", { ...BEDROCK, AWS_BEARER_TOKEN_BEDROCK: CLOUD_KEY }, {}, { ANTHROPIC_BEDROCK_BASE_URL: "bedrock" }],
  [
    "a gateway that signs",
    { ...BEDROCK, CLAUDE_CODE_SKIP_BEDROCK_AUTH: "true" },
    {},
    { ANTHROPIC_BEDROCK_BASE_URL: "bedrock" },
  ],
  [
    "Bedrock with Mantle",
    { ...BEDROCK, CLAUDE_CODE_USE_MANTLE: "1" },
    {},
    { ...SIGNED, ANTHROPIC_BEDROCK_MANTLE_BASE_URL: "mantle", CLAUDE_CODE_SKIP_MANTLE_AUTH: "1" },
  ],
])("the cloud is noticed and routed with %s", (_, env, files, set) => {
  expect(planWith(env, files).set).toEqual(set);
});

test("Foundry's resource becomes the upstream, and is unset, as it may not stand beside a base URL", () => {
  const { baseUrls, set } = planWith({ CLAUDE_CODE_USE_FOUNDRY: "1", ANTHROPIC_FOUNDRY_RESOURCE: "mine" });
  expect([[...baseUrls], set]).toEqual([
    [["foundry", "https://mine.services.ai.azure.com/anthropic"]],
    { ANTHROPIC_FOUNDRY_BASE_URL: "foundry", ANTHROPIC_FOUNDRY_RESOURCE: "" },
  ]);
});

test.each([
  [{ [MANAGED]: { env: { ANTHROPIC_BEDROCK_BASE_URL: "http://127.0.0.1:1" } } }, "sets ANTHROPIC_BEDROCK_BASE_URL"],
  [{ [SETTINGS]: { awsCredentialExport: "print-keys" } }, "awsCredentialExport"],
])("with %j, routing would break its requests, so it is told to go direct", (files, why) => {
  expect(planWith(BEDROCK, files)).toMatchObject({ clouds: [], bypass: expect.stringContaining(why) });
});

test("the small model keeps a region of its own", () => {
  const variables = { AWS_REGION: "eu-west-3", ANTHROPIC_SMALL_FAST_MODEL_AWS_REGION: "us-west-2" };
  const regions = ["claude-haiku-4-5", "claude-opus-5-6"].map((model) => forSideWork(variables, model).AWS_REGION);
  expect(regions).toEqual(["us-west-2", "eu-west-3"]);
});

async function onBedrock() {
  const [cli, cloud] = [commandLine(), await startCloud("bedrock")];
  const source = `
    const base = process.env.ANTHROPIC_BEDROCK_BASE_URL;
    const init = { method: "POST", headers: { "x-api-key": "sk-ant-dummy" }, body: ${JSON.stringify(JSON.stringify(invokeBody(1)))} };
    if (process.argv.includes("--version")) console.log("2.1");
    else fetch(base + "${INVOKE}", init).then(({ status }) => console.log(JSON.stringify({ base, status })));`;
  put(cli.home, "bin/claude", `#!${process.execPath}\n${source}`, { mode: 0o755 });
  // Should the routing fail, nothing may reach AWS.
  put(cli.home, "config.yaml", JSON.stringify({ upstreams: { bedrock: cloud.url } }));
  Object.assign(cli.env, NO_METADATA, { PATH: join(cli.home, "bin") });
  return { cli, cloud };
}

test("run signs as the agent's settings say, with a secret of its own, and not towards another proxy's upstream", async () => {
  const [{ cli, cloud }, other] = [await onBedrock(), await startProvider()];
  await serve(cli, "--upstream", other.url);
  Object.assign(cli.env, awsVariables());
  put(cli.home, SETTINGS, JSON.stringify({ env: { ...BEDROCK, ...awsVariables("AKIDSECOND", "eu-west-3") } }));
  const runs = [await cli.run("run", "claude"), await cli.run("run", "claude")].map(({ stdout }) => JSON.parse(stdout));
  const signed = { keyId: "AKIDSECOND", region: "eu-west-3" };
  expect([runs, cloud.received, other.received]).toMatchObject([
    [{ status: 200 }, { status: 200 }],
    [signed, signed],
    [],
  ]);
  const [first, second] = runs.map(({ base }) => base.split("/sign/")[1]);
  expect(first).not.toBe(second);
  expect(readFileSync(join(cli.home, "leantail.db"), "latin1")).not.toContain(first);
});

test("run leaves the signing to a proxy of which the agent is a tenant", async () => {
  const { cli, cloud } = await onBedrock();
  const token = (await cli.run("token", "add", "ann", "--may-sign")).stdout.trim();
  const { url } = await serve({ ...cli, env: { ...cli.env, ...awsVariables("AKIDSECOND") } });
  Object.assign(cli.env, BEDROCK, {
    CLAUDE_CODE_SKIP_BEDROCK_AUTH: "1",
    ANTHROPIC_BEDROCK_BASE_URL: `${url}/t/${token}`,
  });
  expect((await cli.run("run", "claude")).stderr).toContain("adds no second one");
  expect(cloud.received).toMatchObject([{ keyId: "AKIDSECOND" }]);
});

test("install routes the cloud, signs as each session is, and stops signing once it is taken out", async () => {
  const { cli, cloud } = await onBedrock();
  serviceOf(cli);
  const doctor = async () => (await cli.run("doctor")).stdout;
  await cli.run("install", "claude", "--yes");
  Object.assign(cli.env, BEDROCK, awsVariables());
  expect(await doctor()).toContain("Amazon Bedrock, and was not installed for that");

  expect((await cli.run("install", "claude", "--yes")).stdout).toContain("signs them with your AWS credentials");
  expect((await cli.run("install", "claude")).stdout).toContain("no file changes");
  expect(await doctor()).toMatch(/leantail is installed.*on Amazon Bedrock, for which leantail signs/s);
  expect(readFileSync(join(cli.home, "install.json"), "utf8")).not.toContain("first-dummy");
  const { env, hooks } = JSON.parse(readFileSync(join(cli.home, SETTINGS), "utf8"));
  const ask = (session, more) =>
    post(env.ANTHROPIC_BEDROCK_BASE_URL + INVOKE, invokeBody(1), {
      headers: { "x-claude-code-session-id": session, ...more },
    });
  for (const [session_id, variables] of [
    ["a", awsVariables()],
    ["b", awsVariables("AKIDSECOND", "eu-west-3")],
  ])
    await runHook({ env: { ...cli.env, ...env, ...variables } }, hooks.UserPromptSubmit[0].hooks[0].command, {
      session_id,
    });
  await ask("a");
  await ask("b");
  await ask("b", BEARER);
  // Under `run`, the switch that `install` has set is not taken for the user's own.
  await cli.run("run", "claude");
  expect(cloud.received.map(({ keyId, region }) => [keyId, region])).toEqual([
    ["AKIDFIRST", "us-west-2"],
    ["AKIDSECOND", "eu-west-3"],
    [CLOUD_KEY, undefined],
    ["AKIDFIRST", "us-west-2"],
  ]);
  const report = await post(`${new URL(env.ANTHROPIC_BEDROCK_BASE_URL).origin}/aws-variables?session=a`, {});
  expect(report.status).toBe(401);

  await cli.run("uninstall");
  await expect.poll(async () => (await ask("c")).text(), { interval: 300 }).toContain("signs nothing");
});
