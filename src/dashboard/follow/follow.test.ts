import { expect, onTestFinished, test } from "vitest";
import { Agent, EAGER } from "../../../test/support/agent.ts";
import { longSession, REPEATED } from "../../../test/support/long-session.ts";
import { bash, output } from "../../../test/support/payloads.ts";
import { conversation, proxied, working } from "../../../test/support/proxy.ts";
import { buryFacts, FACTS } from "../../../test/support/reminders.ts";
import { scratchFile } from "../../../test/support/scratch-home.ts";
import { FORMATS } from "../../../test/support/wires.ts";
import { findPassages, lackedBy } from "../../engine/recall/match-query.ts";
import { openStore } from "../../store/open-store.ts";
import { describeForm, describeHidden, describeLatest } from "./describe-form.ts";
import { createFormFinder } from "./find-form.ts";
import { follow } from "./follow.ts";
import { listFiles } from "./list-files.ts";
import { listLookups } from "./list-lookups.ts";
import { readSessionTree } from "./read-session-tree.ts";

async function open(file) {
  const store = await openStore(file);
  onTestFinished(store.close);
  return store;
}
const stagesOf = ({ trails }) => trails[0].stages.map(({ from, to, form }) => [from, to, form]);

test("a log goes from whole to a placeholder to nothing, and each change names its cut", async () => {
  const { store, handle } = await longSession();
  const followed = await follow(await open(store), { sessionId: "long", handle, query: "zanzibar" });
  expect(followed.trails[0].stages).toMatchObject([
    { from: 2, to: 2, form: "whole", cut: undefined },
    { from: 3, to: 7, form: "placeholder", cut: { kind: "evict", reason: "always" }, hides: ["zanzibar"] },
    { from: 8, to: 12, cut: { kind: "compact", reason: "compress" }, hides: ["zanzibar"] },
  ]);
  expect(followed.trails[0].stages[2].share ?? 0).toBeLessThan(0.01);
});

test("the user's words are told apart from a result that the summary leaves out", async () => {
  const store = await open((await longSession()).store);
  const latest = async (message) => describeLatest(await follow(store, { sessionId: "long", message }));
  expect(await latest(1)).toBe(
    "In the latest view: quoted whole in the summary, since turn 8 (a compaction: someone asked to compress).",
  );
  expect(await latest(5)).toMatch(/^In the latest view: left out/);
});

/** Plays a session up to one cut. Gives the function that says how a query's best hit stands after it. */
async function compacted(write, config) {
  const agent = await Agent.start({ store: scratchFile(), sessionId: "s", config });
  write(agent);
  await (config ? agent.pad(14).send() : agent.pad(14).compress());
  const store = await open(agent.store);
  return async (query) => {
    const [{ handle }] = await agent.lean.search({ query });
    return (await follow(store, { sessionId: "s", handle, query })).trails[0].stages.at(-1);
  };
}

test("links, short lines, coloured output and digits that a summary has are said to be there", async () => {
  const stageOf = await compacted((agent) =>
    agent
      .reply({
        text: "See [kiwi.ts](/app/src/kiwi.ts) now, or [it](https://example.com/plum).\n```ts\nlet fig = 1\n```",
      })
      .say("yak\nno\n7")
      .reply({ calls: [bash("gmake", "\x1b[31merror\x1b[0m: \x1b[1mTS\x1b[0m2304 no emu", { isError: true })] })
      .reply({ text: "Done: 17 of 20." })
      .say("Use port 8080."),
  );
  for (const query of ["kiwi.ts now", "https://example.com/plum", "let fig", "yak no 7", "TS2304 no emu", "17 of 20"])
    expect(await stageOf(query), query).toMatchObject({ form: "quoted", hides: [] });
  for (const query of ["let fig", "yak", "emu", "8080"])
    expect((await stageOf(query)).share, query).toBeGreaterThan(0.9);
  expect(await stageOf("gmake")).toMatchObject({ form: "quoted" });
});

