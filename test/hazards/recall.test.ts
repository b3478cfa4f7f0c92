import Database from "better-sqlite3";
import { describe, expect, test } from "vitest";
import { Agent, EAGER } from "../support/agent.ts";
import { bash, handlesIn, output, placeholdersOf, read, summaryOf, textOf } from "../support/payloads.ts";
import { scratchFile } from "../support/scratch-home.ts";

test("every pointer that a summary prints works as written", async () => {
  const agent = await Agent.start();
  agent.reply({
    calls: [
      read("a.ts", output("a", 2000, "function rotateRefreshToken()")),
      bash("make", "Error: no rule", { isError: true }),
    ],
  });
  const summary = summaryOf(await agent.pad(30).compress());
  const calls = [...summary.matchAll(/(session_\w+)\((\{.*\})\)/g)];
  expect(calls.map(([, name]) => name)).toEqual(["session_search", "session_recall"]);
  expect((await agent.tool(calls[0][1], calls[0][2])).text).toContain(JSON.parse(calls[0][2]).query);
  expect((await agent.tool(calls[1][1], calls[1][2])).text).toMatch(/^step \d+ line 0/);
  for (const handle of handlesIn(summary)) expect((await agent.tool("session_recall", { handle })).isError).toBe(false);
});

test("a handle outlives a restart and a year", async () => {
  const agent = await Agent.start({ store: scratchFile(), config: { eviction: EAGER } });
  const [placeholder] = placeholdersOf(await agent.pad(4).send());
  await agent.restart();
  agent.now += 365 * 86_400_000;
  await agent.work(1);
  expect((await agent.lean.recall({ handle: handlesIn(placeholder)[0] })).text).toBe(output("step 0"));
});

describe("search", () => {
  const sentences = {
    "wrong-book": "opened the wrong-book page",
    "src/main.py": "see /repo/src/main.py:12",
    "#123": "fixed in #123",
    "don't": "we don't retry",
    ".env": "copy the .env file",
    '"quoted': 'a "quoted start',
    "a* NOT (b": "try a* NOT (b here",
    "100%_": "at 100%_ load",
    "=>": "x => y",
    迁移: "我们明天进行数据库迁移工作",
    猫: "这是一只猫吗",
    Redis: "请把缓存换成Redis集群",
  };

  test.each(Object.entries(sentences))("finds %s first", async (query, sentence) => {
    const agent = await Agent.start();
    for (const text of [...Object.values(sentences), "the book is wrong, 123 main env don t"])
      agent.reply({ calls: [bash("cat", text)] });
    const { sessionId } = await agent.send();
    expect((await agent.lean.search({ query, sessionId }))[0].snippet).toBe(sentence);
  });

  test.each(["", " ", '"', "*", "\0", "\ud83d", "' OR 1=1 --", "NEAR(", "x".repeat(100_000)])(
    "takes any string (%#)",
    async (query) => {
      const agent = await Agent.start();
      await agent.send();
      expect(await agent.lean.search({ query })).toEqual([]);
    },
  );
});

test("resending and compacting a history of identical messages adds no rows", async () => {
  const agent = await Agent.start({ store: scratchFile() });
  agent.pad(40, { text: "Again.", calls: [bash("ls", output("same"))] });
  const db = new Database(agent.store, { readonly: true });
  const rows = () =>
    ["originals", "nodes", "cuts", "views", "records"].map((table) =>
      db.prepare(`SELECT count(*) FROM ${table}`).pluck().get(),
    );
  await agent.compress();
  const before = rows();
  expect(before[0]).toBe(5);
  for (let round = 0; round < 3; round++) await Promise.all([agent.send(), agent.compress()]);
  expect(rows()).toEqual(before);
  db.close();
});

test("forgetting a session removes its text, except what another session holds", async () => {
  const store = scratchFile();
  const [gone, kept] = [
    await Agent.start({ store, sessionId: "gone" }),
    await Agent.start({ store, sessionId: "kept" }),
  ];
  await gone.reply({ calls: [bash("a", "private zanzibar"), bash("b", "shared timbuktu")] }).send();
  await kept.reply({ calls: [bash("b", "shared timbuktu")] }).send();
  await gone.lean.forget({ sessionId: "gone" });
  expect(await kept.lean.search({ query: "zanzibar" })).toEqual([]);
  expect(await kept.lean.search({ query: "timbuktu" })).toMatchObject([{ sessionId: "kept" }]);
});

test("while another process holds the write lock, a request goes on with its last cut and evicts nothing new", async () => {
  const agent = await (await Agent.start({ store: scratchFile(), config: { eviction: EAGER } })).work(4);
  const before = await agent.send();
  const other = new Database(agent.store);
  other.exec("BEGIN IMMEDIATE");
  const during = await agent.pad(3).send();
  other.close();
  expect(agent.extends(during, before)).toBe(true);
  expect(textOf(during)).toContain(output("step 4"));
  expect(agent.warnings).toEqual([expect.stringContaining("database is locked")]);
  expect(textOf(await agent.pad(1).send())).not.toContain(output("step 4"));
});
