import { join } from "node:path";
import { expect, test } from "vitest";
import { chatOf, QUESTION, REQUEST_TO_SEARCH, replyTo, say, secretOf, smallTalk } from "./support/chat-user.ts";
import { commandLine } from "./support/cli.ts";
import { startProvider } from "./support/provider.ts";
import { KEY, listening } from "./support/proxy.ts";

test("the chat server reminds and recalls for each user alone, and deletes a user's data", async () => {
  const provider = await startProvider({ script: ({ request }) => replyTo(request) });
  const cli = commandLine(undefined, join(import.meta.dirname, "../examples/chat-server.mjs"));
  const env = { ...cli.env, PORT: "0", ANTHROPIC_API_KEY: KEY, ANTHROPIC_BASE_URL: `${provider.url}/v1` };
  const { url, child, exited } = await listening({ ...cli, env }).ready;
  const ask = (user, path, init = {}) => fetch(`${url}/api/${path}`, { headers: user && { "x-user": user }, ...init });

  for (const user of ["ann", "bob"]) {
    const chat = { user, id: "chat-1", messages: chatOf(user, 30) };
    const first = await say(url, chat, smallTalk(30));
    const reminded = await say(url, { ...chat, messages: first.messages }, QUESTION);
    const searched = await say(url, { ...chat, messages: first.messages }, REQUEST_TO_SEARCH);
    expect([first, reminded, searched]).toMatchObject([
      { calls: 1, seen: [] },
      { calls: 1, seen: [secretOf(user)] },
      { calls: 2, seen: [secretOf(user)] },
    ]);
  }
  expect(provider.refusals).toEqual([]);

  expect(await (await ask("ann", "my-data")).text()).toContain(secretOf("ann"));
  expect(await (await ask("ann", "my-data", { method: "DELETE" })).json()).toMatchObject({ sessions: ["chat-1"] });
  expect(await (await ask("ann", "chats")).json()).toEqual([]);
  expect(await (await ask("bob", "chats")).json()).toMatchObject([{ id: "chat-1" }]);
  const refused = [ask("ann", "my-data"), ask(undefined, "my-data"), ask("bob", "chat", { method: "POST", body: "{" })];
  expect((await Promise.all(refused)).map(({ status }) => status)).toEqual([404, 401, 400]);
  child.kill("SIGTERM");
  expect(await exited).toEqual([0, null]);
});
