import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { expect, onTestFinished, test } from "vitest";
import { CLI, commandLine } from "../support/cli.ts";
import { handlesIn, png } from "../support/payloads.ts";
import { PATHS } from "../support/provider.ts";
import { history, proxied } from "../support/proxy.ts";
import { WIRES } from "../support/wires.ts";

const [MINE, OTHER] = ["/r/aaaaaaaaaaaaaaaa", "/r/bbbbbbbbbbbbbbbb"];

async function connected(transport) {
  const client = new Client({ name: "test", version: "1" });
  await client.connect(transport);
  onTestFinished(() => client.close());
  const call = (name, input) => client.callTool({ name, arguments: input });
  return { client, call, search: async (query) => (await call("session_search", { query })).content[0].text };
}

async function withThreeSessions(location) {
  const proxy = await proxied({ location });
  for (const [run, word] of [
    [MINE, "parent"],
    [MINE, "helper"],
    [OTHER, "stranger"],
  ]) {
    const request = history("anthropic", 1, { more: WIRES.anthropic.user(`${word}word`, png(640, 480)) });
    await proxy.post(run + PATHS.anthropic, request, { headers: { "x-leantail-session": word } });
  }
  return proxy;
}

test("over HTTP, the tools are read-only and a search covers the sessions of one run", async () => {
  const { url } = await withThreeSessions();
  const { client, call, search } = await connected(new StreamableHTTPClientTransport(new URL(`${url}${MINE}/mcp`)));
  const { tools } = await client.listTools();
  expect(tools.map(({ name, annotations }) => [name, annotations.readOnlyHint])).toEqual([
    ["session_search", true],
    ["session_recall", true],
  ]);
  expect(await search("parentword")).toContain("parentword");
  expect(await search("helperword")).toContain("helperword");
  expect(await search("strangerword")).toContain("Nothing");
  const [handle] = handlesIn(await search("image/png"));
  expect((await call("session_recall", { handle })).content[1]).toEqual({
    type: "image",
    mimeType: "image/png",
    data: png(640, 480),
  });

  const guessed = await connected(new StreamableHTTPClientTransport(new URL(`${url}/r/cccccccccccccccc/mcp`)));
  expect((await guessed.call("session_recall", { handle })).isError).toBe(true);
});

test("over stdio, a search covers one session or all, and one of the two must be chosen", async () => {
  const { home, env, run } = commandLine();
  await withThreeSessions(join(home, "leantail.db"));
  const stdio = (...flags) =>
    connected(new StdioClientTransport({ command: process.execPath, args: [CLI, "mcp", ...flags], env }));
  const one = await stdio("--session", "parent");
  expect(await one.search("parentword")).toContain("parentword");
  expect(await one.search("strangerword")).toContain("Nothing");
  expect(await (await stdio("--all")).search("strangerword")).toContain("strangerword");
  expect(await run("mcp")).toMatchObject({ code: 1, stderr: expect.stringContaining("--session") });
});

test("the address that run gives an agent reaches only the conversation that asks, with its sub-agents", async () => {
  const { url, post, provider } = await proxied();
  const send = (word, headers) =>
    post(MINE + PATHS.anthropic, history("anthropic", 1, { stream: true, more: WIRES.anthropic.user(word) }), {
      headers,
    }).then((reply) => reply.text());
  await send("clearedword", { "x-claude-code-session-id": "before" });
  await send("helperword", { "x-claude-code-session-id": "after", "x-claude-code-agent-id": "a" });
  provider.script = () => ({ calls: [{ tool: "mcp__leantail__session_search", input: { query: "any" } }] });
  await send("ownword", { "x-claude-code-session-id": "after" });
  // Another conversation is the last to be active, but it is not the one that searches.
  provider.script = () => ({ text: "Done." });
  await send("otherword", { "thread-id": "other" });

  const mcp = await connected(new StreamableHTTPClientTransport(new URL(`${url}${MINE}/conversation/mcp`)));
  const found = async (_meta) => {
    const query = "clearedword helperword ownword otherword";
    const { content } = await mcp.client.callTool({ name: "session_search", arguments: { query }, _meta });
    return content[0].text.match(/\w+word/g).sort();
  };
  expect(await found()).toEqual(["helperword", "ownword"]);
  expect(await found({ threadId: "other" })).toEqual(["otherword"]);
});

test("a client of the protocol of 2026, which has no handshake, can search over HTTP and over stdio", async () => {
  const { home, env } = commandLine();
  const { post } = await withThreeSessions(join(home, "leantail.db"));
  const _meta = {
    "io.modelcontextprotocol/protocolVersion": "2026-07-28",
    "io.modelcontextprotocol/clientInfo": { name: "test", version: "1" },
    "io.modelcontextprotocol/clientCapabilities": {},
  };
  const params = { name: "session_search", arguments: { query: "parentword" }, _meta };
  const call = { jsonrpc: "2.0", id: 1, method: "tools/call", params };
  const headers = {
    accept: "application/json, text/event-stream",
    "mcp-protocol-version": "2026-07-28",
    "mcp-method": call.method,
    "mcp-name": params.name,
  };
  const found = { resultType: "complete", content: [{ text: expect.stringMatching(/r_\w+.*parentword/s) }] };
  expect((await (await post(`${MINE}/mcp`, call, { headers })).json()).result).toMatchObject(found);

  const child = spawn(process.execPath, [CLI, "mcp", "--all"], { env });
  onTestFinished(() => child.kill());
  child.stdin.write(`${JSON.stringify(call)}\n`);
  expect(JSON.parse(await once(child.stdout, "data")).result).toMatchObject(found);
});
