import { describe, expect, onTestFinished, test } from "vitest";
import { databaseAt } from "../../src/store/open-store.ts";
import { sql } from "../../src/store/sql/database.ts";
import { sqlStore } from "../../src/store/sql/sql-store.ts";
import { search } from "./as-owner.ts";
import { bash } from "./payloads.ts";

// Unspaced text, two words, another form of a word, and a part of one.
const QUERIES = { "文字 build": "文字", "result 3": "result 3", "Fixing builds": "Fix the build", ESUL: "esul" };

function connect(location) {
  const database = databaseAt(location);
  onTestFinished(database.close);
  return {
    store: sqlStore(database, "default"),
    waiting: async () => (await database.read([sql("SELECT id FROM to_index")]))[0].length,
  };
}

async function expectAllFound(store) {
  for (const [query, text] of Object.entries(QUERIES)) {
    for (const sessionId of ["anthropic", "openai-responses", undefined])
      expect((await search(store, { query, sessionId }))[0]?.snippet, query).toContain(text);
  }
}

/** The part of the store's contract that is about a store which format version 1 indexed. */
export function upgradeContract({ start, open, newLocation, versionOne }) {
  describe("a store of format version 1", () => {
    test("is searched in full before, while and after it is indexed again, by two processes at once", async () => {
      const location = await versionOne();
      const [{ store, waiting }, other] = [connect(location), connect(location)];
      const dump = await store.dump("anthropic");
      const before = await waiting();
      expect((await search(store, { query: "文字 build", sessionId: "openai-chat" }))[0].snippet).toContain("文字");
      // A search waits only for the sessions that it reaches.
      expect([(await waiting()) > 0, (await waiting()) < before]).toEqual([true, true]);
      await Promise.all([expectAllFound(store), expectAllFound(other.store), other.store.indexWaiting("anthropic")]);
      expect(await waiting()).toBe(0);
      await expectAllFound(store);
      expect(await store.dump("anthropic")).toEqual(dump);

      const fresh = open(await newLocation()).of();
      await fresh.restore(dump);
      const sizeOf = (one) => one.match({ sessionIds: ["anthropic"], probes: [] });
      expect(await sizeOf(store)).toEqual(await sizeOf(fresh));
      const placesIn = async (one) => (await one.outline({ sessionId: "anthropic" })).nodes.map(({ items }) => items);
      expect(await placesIn(store)).toEqual(await placesIn(fresh));
    });

    test("answers its first request at once, is indexed in the background, and can forget meanwhile", async () => {
      const { agent, store } = await start({ store: await versionOne(), sessionId: "anthropic" });
      await agent.reply({ calls: [bash("cat", "zanzibar")] }).send();
      const { waiting } = connect(agent.store);
      expect(await waiting()).toBeGreaterThan(0);
      expect(await agent.lean.search({ query: "zanzibar", sessionId: "anthropic" })).toHaveLength(1);
      await store.forget(["openai-chat"]);
      await expect.poll(waiting, { timeout: 60_000 }).toBe(0);
      await expectAllFound(store);
      expect(await agent.lean.search({ query: "build", sessionId: "openai-chat" })).toEqual([]);
      expect(agent.warnings).toEqual([]);
    });
  });
}
