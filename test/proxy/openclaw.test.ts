import { readFileSync } from "node:fs";
import { join } from "node:path";
import Sqlite from "better-sqlite3";
import { describe, expect, test } from "vitest";
import { commandLine } from "../support/cli.ts";
import { put, serviceOf } from "../support/installed.ts";
import { jsonl } from "../support/logs.ts";
import { textOf } from "../support/payloads.ts";
import { PATHS, startProvider } from "../support/provider.ts";
import { history, post, proxied, sdkFor } from "../support/proxy.ts";
import { WIRES } from "../support/wires.ts";

// These requests are shaped as OpenClaw's are. test/hosts has the real program.

/** A chat whose requests end with a message that the next one drops. */
function chatOf(format, url, id) {
  const [wire, items] = [WIRES[format], []];
  const system = `You are a personal assistant running inside OpenClaw.${id ? `\nRuntime: agent=main | session=k | sessionId=${id} | os=x` : ""}`;
  return async (text) => {
    items.push(...wire.user(`[Sun 2026-12-27 10:58 UTC] ${text}`));
    const passing = wire.user(`<<<BEGIN_OPENCLAW_INTERNAL_CONTEXT>>>\nSessions: ${items.length}`);
    const request = { model: "claude-sonnet-4-6", ...wire.request([...items, ...passing]) };
    if (format === "anthropic") request.system = system;
    else request.messages[0] = { role: "system", content: system.split("\n")[0] };
    const defaultHeaders = id && format !== "anthropic" ? { session_id: `${id}:0` } : {};
    const reply = await sdkFor(format, url, { defaultHeaders })(request, false);
    items.push(...reply.items);
    return reply.text;
  };
}

describe.each(["anthropic", "openai-chat"])("in %s", (format) => {
  test("a conversation is one session, keeps its hidden rounds, and takes commands", async () => {
    const replies = [{ text: "Hi." }, { calls: [{ tool: "session_search", input: { query: "door" } }] }];
    const { url, store, provider } = await proxied({
      provider: { script: () => replies.shift() ?? { text: "Done." } },
    });
    const say = chatOf(format, url);
    for (const text of ["The door is red.", "Which door?", "Thanks."]) await say(text);
    expect(textOf(provider.received.at(-1))).toContain("<tool_text>");
    expect(await say("ctx:status")).toContain("leantail is on");
    expect([await store.sessions(), provider.refusals]).toMatchObject([
      [{ title: expect.stringContaining("The door") }],
      [],
    ]);
  });

  test("chats that open alike cannot search each other", async () => {
    const search = (call) => textOf(call).includes("Which") && !textOf(call).includes("<tool_text>");
    const script = (call) =>
      search(call) ? { calls: [{ tool: "session_search", input: { query: "code" } }] } : { text: "HEARTBEAT_OK" };
    const { url, store, provider } = await proxied({ provider: { script } });
    const [ann, bob] = ["ann", "bob"].map((id) => chatOf(format, url, id));
    for (const say of [ann, bob]) await say("Read HEARTBEAT.md.");
    await ann("The code is 4711x.");
    await bob("Which code?");
    expect(textOf(provider.received.at(-1))).toMatch(/^(?!.*4711x).*<tool_text>/s);
    expect((await store.sessions()).map(({ id }) => id).sort()).toEqual(["ann", "bob"]);
  });
});

test("install widens the window in its JSON5, the service keeps to the real one, and uninstall restores each byte", async () => {
  const [cli, provider] = [commandLine(), await startProvider({ window: 32_000 })];
  serviceOf(cli);
  const own = `\ufeff// Mine.\r\n{models: {providers: {p: {baseUrl: '${provider.url}/v1', models: [{id: 'm', contextWindow: 32000,},]}}}, plugins: {allow: ['x']}}`;
  put(cli.home, ".openclaw/openclaw.json", own);
  const read = () => readFileSync(join(cli.home, ".openclaw/openclaw.json"), "utf8");
  await cli.run("install", "openclaw", "--yes");
  expect(read()).toMatch(/contextWindow: 2000000.*sendSessionAffinityHeaders.*'x', "leantail"/s);
  expect((await cli.run("install", "openclaw")).stdout).toContain("no file changes");
  const [base] = /http:[^"]*installed[^"]*/.exec(read());
  const reply = await post(
    base + PATHS["openai-chat"].slice(3),
    history("openai-chat", 17, { model: "m", tool_choice: "none" }),
  );
  // The upstream is asked once, in case it is self-hosted, and lists nothing. So the window is the installed one.
  expect([reply.status, provider.refusals, provider.modelLists.length]).toEqual([200, [], 1]);
  const withAnother = (text) => text.replace("models: [", "models: [{id: 'new', contextWindow: 9000}, ");
  put(cli.home, ".openclaw/openclaw.json", withAnother(read()));
  await cli.run("install", "openclaw", "--yes");
  expect(read().match(/2000000/g)).toHaveLength(2);
  await cli.run("uninstall", "--now");
  expect(read()).toBe(withAnother(own));
});

test("replay finds its database and its older logs, in which a mirrored message is no call", async () => {
  const cli = commandLine();
  const said = (id, parentId, role, more = {}) => ({
    type: "message",
    id,
    parentId,
    message: { role, content: id, model: "m", ...more },
  });
  const events = [
    { type: "session", version: 4 },
    said("a", null, "user", { __openclaw: {} }),
    said("b", "a", "assistant"),
    said("mirror", undefined, "assistant", { provider: "openclaw", model: "delivery-mirror" }),
    said("c", "mirror", "user"),
    said("d", "c", "assistant"),
  ];
  for (const name of ["old", "moved"]) put(cli.home, `.openclaw/agents/main/sessions/${name}.jsonl`, jsonl(...events));
  put(cli.home, ".openclaw/agents/main/agent/openclaw-agent.sqlite", "");
  const db = new Sqlite(join(cli.home, ".openclaw/agents/main/agent/openclaw-agent.sqlite"));
  db.exec("CREATE TABLE transcript_events (session_id, seq, event_json, event_zstd, created_at)");
  for (const [seq, event] of events.entries()) {
    const json = Buffer.from(JSON.stringify(event));
    // One zstd frame with a single raw block.
    const head = Buffer.from([0x28, 0xb5, 0x2f, 0xfd, 0x20, json.length, (json.length << 3) | 1, json.length >> 5, 0]);
    const stored = seq % 2 ? [null, Buffer.concat([head, json])] : [String(json), null];
    db.prepare("INSERT INTO transcript_events VALUES ('moved', ?, ?, ?, 1)").run(seq, ...stored);
  }
  db.close();
  expect((await cli.json("replay")).sessions).toMatchObject(Array(2).fill({ format: "openclaw", modelCalls: 2 }));
});
