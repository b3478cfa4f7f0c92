import { describe, expect, onTestFinished, test } from "vitest";
import { databaseAt } from "../../src/store/open-store.ts";
import { sql } from "../../src/store/sql/database.ts";
import { bash, output, summaryOf } from "./payloads.ts";

async function spoil(location, table, column, where = "true") {
  const database = databaseAt(location);
  onTestFinished(database.close);
  const noise = table === "cuts" ? Buffer.from("noise") : "}noise";
  await database.write([sql(`UPDATE ${table} SET ${column} = @noise WHERE ${where}`, { noise })], { exclusive: [] });
}

/** The part of the store's contract that is about rows which a fault of the disk has spoilt. */
export function damageContract({ start, open }) {
  describe("a damaged row", () => {
    test.each([
      ["cuts", "body"],
      ["records", "body"],
      ["records", "model"],
      ["trails", "ending"],
      ["sessions", "controls"],
      ["sessions", "compress"],
    ])("in %s.%s is named by a check, and its session gets a lean view that lasts", async (table, column) => {
      const { agent } = await start({ sessionId: "s", config: {} });
      await agent.pad(60).compress();
      await spoil(agent.store, table, column);
      await expect(open(agent.store).verify()).rejects.toThrow(new RegExp(`damaged rows?, in ${table}`));
      await agent.restart();
      const view = await agent.pad(1).send();
      expect(view.stats.tokensAfter).toBeLessThan(view.stats.tokensBefore / 2);
      expect(agent.warnings).toEqual([expect.stringContaining("damaged row")]);
      await agent.restart();
      expect(agent.extends(await agent.pad(1).send(), view)).toBe(true);
      await open(agent.store).verify();
    });

    test("in a trail's sketches does not keep a session from being rewound", async () => {
      const { agent } = await start({ sessionId: "s", config: {} });
      await agent.pad(60).compress();
      await agent.pad(2).send();
      await spoil(agent.store, "sketches", "body");
      await agent.restart();
      agent.items = agent.items.slice(0, -4);
      expect(summaryOf(await agent.reply({ text: "Another way." }).say("Good.").send())).toBeDefined();
      expect(agent.warnings).toEqual([]);
    });

    test("at the root of a chain of cuts takes the chain with it, so that the same cut can be stored again", async () => {
      const { agent, store } = await start({ sessionId: "s" });
      await (await agent.work(8)).send();
      await spoil(agent.store, "cuts", "body", "extends IS NULL");
      await agent.restart();
      expect((await agent.send()).stats.reason).toBe("history");
      const { cut } = (await store.ledger("s")).views.at(-1);
      expect((await store.readCut(cut)).edits.length).toBeGreaterThan(1);
      expect((await store.dump("s")).cuts).toHaveLength(1);
    });

    test.each([
      ["views", "body"],
      ["bills", "model"],
      ["sessions", "title"],
    ])("in %s.%s does not keep the session from being listed or exported", async (table, column) => {
      const { agent, store } = await start({ sessionId: "s", config: {} });
      await agent.lean.observe(await agent.pad(30).compress(), { usage: { input_tokens: 9 } });
      await spoil(agent.store, table, column);
      expect((await agent.lean.stats()).billed.replies).toBe(table === "bills" ? 0 : 1);
      expect(await store.sessions()).toMatchObject([{ id: "s" }]);
      expect((await store.dump("s")).session.id).toBe("s");
      expect(summaryOf(await agent.pad(1).send())).toBeDefined();
    });

    test("that holds an original is named and left as it is, and the rest can be searched", async () => {
      const { agent, store } = await start({ sessionId: "s", config: {} });
      const calls = ["kilimanjaro", "timbuktu"].map((name) => bash("cat", output(name, 300, "zanzibar")));
      await agent.reply({ calls }).send();
      const [{ handle }] = await agent.lean.search({ query: "kilimanjaro" });
      await spoil(agent.store, "originals", "text", "text LIKE '%kilimanjaro%'");
      await expect(agent.lean.recall({ handle })).rejects.toThrow("has a damaged row");
      const hits = await agent.lean.search({ query: "zanzibar" });
      expect(hits.map(({ snippet }) => snippet.includes("timbuktu"))).toEqual([true]);
      await expect(open(agent.store).verify()).rejects.toThrow("1 damaged row, in originals");
      await store.forget(["s"]);
      await open(agent.store).verify();
    });
  });
}
