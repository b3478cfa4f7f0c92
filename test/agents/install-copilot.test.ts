import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { put, serviceOf } from "../support/installed.ts";
import { textOf } from "../support/payloads.ts";
import { setUp } from "./set-up.ts";

const copilot = {
  env: { COPILOT_OFFLINE: "true", COPILOT_AUTO_UPDATE: "false" },
  shell: (command) => ({ tool: "bash", input: { command, description: "Read a file" } }),
};

test("Copilot CLI is installed for each of its providers, outlives the service, and is uninstalled", async () => {
  const { provider, cli, start, expectRecalled, lastCall } = await setUp(copilot);
  const providers = [
    { name: "one", type: "anthropic", baseUrl: `${provider.url}/one`, apiKey: "first-dummy" },
    { name: "two", type: "azure", baseUrl: `${provider.url}/two/openai/v1`, apiKey: "second-dummy" },
  ];
  const models = [
    { id: "claude-sonnet-4.6", provider: "one" },
    { id: "big", provider: "two" },
  ];
  const settings = JSON.stringify({ providers, models }, null, "\t").replaceAll("\n", "\r\n");
  put(cli.home, ".copilot/providers.json", settings);
  const service = serviceOf(cli);
  const ask = (model, ...args) => start("copilot", ["--allow-tool=shell", "--model", model, ...args]);
  const installed = await cli.run("install", "copilot", "--yes");
  expect(installed).toMatchObject({ code: 0 });
  expect(installed.stdout + readFileSync(join(cli.home, "install.json"), "utf8")).not.toContain("-dummy");

  await service.killOutright();
  expectRecalled(await ask("one/claude-sonnet-4.6", "-p", "Read the files."));
  expect(lastCall()).toMatchObject({ path: "/one/v1/messages", headers: { "x-api-key": "first-dummy" } });
  expect(await cli.json("sessions")).toMatchObject([{ agent: "copilot" }]);

  provider.script = () => ({ text: "Done." });
  await service.killOutright();
  await ask("one/claude-sonnet-4.6", "--continue", "-p", "Anything else?");
  expect(textOf(lastCall())).toMatch(/<history_summary.*Anything else/s);

  const toAzure = { path: "/two/openai/v1/chat/completions", headers: { "api-key": "second-dummy" } };
  await ask("two/big", "-p", "Hello.");
  expect([lastCall(), textOf(lastCall()).includes("session_recall")]).toMatchObject([toAzure, true]);

  expect(await cli.run("uninstall", "--now")).toMatchObject({ code: 0 });
  expect(readFileSync(join(cli.home, ".copilot/providers.json"), "utf8")).toBe(settings);
  expect(existsSync(join(cli.home, ".copilot/hooks"))).toBe(false);
  await ask("two/big", "-p", "Hello.");
  expect([lastCall(), textOf(lastCall()).includes("session_recall")]).toMatchObject([toAzure, false]);
});
