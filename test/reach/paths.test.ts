import { expect, test } from "vitest";
import { PendingCalls } from "../../src/serve/integrations/pending-calls.ts";
import { chatOf, modelRecall, modelSearch, openFetch, openLibrary, send } from "../support/chats.ts";
import { prose, rowsOf, summaryOf, textOf } from "../support/payloads.ts";
import { scratchFile } from "../support/scratch-home.ts";

// Chats with no label.

const talk = (name, turns) => Array.from({ length: 2 * turns + 1 }, (_, index) => prose(`${name} ${index}`, 6));
async function play(lean, texts, { edit = (sent) => sent, ...options } = {}) {
  const views = [];
  for (let end = 1; end <= texts.length; end += 2) views.push(await send(lean, edit(texts.slice(0, end)), options));
  return views;
}
const idsOf = (views) => new Set(views.map(({ sessionId }) => sessionId));

test("a chat keeps one id from its first request on, through retries", async () => {
  const { lean } = await openLibrary();
  const texts = talk("one", 4);
  const views = [...(await play(lean, texts)), await send(lean, texts), await send(lean, [...texts, "Yes.", "More."])];
  expect([idsOf(views).size, (await lean.sessions()).length]).toEqual([1, 1]);
});

test("the id that two alike requests got reaches nothing that either says next", async () => {
  const { lean } = await openLibrary();
  const [ann, bob] = [await send(lean, ["hi"]), await send(lean, ["hi"])];
  const next = await send(lean, ["hi", "Hello!", "My code is zanzibar."]);
  const handedBack = await send(lean, ["hi", "Hello!", "What is the code?"], { sessionId: bob.sessionId });
  expect(await modelSearch(lean, next.sessionId, "code")).toContain("zanzibar");
  for (const { sessionId } of [ann, bob, handedBack])
    expect(await modelSearch(lean, sessionId, "code")).not.toContain("zanzibar");
});

test("a pin that either of two alike chats could claim goes to neither, with a warning", async () => {
  const { lean, warnings } = await openLibrary();
  await send(lean, ["hi", "Hello!", "Bye."]);
  await lean.pin({ sessionId: (await send(lean, ["hi"])).sessionId, what: "Mind zanzibar" });
  expect(textOf(await send(lean, ["hi", "Hello!", "Go on."]))).not.toContain("zanzibar");
  expect(warnings).toEqual([expect.stringContaining("name each chat")]);
});

test("where paths part, the pins made before that place follow, and later pins and words do not", async () => {
  const { lean } = await openLibrary();
  const texts = talk("one", 5);
  for (let end = 1; end <= texts.length; end += 2) {
    const { sessionId } = await send(lean, texts.slice(0, end));
    if (end === 3 || end === 7) await lean.pin({ sessionId, what: `Mind note${end}` });
  }
  const branch = await send(lean, [...texts.slice(0, 8), "Something else."]);
  expect(textOf(branch).match(/note\d/g)).toEqual(["note3"]);
  const [{ handle }] = await lean.search({ query: texts[10] });
  expect(await modelRecall(lean, branch.sessionId, handle)).toContain("nothing is stored");
  await expect(lean.pin({ sessionId: branch.sessionId, what: handle })).rejects.toThrow("nothing is stored");
});

test("a command that two chats both open with holds in both", async () => {
  const ask = openFetch(":memory:");
  for (const name of ["Ann", "Bob"]) {
    await ask(["ctx:pin Use tabs"]);
    await ask(["ctx:pin Use tabs"]);
    expect(await ask(["ctx:pin Use tabs", "leantail pinned it.", `I am ${name}.`, "Hello.", "Go on."])).toContain(
      "Use tabs",
    );
  }
});

test("a model reaches the system prompt that it was sent, and no earlier one", async () => {
  const { lean } = await openLibrary();
  const texts = talk("one", 3);
  const [{ sessionId }] = await play(lean, texts, { system: "The code is zanzibar." });
  const view = await send(lean, [...texts, "Yes.", "More."], { system: "The code is timbuktu." });
  expect(view.sessionId).toBe(sessionId);
  expect((await modelSearch(lean, sessionId, "code")).match(/zanzibar|timbuktu/g)).toEqual(["timbuktu"]);
});

