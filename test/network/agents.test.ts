import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "smol-toml";
import { expect, test } from "vitest";
import { AGENTS } from "../../src/agents/index.ts";
import { commandLine } from "../support/cli.ts";
import { behindTls, httpProxy, makeCertificate } from "../support/company.ts";
import { put, runHook, serviceOf } from "../support/installed.ts";
import { startProvider } from "../support/provider.ts";
import { history, post } from "../support/proxy.ts";

const SETTINGS = ".claude/settings.json";

/** A provider that has a company's certificate and asks for the user's, and the variables that reach it. */
async function company() {
  const [cli, provider, server, client] = [commandLine(), await startProvider(), makeCertificate(), makeCertificate()];
  const secure = await behindTls(provider.url, server, client);
  const proxy = await httpProxy({ plain: provider.url, secure });
  const variables = {
    HTTPS_PROXY: proxy.url.replace("//", "//ann:hidden@"),
    NODE_EXTRA_CA_CERTS: server.cert,
    CLAUDE_CODE_CLIENT_CERT: client.cert,
    CLAUDE_CODE_CLIENT_KEY: client.key,
  };
  const settings = () => JSON.parse(readFileSync(join(cli.home, SETTINGS), "utf8"));
  return { cli, provider, secure, proxy, variables, settings };
}

test("a run takes the route and the trust in the agent's settings, for its summary model too", async () => {
  const { cli, provider, secure, proxy, variables } = await company();
  put(
    cli.home,
    SETTINGS,
    JSON.stringify({ env: { ...variables, ANTHROPIC_BASE_URL: secure, NO_PROXY: "corp.example" } }),
  );
  put(cli.home, "config.yaml", `auxiliary: {compression: {model: small, base_url: "${secure}/v1"}}`);
  const more = [{ role: "user", content: "ctx:compress" }];
  put(cli.home, "requests.json", JSON.stringify([history("anthropic", 30), history("anthropic", 30, { more })]));
  const standIn = `#!${process.execPath}
    const { env } = require(process.argv[2].split("=")[1]);
    (async () => {
      for (const request of require("../requests.json"))
        await fetch(env.ANTHROPIC_BASE_URL + "/v1/messages", { method: "POST", body: JSON.stringify(request) });
      console.log(env.NO_PROXY);
    })();`;
  put(cli.home, "bin/claude", standIn, { mode: 0o755 });
  cli.env.PATH = join(cli.home, "bin");
  expect((await cli.run("run", "claude")).stdout).toBe("corp.example,127.0.0.1\n");
  expect(provider.received.map(({ path }) => path)).toEqual(["/v1/messages", "/v1/chat/completions"]);
  expect(proxy.asked).toHaveLength(2);
});

test("the service takes them from the agent's settings, and lends them to no other caller", async () => {
  const { cli, secure, proxy, variables, settings } = await company();
  put(cli.home, SETTINGS, JSON.stringify({ env: { ...variables, ANTHROPIC_BASE_URL: secure } }));
  serviceOf(cli);
  expect((await cli.run("install", "claude", "--yes")).stdout).not.toContain("Warning");
  const { ANTHROPIC_BASE_URL: base, NO_PROXY } = settings().env;
  expect(NO_PROXY).toBe(new URL(base).host);
  expect((await post(`${base}/v1/messages`, history("anthropic", 1))).status).toBe(200);
  const stranger = await post(`${base.replace(/claude-\w+/, "claude")}/v1/messages`, history("anthropic", 1));
  expect([stranger.status, await stranger.text()]).toEqual([502, expect.stringContaining("NODE_EXTRA_CA_CERTS")]);
  expect(proxy.asked).toHaveLength(1);
  expect((await cli.run("doctor")).stdout).not.toContain("NO_PROXY");
});

test("each session has the network of its own shell, whichever started the service, and none is stored", async () => {
  const { cli, secure, proxy, variables, settings } = await company();
  put(cli.home, SETTINGS, JSON.stringify({ env: { ANTHROPIC_BASE_URL: secure } }));
  serviceOf(cli);
  await cli.run("install", "claude", "--yes");
  const { env, hooks } = settings();
  const shells = { office: variables, vpn: { ...variables, HTTPS_PROXY: "" }, home: {} };
  for (const [session_id, shell] of Object.entries(shells))
    await runHook({ env: { ...cli.env, ...shell, ...env } }, hooks.UserPromptSubmit[0].hooks[0].command, {
      session_id,
    });
  const outcomes = [];
  for (const session of Object.keys(shells)) {
    const headers = { "x-claude-code-session-id": session };
    const { status } = await post(`${env.ANTHROPIC_BASE_URL}/v1/messages`, history("anthropic", 1), { headers });
    outcomes.push([session, status, proxy.asked.splice(0).length]);
  }
  expect(outcomes).toEqual([
    ["office", 200, 1],
    ["vpn", 200, 0],
    ["home", 502, 0],
  ]);
  const files = readdirSync(cli.home, { withFileTypes: true }).filter((entry) => entry.isFile());
  expect(files.filter(({ name }) => readFileSync(join(cli.home, name)).includes("ann:hidden"))).toEqual([]);
});

test("two profiles of one agent each keep the network that they reported", async () => {
  const [cli, provider, certificate] = [commandLine(), await startProvider(), makeCertificate()];
  const secure = await behindTls(provider.url, certificate);
  serviceOf(cli);
  const bases = [];
  for (const [name, shell] of Object.entries({ work: { NODE_EXTRA_CA_CERTS: certificate.cert }, own: {} })) {
    put(cli.home, `${name}/config.toml`, `openai_base_url = "${secure}/v1"\n`);
    cli.env.CODEX_HOME = join(cli.home, name);
    await cli.run("install", "codex", "--yes");
    const settings = parse(readFileSync(join(cli.env.CODEX_HOME, "config.toml"), "utf8"));
    const { command, args } = settings.mcp_servers.leantail_service;
    execFileSync(command, args, { env: { ...cli.env, ...shell }, input: "" });
    bases.push(settings.openai_base_url);
  }
  const replies = await Promise.all(bases.map((base) => post(`${base}/responses`, history("openai-responses", 1))));
  expect(replies.map(({ status }) => status)).toEqual([200, 502]);
});

test.each([
  ["codex", ".codex/.env", "http://proxy.example"],
  ["gemini", ".gemini/.env", "http://proxy.example"],
  ["gemini", "project/.env", undefined],
  ["openclaw", ".openclaw/.env", "http://proxy.example"],
])("for %s, a proxy in %s gives %s", (agent, file, httpsProxy) => {
  const { home, env } = commandLine();
  put(home, file, '\ufeffHTTPS_PROXY="http://proxy.example"\r\n\r\n# Mine.\r\n');
  expect(AGENTS[agent].plan({ args: [], env, cwd: join(home, "project"), home }).network.httpsProxy).toBe(httpsProxy);
});
