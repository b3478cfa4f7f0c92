import { expect, test } from "vitest";
import { chatOf, modelRecall, modelSearch, openLibrary, send } from "../support/chats.ts";
import { prose, summaryOf, textOf } from "../support/payloads.ts";

const labelled = { sessionId: "chat" };
const standings = async (lean, query) =>
  Object.fromEntries((await lean.search({ query })).map(({ snippet, standing }) => [snippet, standing]));

test("what a rewind took back is marked in a search and a recall, until the conversation returns to it", async () => {
  const { lean } = await openLibrary();
  const opening = ["Plan it.", "Which table?"];
  await send(lean, [...opening, "Drop invoices."], labelled);
  await send(lean, [...opening, "Keep invoices."], labelled);
  expect(await standings(lean, "invoices")).toEqual({ "Drop invoices.": "undone", "Keep invoices.": undefined });
  expect(await modelSearch(lean, "chat", "Drop")).toContain("taken back");
  expect(await modelRecall(lean, "chat", (await lean.search({ query: "Drop" }))[0].handle)).toContain("taken back");
  await send(lean, [...opening, "Drop invoices.", "Dropped.", "Good."], labelled);
  expect(await standings(lean, "invoices")).toEqual({ "Drop invoices.": undefined, "Keep invoices.": "undone" });
});

test("what an agent's own compaction replaced is earlier history, and was not taken back", async () => {
  const { lean } = await openLibrary();
  const texts = Array.from({ length: 15 }, (_, index) => `Step number${index}.`);
  for (const [sessionId, compacted] of [
    ["whole", ["A summary."]],
    ["middle", [...texts.slice(0, 2), "A summary.", ...texts.slice(-4)]],
  ]) {
    await send(lean, texts, { sessionId });
    await send(lean, compacted, { sessionId });
    expect((await lean.search({ query: "number6", sessionId }))[0].standing).toBe("earlier");
  }
});

const long = Array.from({ length: 61 }, (_, index) => `${index % 2 ? prose(index, 150) : ""} word${index}z`).with(
  4,
  "Meet at 18:30.",
);

test.each([
  ["deletes an exchange", (texts) => texts.toSpliced(6, 2), "word6z"],
  ["deletes the first exchange", (texts) => texts.slice(2), "word0z"],
  ["deletes the second exchange", (texts) => texts.toSpliced(1, 2), "word2z"],
  ["edits the first message", (texts) => texts.with(0, "Another start."), "word0z"],
  ["corrects a time", (texts) => texts.with(4, "Meet at 20:15."), "18:30"],
  ["deletes one exchange and edits another", (texts) => texts.with(2, "Changed.").toSpliced(6, 2), "word2z"],
])("once the user %s, the summary lacks the old words", async (_, edit, gone) => {
  for (const sessionId of ["chat", undefined]) {
    const { lean } = await openLibrary();
    for (const end of [55, 57, 59]) await send(lean, long.slice(0, end), { sessionId });
    expect(summaryOf(await lean.compress({ format: "anthropic", request: chatOf(long), sessionId }))).toContain(gone);
    const view = await send(lean, [...edit(long), "Yes.", "Go on."], { sessionId });
    expect([textOf(view).includes(gone), textOf(view).includes("word10z")]).toEqual([false, true]);
  }
});

test("without a label, a deleted message is out of the model's reach", async () => {
  const { lean } = await openLibrary();
  for (const end of [9, 11, 13]) await send(lean, long.slice(0, end));
  const { sessionId } = await send(lean, long.slice(0, 15).toSpliced(4, 2));
  expect((await lean.search({ query: "18:30", sessionId }))[0].standing).toBe("undone");
  expect(await modelSearch(lean, sessionId, "18:30")).not.toContain("18:30");
});

test.each([
  ["three messages from the end", 3, [{ role: "user", content: "[Keep it brief.]" }]],
  ["with a reply of its own", 1, chatOf(["Open: a.ts", "Ok."]).messages],
])("a note that the client moves along, %s, leaves the cut as it is", async (_, depth, note) => {
  const { lean } = await openLibrary();
  const views = [];
  for (let end = 45; end <= long.length; end += 2) {
    const request = chatOf(long.slice(0, end));
    request.messages.splice(-depth, 0, ...note);
    views.push(await lean[end === 47 ? "compress" : "assemble"]({ format: "anthropic", request, ...labelled }));
  }
  expect(summaryOf(views[1])).toContain("word0z");
  const later = views.slice(2).map((view) => [view.stats.cut, summaryOf(view)]);
  expect(later).toEqual(later.map(() => ["none", summaryOf(views[1])]));
});

test.each(["chat", undefined])(
  "a window that keeps its first exchange takes nothing back, under the label %s",
  async (label) => {
    const { lean } = await openLibrary();
    const windowAt = (end) => [...long.slice(0, 3), ...long.slice(Math.max(3, end - 44), end)];
    const views = [];
    for (let end = 41; end <= long.length; end += 2)
      views.push(
        await lean[end === 55 ? "compress" : "assemble"]({
          format: "anthropic",
          request: chatOf(windowAt(end)),
          sessionId: label,
        }),
      );
    expect(views.slice(-3).map(summaryOf)).toEqual(Array(3).fill(summaryOf(views.at(-4))));
    for (const query of ["word3z", "word9z"])
      expect(await modelSearch(lean, views.at(-1).sessionId, query)).toMatch(
        new RegExp(`^.*earlier history[^]*${query}`),
      );
  },
);
