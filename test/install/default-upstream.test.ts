import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { installed } from "../../src/agents/opencode/plugin.ts";
import { commandLine } from "../support/cli.ts";
import { copyOfLeantail, put, serviceOf } from "../support/installed.ts";
import { PATHS, startProvider } from "../support/provider.ts";
import { history, post } from "../support/proxy.ts";
import { scratchFolder } from "../support/scratch-home.ts";

// With no upstream set, a key of no known shape is sent on only for an agent that would have called the provider itself.

const PROVIDERS_OWN = /https:\/\/(api\.(anthropic|openai)|chatgpt|\w+\.googleapis)\.com/g;
const REFUSED = [400, expect.stringContaining("no upstream is set")];
const SENT = [200, expect.anything()];

/** A copy of the build in which each provider's own address is that of a scripted provider. */
async function withLocalDefaults() {
  const [{ folder, script }, provider] = [copyOfLeantail(), await startProvider()];
  const files = readdirSync(join(folder, "dist")).flatMap((name) =>
    name.endsWith(".js") ? join(folder, "dist", name) : [],
  );
  const named = files.flatMap((file) => {
    const text = readFileSync(file, "utf8");
    writeFileSync(file, text.replace(PROVIDERS_OWN, provider.url));
    return text.match(PROVIDERS_OWN) ?? [];
  });
  expect(named).toEqual(
    expect.arrayContaining(["https://api.anthropic.com", "https://generativelanguage.googleapis.com"]),
  );
  const cli = commandLine(scratchFolder(), script);
  serviceOf(cli);
  const read = (name) => JSON.parse(readFileSync(join(cli.home, name), "utf8"));
  return { cli, provider, read, hook: join(folder, "dist/hook.js") };
}

async function call(url, format = "anthropic", headers = {}) {
  const reply = await post(url, history(format, 1), { headers: { "x-api-key": "placeholder", ...headers } });
  return [reply.status, await reply.text()];
}

test("a run sends its agent's key on, and no other caller's", async () => {
  const { cli, provider } = await withLocalDefaults();
  const standIn = `#!${process.execPath}
    const base = require(process.argv[2].split("=")[1]).env.ANTHROPIC_BASE_URL;
    const request = { method: "POST", headers: { "x-api-key": "placeholder" }, body: '${JSON.stringify(history("anthropic", 0))}' };
    (async () => {
      for (const url of [base, new URL(base).origin]) console.log((await fetch(url + "/v1/messages", request)).status);
    })();`;
  put(cli.home, "bin/claude", standIn, { mode: 0o755 });
  cli.env.PATH = join(cli.home, "bin");
  expect((await cli.run("run", "claude")).stdout).toBe("200\n400\n");
  cli.env.ANTHROPIC_BASE_URL = "gateway.example:4000";
  expect((await cli.run("run", "claude")).stdout).toBe("400\n400\n");
  expect(provider.received).toHaveLength(1);
});

test("the service sends opencode's key on, and a base URL that only opencode knows stays as it is", async () => {
  const { cli, provider, hook } = await withLocalDefaults();
  await cli.run("install", "opencode", "--yes");
  const variables = Object.entries({ ...cli.env, ANTHROPIC_API_KEY: "placeholder" }).map((pair) => pair.join("="));
  const command = ["env", "-i", ...variables, process.execPath, hook, "connect", cli.home, "opencode"];
  const plugin = await installed({ directory: cli.home }, command);
  async function wire(anthropic) {
    const settings = { provider: { anthropic } };
    await plugin.config(settings);
    return settings.provider.anthropic;
  }
  for (const own of [{ api: "http://127.0.0.1:2" }, { options: { baseURL: "http://127.0.0.1:2" } }])
    expect(await wire(own)).toEqual(own);
  const url = `${(await wire({})).options.baseURL}/messages`;
  expect([await call(url), await call(url.replace(/opencode-\w+/, "opencode"))]).toEqual([SENT, REFUSED]);
  expect(provider.received.map(({ path }) => path)).toEqual([PATHS.anthropic]);
});

test("an installed Claude Code keeps the rule, also while it stays open after an uninstall", async () => {
  const { cli, provider, read } = await withLocalDefaults();
  const urls = [];
  for (const name of ["own", "work"]) {
    cli.env.CLAUDE_CONFIG_DIR = join(cli.home, name);
    await cli.run("install", "claude", "--yes");
    urls.push(read(`${name}/settings.json`).env.ANTHROPIC_BASE_URL + PATHS.anthropic);
  }
  await cli.run("uninstall", "claude");
  expect([await call(urls[0]), await call(urls[1])]).toEqual([REFUSED, REFUSED]);
  expect(provider.received).toEqual([]);
});

test("a request can name its own base URL only once Gemini CLI is installed, and otherwise calls the provider", async () => {
  const [{ cli, provider, read }, gateway] = [await withLocalDefaults(), await startProvider()];
  const ownUrl = { "x-leantail-gemini-url": gateway.url };
  await cli.run("install", "claude", "--yes");
  const borrowed = read(".claude/settings.json").env.ANTHROPIC_BASE_URL.replace("claude-", "gemini-");
  expect((await call(borrowed + PATHS.gemini, "gemini", ownUrl))[0]).toBe(403);

  await cli.run("install", "gemini", "--yes");
  const [{ modelConfig }] = read(".gemini/settings.json").modelConfigs.customOverrides;
  const url = modelConfig.generateContentConfig.httpOptions.baseUrl + PATHS.gemini;
  expect([await call(url, "gemini", ownUrl), await call(url, "gemini")]).toEqual([SENT, SENT]);
  await cli.run("uninstall", "gemini");
  expect(await call(url, "gemini", ownUrl)).toEqual(SENT);
  expect([gateway.received.length, provider.received.length]).toEqual([2, 1]);
});
