import { describe, expect, onTestFinished, test } from "vitest";
import { databaseAt } from "../../src/store/open-store.ts";
import { reindexSome } from "../../src/store/sql/reindex.ts";
import { sqlStore } from "../../src/store/sql/sql-store.ts";
import { search } from "./as-owner.ts";
import { bash } from "./payloads.ts";

// Unspaced text, two words, another form of a word, and a part of one.
const QUERIES = { "文字 build": "文字", "result 3": "result 3", "Fixing builds": "Fix the build", ESUL: "esul" };

const waiting = async (store) => (await store.match({ probes: [] })).anyUnsplit;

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
      const [database, other] = [databaseAt(location), databaseAt(location)];
      for (const one of [database, other]) onTestFinished(one.close);
      const store = sqlStore(database, "default");
      await expectAllFound(store);
      const dump = await store.dump("anthropic");
      let steps = 0;
      for (; await waiting(store); steps++)
        await Promise.all([expectAllFound(store), reindexSome(database), reindexSome(other)]);
      expect(steps).toBeGreaterThan(1);
      await expectAllFound(store);
      expect(await store.dump("anthropic")).toEqual(dump);

      const fresh = open(await newLocation()).of();
      await fresh.restore(dump);
      const sizeOf = (one) => one.match({ sessionIds: ["anthropic"], probes: [] });
      expect(await sizeOf(store)).toEqual(await sizeOf(fresh));
    });

    test("answers its first request at once, is indexed in the background, and can forget meanwhile", async () => {
      const { agent, store } = await start({ store: await versionOne(), sessionId: "anthropic" });
      await agent.reply({ calls: [bash("cat", "zanzibar")] }).send();
      expect(await waiting(store)).toBe(true);
      expect(await agent.lean.search({ query: "zanzibar", sessionId: "anthropic" })).toHaveLength(1);
      await store.forget(["openai-chat"]);
      await expect.poll(() => waiting(store), { timeout: 60_000 }).toBe(false);
      await expectAllFound(store);
      expect(await agent.lean.search({ query: "build", sessionId: "openai-chat" })).toEqual([]);
      expect(agent.warnings).toEqual([]);
    });
  });
}
