import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { CLI } from "../support/cli.ts";
import { summaryOf } from "../support/payloads.ts";
import { openTerminal } from "./open-terminal.ts";
import { setUp } from "./set-up.ts";

const copilot = {
  env: { COPILOT_OFFLINE: "true", COPILOT_AUTO_UPDATE: "false", COPILOT_PROVIDER_API_KEY: "dummy" },
  shell: (command) => ({ tool: "bash", input: { command, description: "Read a file" } }),
};
const ON_MESSAGES = { COPILOT_PROVIDER_TYPE: "anthropic", COPILOT_MODEL: "claude-sonnet-4.6" };

async function setUpCopilot(path, env) {
  const setup = await setUp(copilot);
  const { provider, start } = setup;
  const command = [CLI, "run", "--upstream", provider.url, "copilot", "--allow-tool=shell"];
  const variables = { ...env, COPILOT_PROVIDER_BASE_URL: provider.url + path };
  return { ...setup, run: (...args) => start(process.execPath, [...command, ...args], variables) };
}

test("Copilot CLI evicts, recalls, compacts, searches and resumes, and its log replays", async () => {
  const { provider, asked, cli, run, expectRecalled, lastCall } = await setUpCopilot("", ON_MESSAGES);
  const first = await run("-p", "Read the files.");
  expectRecalled(first);
  expect(first.stderr).toMatch(/leantail: \d+ calls sent .* in place of .*\n$/);

  const [summary, calls] = [summaryOf(lastCall()), provider.received.length];
  await run("--continue", "-p", "Anything else?");
  expect(provider.received.length).toBeGreaterThan(calls);
  expect([summaryOf(lastCall()), provider.refusals]).toEqual([summary, []]);
  const sent = provider.received.length;
  expect((await run("--continue", "-p", "ctx:status")).stdout).toMatch(/leantail .*tokens/s);
  expect(provider.received).toHaveLength(sent);
  const [id] = readdirSync(join(cli.home, ".copilot/session-state")).filter((name) => !name.startsWith("."));
  const title = "Read the files.";
  expect(await cli.json("sessions")).toMatchObject([{ id, title }]);
  expect((await cli.json("replay")).sessions).toMatchObject([{ format: "copilot", title, toolCalls: asked.length }]);
});

test("Copilot CLI's sub-agent has a session beside the main one, live and in its log", async () => {
  const { provider, cli, run } = await setUpCopilot("", ON_MESSAGES);
  const task = { description: "Look", prompt: "Look around.", agent_type: "explore", name: "look", mode: "sync" };
  const replies = [{ calls: [{ tool: "task", input: task }] }];
  provider.script = () => replies.shift() ?? { text: "Done." };
  await run("-p", "Delegate.");
  const [main, ...others] = (await cli.json("sessions")).map(({ id }) => id).sort();
  expect([others, provider.refusals]).toEqual([[`${main}/conversation-subagent`], []]);
  const { sessions } = await cli.json("replay");
  expect(sessions.map(({ toolCalls }) => toolCalls).sort()).toEqual([0, 1]);
});

test.each([
  ["Chat Completions", "/v1", { COPILOT_MODEL: "big" }],
  ["Responses", "/v1", { COPILOT_MODEL: "gpt-5.5", COPILOT_PROVIDER_WIRE_API: "responses" }],
  ["Azure", "", { COPILOT_MODEL: "gpt-5.5", COPILOT_PROVIDER_TYPE: "azure" }],
])("Copilot CLI on %s, with a provider of the user's evicts and recalls", async (_, path, env) => {
  const { provider, run, expectRecalled } = await setUpCopilot(path, env);
  // On Responses, Copilot gives a reply's items new ids, and the scripted provider refuses those after reasoning.
  const { script } = provider;
  provider.script = (call) => ({ ...script(call), thinking: undefined });
  const result = await run("-p", "Read the files.");
  expectRecalled(result);
  expect(result.stderr).toMatch(/leantail: \d+ calls sent .* in place of .*\n$/);
});

test("in a terminal Copilot CLI recalls with no label, and /clear starts another session but /compact does not", async () => {
  const rig = await setUp({ ...copilot, env: { ...copilot.env, ...ON_MESSAGES, COPILOT_ALLOW_ALL: "true" } });
  const { provider, cli, expectRecalled, lastCall } = rig;
  const env = { ...rig.env, COPILOT_PROVIDER_BASE_URL: provider.url };
  const terminal = openTerminal({ ...rig, env }, [process.execPath, CLI, "run", "copilot", "-i", "Read the files."]);
  await terminal.shows("ALL DONE");
  expectRecalled({ stdout: "ALL DONE" });
  provider.script = () => ({ text: "A NEW START" });
  await terminal.type("/compact");
  await terminal.shows("Compaction completed");
  expect(lastCall().headers["x-interaction-type"]).toBe("conversation-compaction");
  await terminal.type("/clear");
  await terminal.shows(/^(?!.*ALL DONE)/s);
  await terminal.type("Anything else?");
  await terminal.shows("A NEW START");
  const unlabelled = { id: expect.stringMatching(/^s_/) };
  expect(await cli.json("sessions")).toMatchObject([unlabelled, unlabelled]);
});
