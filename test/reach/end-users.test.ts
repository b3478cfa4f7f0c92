import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { expect, test } from "vitest";
import { chatOf, modelRecall, modelSearch, openFetch, openLibrary, send } from "../support/chats.ts";
import { commandLine } from "../support/cli.ts";
import { prose, summaryOf } from "../support/payloads.ts";
import { scratchFile } from "../support/scratch-home.ts";

async function withAnnAndBob(store = ":memory:") {
  const { lean } = await openLibrary({ store });
  const [ann, bob] = ["ann", "bob"].map(lean.forUser);
  const view = await send(ann, ["My code is zanzibar.", "Noted.", "Thanks."], { sessionId: "chat" });
  await send(bob, ["My code is timbuktu.", "Noted.", "Thanks."], { sessionId: "chat" });
  return { lean, ann, bob, view };
}

test("no call of one end user reaches another's session, under the same label or by its id", async () => {
  const { lean, ann, bob, view } = await withAnnAndBob();
  const [{ handle, sessionId }] = await ann.search({ query: "zanzibar" });
  const [{ sessionId: storedId }] = await lean.search({ query: "zanzibar" });
  expect([view.sessionId, sessionId, storedId]).toEqual(["chat", "chat", "ann:chat"]);
  expect(await modelRecall(ann, "chat", handle)).toContain("zanzibar");
  await expect(bob.recall({ handle })).rejects.toMatchObject({ code: "not_found" });
  for (const other of ["chat", storedId]) {
    expect(await bob.search({ query: "zanzibar", sessionId: other })).toEqual([]);
    for (const calls of [bob, lean]) {
      expect(await modelSearch(calls, other, "code")).not.toContain("zanzibar");
      expect(await modelRecall(calls, other, handle)).toContain("nothing is stored");
    }
  }
  for (const call of [bob.export, bob.forget, bob.status, bob.off])
    await expect(call({ sessionId: storedId })).rejects.toMatchObject({ code: "not_found" });
  await expect(bob.forget({ user: "ann" })).rejects.toMatchObject({ code: "not_found" });
  expect(await bob.sessions()).toMatchObject([{ id: "chat", user: "bob" }]);
  expect(await bob.export({ sessionId: "chat" })).toContain("timbuktu");
});

test("a label that spells another user's session is a session of its own", async () => {
  const { lean } = await withAnnAndBob();
  for (const calls of [lean, lean.forUser("an")]) {
    const sessionId = calls === lean ? "ann:chat" : "n:chat";
    expect((await send(calls, ["My code is kilimanjaro."], { sessionId })).sessionId).toBe(sessionId);
    expect((await modelSearch(calls, sessionId, "code")).match(/zanzibar|kilimanjaro/g)).toEqual(["kilimanjaro"]);
  }
});

test("two end users who send one history keep their own cuts and bills", async () => {
  const { lean } = await openLibrary();
  const [ann, bob] = ["ann", "bob"].map(lean.forUser);
  const texts = Array.from({ length: 41 }, (_, index) => prose(index, 100));
  const compacted = await ann.compress({ format: "anthropic", request: chatOf(texts), focus: "zanzibar" });
  const ofBob = await send(bob, texts, { sessionId: "chat" });
  await bob.observe(ofBob, { usage: { input_tokens: 1000, output_tokens: 1 } });
  expect(JSON.stringify(ofBob.request)).not.toContain("zanzibar");
  expect(summaryOf(await send(ann, [...texts, "Yes.", "Go on."]))).toBe(summaryOf(compacted));
  const replies = await Promise.all([ann, bob, lean].map(async (calls) => (await calls.stats()).billed.replies));
  expect(replies).toEqual([0, 1, 1]);
});

test("the header names an end user too", async () => {
  const store = scratchFile();
  const ask = openFetch(store);
  const as = (user) => ({ headers: { "x-leantail-user": user, "x-leantail-session": "chat" }, query: "code" });
  await ask(["My code is zanzibar."], as("ann"));
  expect(await ask(["What was it?"], as("ann"))).toContain("zanzibar");
  expect(await ask(["What was it?"], as("bob"))).not.toContain("zanzibar");
  const { lean } = await openLibrary({ store });
  expect(await lean.forUser("ann").search({ query: "zanzibar" })).not.toEqual([]);
});

test("forgetting a user takes all of their sessions, and says what another still holds", async () => {
  const store = scratchFile();
  const { lean, ann } = await withAnnAndBob(store);
  await ann.pin({ sessionId: "chat", what: "Mind ouagadougou" });
  await send(ann, ["About kilimanjaro"], { system: "The customer is in mozambique." });
  expect(await lean.forget({ user: "ann" })).toEqual({
    sessions: ["ann:chat", expect.stringMatching(/^s_/)],
    stillHeldBy: [{ sessionId: "bob:chat", texts: 2 }],
  });
  const atRest = execFileSync("cat", [store, `${store}-wal`], { encoding: "latin1", maxBuffer: 1e9 });
  expect(new Set(atRest.match(/zanzibar|ouagadougou|kilimanjaro|mozambique|timbuktu/g))).toEqual(new Set(["timbuktu"]));
});

test.each([undefined, "", 7])("the user %j is refused, and does not stand for the app itself", async (user) => {
  const { lean } = await openLibrary();
  expect(() => lean.forUser(user)).toThrow("user must be");
  await expect(lean.forget({ user })).rejects.toMatchObject({ code: "invalid_input" });
});

test("forget fails for a session, a user or a tenant that is not there, and names a fork that keeps the text", async () => {
  const { home, run } = commandLine();
  const { lean } = await withAnnAndBob(join(home, "leantail.db"));
  await expect(lean.forget({ sessionId: "nobody" })).rejects.toMatchObject({ code: "not_found" });
  for (const args of [["nobody"], ["--user", "nobody"], ["--all", "--tenant", "nobody"]])
    expect(await run("forget", ...args)).toMatchObject({ code: 1, stderr: expect.stringContaining("nobody") });
  for (const sessionId of ["first", "fork"]) await send(lean, ["About kilimanjaro"], { sessionId });
  expect((await run("forget", "first")).stdout).toMatch(/Forgot first\.\nfork has 1 text of that too/);
  expect((await run("forget", "--user", "bob")).stdout).toContain("Forgot 1 session.");
  expect(await lean.search({ query: "timbuktu" })).toEqual([]);
});