const DEPLOY = `The orders table holds 150 rows after the retry.\n${output("before", 900)}\nRetry 5 dropped orders table\n${output("after", 900)}`;

test("a passage is gone though its words stand elsewhere in the placeholder", async () => {
  const write = (agent) =>
    agent.reply({ calls: [bash("./dropped --retry 5", `${DEPLOY}\nThe orders table is ready.`)] });
  const stageOf = await compacted(write, { eviction: EAGER });
  const { standIn, hides } = await stageOf("retry 5 dropped orders table");
  expect(lackedBy(standIn, "retry 5 dropped orders table")).toEqual([]);
  expect(hides).toEqual(["retry", "5", "dropped", "orders", "table"]);
  expect((await stageOf("orders table ready")).hides).toEqual([]);
});

test("words that a cut took out are shown again from the turn in which a reminder brings them back", async () => {
  const [{ fact: query, question }] = FACTS;
  const agent = await buryFacts(await Agent.start({ store: scratchFile(), sessionId: "s" }), {});
  const [{ handle }] = await agent.lean.search({ query });
  await agent.say(question).send();
  const { trails } = await follow(await open(agent.store), { sessionId: "s", handle, query });
  const [before, after] = trails[0].stages.slice(-2);
  expect(before.hides).not.toEqual([]);
  expect(after).toMatchObject({ from: agent.views.length, hides: [], reminded: expect.stringContaining(query) });
  expect(describeForm(after)).toMatch(/, and a reminder quotes from it$/);
});

const SAID = "Keep the **old** tables of db_v2_main. Push 15 rows. Never push the 5 old rows of db_v2_main.";

function judgeSaid(cut, query) {
  const original = { part: { kind: "text", text: SAID }, hash: "0" };
  original.message = { role: "user", number: 1, originals: [original] };
  const standing = createFormFinder({ edits: [], ...cut })(original, 0, findPassages(SAID, query));
  return `${describeForm(standing)}. ${describeHidden(standing)}`.trim();
}
const summarised = (...ranges) => ({
  compaction: { summary: SAID, tailStart: 1, survivors: [], quotes: ranges.map((range) => [0, 0, ...range, 0, 0]) },
});

test.each([
  [[[0, SAID.length]], "never push", "quoted whole in the summary. It still shows these words."],
  [[[0, 52]], "push 15", "quoted in the summary, 54% of it. It still shows these words."],
  [
    [[0, 52]],
    "push 5 old rows",
    "quoted in the summary, 54% of it. Of the passage that matches, it does not show “push”, “5”, “old”, “rows”.",
  ],
  [[], "never db_v2_main", "left out. The summary has “db_v2_main” in another place."],
])("only the record says what a summary shows: %j of %j", (ranges, query, verdict) => {
  expect(judgeSaid(summarised(...ranges), query)).toBe(verdict);
});

test("of a cut with no record it says that it does not know", () => {
  const { quotes, ...compaction } = summarised().compaction;
  expect(judgeSaid({ compaction }, "never push")).toMatch(/^summarised .* is not known\.$/);
  const edits = [{ message: 0, slot: 0, hash: "0", text: "[evicted: Bash]\n> Never push" }];
  expect(judgeSaid({ edits }, "never push")).toMatch(/^a placeholder\. .* is not known\.$/);
});

test("a text is not taken for pinned because a pin has its words", () => {
  const pin = (text) => ({ ...summarised(), pinned: `<pinned_text><tool_text>${text}</tool_text></pinned_text>` });
  expect([judgeSaid(pin(SAID), "never"), judgeSaid(pin(`Wrong: ${SAID}`), "never")]).toEqual(["whole.", "left out."]);
});

