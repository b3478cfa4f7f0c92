import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { chatOf } from "../support/chats.ts";
import { prose, textOf } from "../support/payloads.ts";
import { proxied } from "../support/proxy.ts";
import { scratchFile } from "../support/scratch-home.ts";

const [MINE, OTHER] = ["sk-ant-dummy-mine", "sk-ant-dummy-other"];
const SECRET = ["My code is zanzibar.", "Noted.", "Thanks."];
const RUN = "/r/0123456789abcdef";

/** Its model searches for the code on every call. `ask` gives what that search found. */
async function start(options) {
  const script = ({ request }) =>
    JSON.stringify(request.messages.at(-1)).includes("tool_result")
      ? { text: "Noted." }
      : { calls: [{ tool: "session_search", input: { query: "code" } }] };
  const proxy = await proxied({ provider: { script }, ...options });
  async function ask(texts, key, headers = { "x-leantail-session": "chat" }, prefix = "") {
    await (
      await proxy.post(`${prefix}/v1/messages`, chatOf(texts), { headers: { "x-api-key": key, ...headers } })
    ).text();
    return textOf({ request: proxy.provider.received.at(-1).request.messages.at(-1) });
  }
  return { ...proxy, ask };
}

test("a label opens its session to the same key, and to another key only with its history", async () => {
  const location = scratchFile();
  const { ask, store } = await start({ location });
  await ask(SECRET, MINE);
  expect(await ask(["What is the code?"], OTHER)).not.toContain("zanzibar");
  const summary = `A summary. ${prose("summary", 5)}`;
  expect(await ask([summary], MINE)).toContain("zanzibar");
  expect(await ask([summary, "Noted.", "Go on."], "sk-ant-dummy-rotated")).toContain("zanzibar");
  expect((await store.sessions()).map(({ id }) => id).sort()).toEqual(["chat", expect.stringMatching(/^chat~/)]);
  expect(execFileSync("cat", [location, `${location}-wal`], { encoding: "latin1", maxBuffer: 1e9 })).not.toContain(
    "sk-ant-dummy",
  );
});

test("to guess a session's last words does not open what came before them", async () => {
  const { ask } = await start();
  await ask(SECRET, MINE);
  await ask(["hi"], MINE);
  expect(await ask(["hi", "Noted.", "What is the code?"], OTHER)).not.toContain("zanzibar");
});

test("a caller who claims to be a session's sub-agent, or its parent, needs its key", async () => {
  const { ask } = await start();
  const parent = { "x-claude-code-session-id": "chat" };
  const child = (id) => ({ ...parent, "x-claude-code-agent-id": id });
  await ask(["Waiting."], OTHER, child("early"));
  await ask(SECRET, MINE, parent);
  for (const id of ["early", "late"]) expect(await ask(["And now?"], OTHER, child(id))).not.toContain("zanzibar");
  expect(await ask(["And now?"], MINE, child("own"))).toContain("zanzibar");
});

test("a made-up run opens no session by its label, even with its key", async () => {
  const { ask, post } = await start();
  await ask(SECRET, MINE);
  await ask(["What is the code?"], MINE, undefined, RUN);
  for (const path of ["/mcp", "/conversation/mcp"]) {
    const params = { name: "session_search", arguments: { query: "code" }, _meta: { threadId: "chat" } };
    const headers = { accept: "application/json, text/event-stream" };
    const reply = await post(RUN + path, { jsonrpc: "2.0", id: 1, method: "tools/call", params }, { headers });
    expect((await reply.text()).match(/zanzibar|What is the code/g)).toEqual(["What is the code"]);
  }
});

test("a secret that was handed out opens any label, whatever the key, and closes it to the key alone", async () => {
  const { ask, ownerToken } = await start({ wasHandedOut: ({ pass }) => pass === "right" });
  await ask(SECRET, MINE, undefined, "/installed/claude-right");
  for (const prefix of ["", "/installed/claude", "/installed/claude-wrong"])
    expect(await ask(["What is the code?"], MINE, undefined, prefix)).not.toContain("zanzibar");
  for (const prefix of ["/installed/claude-right", `/t/${ownerToken}`])
    expect(await ask(["What is the code?"], OTHER, undefined, prefix)).toContain("zanzibar");
});

test("an opening that the app gives every chat does not open a label to another key", async () => {
  const { ask } = await start();
  const opening = prose("welcome", 8);
  await ask([opening], MINE);
  await ask([opening, "Noted.", ...SECRET], MINE);
  expect(await ask([opening], OTHER)).not.toContain("zanzibar");
});

test("an end user's name is the same in UTF-8 and in Latin-1", async () => {
  const { ask, store } = await start();
  for (const name of ["José", Buffer.from("José").toString("latin1")])
    await ask([name], MINE, { "x-leantail-user": name });
  expect((await store.sessions()).map(({ user }) => user)).toEqual(["José", "José"]);
});