test("a span's handle and a focused summary stay with the session that made them", async () => {
  const { lean } = await openLibrary();
  const texts = Array.from({ length: 41 }, (_, index) => prose(index, 100));
  const request = chatOf(texts);
  const view = await lean.compress({ format: "anthropic", request, sessionId: "ann", focus: "zanzibar" });
  const [{ handle }] = rowsOf(summaryOf(view));
  await send(lean, ["hi"], { sessionId: "bob" });
  expect(await modelRecall(lean, "ann", handle)).toContain("Messages 1");
  expect(await modelRecall(lean, "bob", handle)).toContain("nothing is stored");
  expect(textOf(await send(lean, [...texts, "Yes.", "More."], { sessionId: "fork" }))).not.toContain("zanzibar");
});

test.each([
  ["a window", (sent) => sent.slice(-5), 1],
  ["a note before its newest message", (sent) => sent.toSpliced(-1, 0, "Open: a.ts", "Ok."), 3],
  ["a first message that changes", (sent) => sent.with(0, `Remembered: ${prose(sent.length, 1)}`), 4],
  ["retrieved text in its newest message", (sent) => sent.with(-1, `${prose(sent.length, 3)}\n${sent.at(-1)}`), 4],
])("a client with %s settles into one session", async (_, edit, most) => {
  const { lean } = await openLibrary();
  const views = await play(lean, talk("one", 20), { edit });
  expect(idsOf(views).size).toBeLessThanOrEqual(most);
  expect(idsOf(views.slice(4)).size).toBe(1);
});

test("long replies that two chats share do not join them, where their openings differ", async () => {
  const { lean } = await openLibrary();
  const script = talk("menu", 5).slice(1);
  await play(lean, ["My code is zanzibar.", ...script]);
  const { sessionId } = await send(lean, ["Hello there.", ...script, "Anything else?", "What is the code?"]);
  expect(await modelSearch(lean, sessionId, "code")).not.toContain("zanzibar");
});

test("a framework's call is answered for neither chat, where two wait under one id", () => {
  const [pending, call] = [new PendingCalls(), { id: "call_0", input: { query: "code" } }];
  for (const sessionId of ["ann", "bob"]) pending.add(call, sessionId);
  expect([pending.take(call), pending.take(call)]).toEqual([undefined, undefined]);
  pending.add(call, "ann");
  expect([pending.take(call), pending.take(call)]).toEqual(["ann", undefined]);
  const other = { ...call, input: { query: "name" } };
  pending.add(call, "ann");
  pending.add(other, "bob");
  expect([pending.take(other), pending.take(call)]).toEqual(["bob", "ann"]);
});

test("an id that two chats got is no label, even after it has been replaced", async () => {
  const { lean } = await openLibrary();
  await send(lean, ["hi"]);
  const { sessionId } = await send(lean, ["hi"]);
  for (const more of [[], ["Noted.", "Thanks."]])
    await send(lean, ["hi", "Hello!", "My code is zanzibar.", ...more], { sessionId });
  const bob = await send(lean, ["hi", "Hello!", "What is the code?"], { sessionId });
  expect(await modelSearch(lean, bob.sessionId, "code")).not.toContain("zanzibar");
});

test("two chats that go through a long script in step never share what follows it", async () => {
  const { lean } = await openLibrary();
  const script = talk("menu", 4);
  let bob;
  for (let end = 1; end <= script.length; end += 2) {
    await send(lean, script.slice(0, end));
    bob = await send(lean, script.slice(0, end));
  }
  await send(lean, [...script, "Anything else?", "My code is zanzibar."]);
  expect(await modelSearch(lean, bob.sessionId, "code")).not.toContain("zanzibar");
});

test("chats that differ only in a date or a long number are not taken for one with a clock", async () => {
  const ask = openFetch(":memory:");
  await ask(["hi"], { system: "The patient was born on 1990-01-02.", query: "born", reply: "Hello!" });
  expect(
    await ask(["hi", "Hello!", "When?"], { system: "The patient was born on 1985-03-04.", query: "born" }),
  ).not.toContain("1990");
  await ask(["My account is 1044556677"]);
  expect(await ask(["My account is 1900112233", "Done.", "Which?"], { query: "account" })).not.toContain("1044556677");
});

test("a chat of short turns whose system prompt keeps changing settles into one session, and keeps its mode", async () => {
  const store = scratchFile();
  const [ask, { lean }] = [openFetch(store), await openLibrary({ store })];
  const texts = ["Plan my trip.", "Where to?", "ctx:off"];
  for (let turn = 0; turn < 20; turn++) {
    await ask(texts, { system: `Retrieved: ${prose(turn, 1)}` });
    texts.push(prose(`reply ${turn}`, 1), `And day ${turn}?`);
  }
  const sessions = await lean.sessions();
  expect(sessions.length).toBeLessThan(7);
  expect((await lean.status({ sessionId: sessions[0].id })).mode).toBe("off");
});