test("a text that stands twice is followed from the place that was asked for", async () => {
  const { store: file, agent } = await longSession();
  const [{ handle }] = await agent.lean.search({ query: "quokka" });
  const store = await open(file);
  const first = await follow(store, { sessionId: "long", handle });
  expect(first.trails.map(({ target }) => target)).toEqual(["git status", "git status --short"]);
  const second = await follow(store, { sessionId: "long", handle, message: first.trails[1].message });
  expect(second.trails[0]).toMatchObject({
    target: "git status --short",
    stages: [
      { from: 11, form: "whole" },
      { from: 12, form: "placeholder" },
    ],
  });
  await (await agent.turn({ calls: [bash("git status", REPEATED)] })).send();
  const latest = describeLatest(await follow(store, { sessionId: "long", handle }));
  expect(latest).toContain(`The same text is whole in message ${agent.items.length}.`);
});

test("a file is followed under each of its names, and the system prompt is always whole", async () => {
  const { store: file, agent } = await longSession();
  const store = await open(file);
  expect(listFiles(await readSessionTree(store, "long"))).toEqual([
    { path: "/app/src/auth.ts", reads: 2, changes: 0, turn: 4 },
  ]);
  const { trails } = await follow(store, { sessionId: "long", file: "/app/src/auth.ts" });
  expect(trails.map(({ label }) => label)).toEqual(["Read result", "Bash result"]);
  const [{ handle }] = await agent.lean.search({ query: "xylophones" });
  expect(stagesOf(await follow(store, { sessionId: "long", handle }))).toEqual([[1, 12, "whole"]]);
  await expect(follow(store, { sessionId: "long", handle: "r_000000000000" })).rejects.toThrow("no message");
});

test("the model's searches and recalls are listed with what they found", async () => {
  const tree = await readSessionTree(await open((await longSession()).store), "long");
  expect(listLookups(tree).map(({ turn, kind, outcome }) => [turn, kind, outcome])).toEqual([
    [9, "search", "found"],
    [9, "recall", "found"],
    [10, "search", "nothing"],
    [11, "search", "near"],
    [11, "recall", "nothing"],
  ]);
});

test.each(FORMATS)(
  "in %s, a search that the proxy answered out of the client's sight is listed too",
  async (format) => {
    const searches = ["result", "unobtainium"].map((query) => ({
      calls: [{ tool: "session_search", input: { query } }],
    }));
    const replies = [working(), searches[0], working(), searches[1]];
    const { url, store } = await proxied({ provider: { script: () => replies.shift() ?? working() } });
    const client = conversation({ format, headers: { "x-leantail-session": "s" } });
    for (let turn = 0; turn < 4; turn++) await client.turn(url);
    expect(listLookups(await readSessionTree(store, "s"))).toMatchObject([
      { asked: "result", outcome: "found", turn: 3 },
      { asked: "unobtainium", outcome: "nothing", turn: 5 },
    ]);
  },
);

test.each(FORMATS)("in %s, a rewind ends a text's trail, and an edit before it does not", async (format) => {
  const agent = await Agent.start({ format, store: scratchFile(), sessionId: "s", config: { eviction: EAGER } });
  await agent.turn({ calls: [bash("first", output("first"))] });
  const start = agent.items.length;
  await agent.turn({ calls: [bash("make", output("log", 2000, "zanzibar"))] });
  await agent.work(2);
  agent.items = JSON.parse(JSON.stringify(agent.items).replace("Fix the build.", "Fix the tests."));
  await agent.work(1);
  agent.items.length = start;
  await agent.say("Try another way.").send();
  const [{ handle }] = await agent.lean.search({ query: "zanzibar" });
  const followed = await follow(await open(agent.store), { sessionId: "s", handle });
  const stages = stagesOf(followed);
  expect([stages[0], stages.at(-1).slice(1)]).toEqual([
    [3, 3, "whole"],
    [5, "placeholder"],
  ]);
  expect(describeLatest(followed)).toBe("Not in the latest view: the client's history last held it in turn 5.");
});

test("a long log ranks above the model's earlier search for the same word", async () => {
  const { agent } = await longSession();
  const hits = await agent.lean.search({ query: "zanzibar" });
  expect(hits.map(({ tool }) => tool)).toEqual(["Bash", "session_search", "session_search"]);
});
