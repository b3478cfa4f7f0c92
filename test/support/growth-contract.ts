import { describe, expect, onTestFinished, test } from "vitest";
import { spanHandle } from "../../src/core/transcript/hash.ts";
import { dumpOfRequest } from "../../src/engine/archive/dump-of-request.ts";
import { databaseAt } from "../../src/store/open-store.ts";
import { sql } from "../../src/store/sql/database.ts";
import { sqlStore } from "../../src/store/sql/sql-store.ts";
import { recall, search } from "./as-owner.ts";
import { bash, output } from "./payloads.ts";
import { recording, sessionWith } from "./sessions.ts";

const chatOf = (length) => ({
  messages: Array.from({ length }, (_, at) => ({ role: at % 2 ? "assistant" : "user", content: `Word${at}x.` })),
});
const LONG_TEXT = Array.from({ length: 450_000 }, (_, word) => `w${word}x`).join(" ");

/** The part of the store's contract that is about work which must not grow with a session or a text. */
export function growthContract({ start, newLocation }) {
  function connect(location) {
    const database = recording(databaseAt(location));
    onTestFinished(database.close);
    const rowsOf = async (query) => (await database.read([sql(query)]))[0];
    return { database, rowsOf, store: sqlStore(database, "default") };
  }

  describe("a large session", () => {
    test("a recall of an original or a span reads as many rows in 2,000 messages as in 200", async () => {
      const { database } = connect(await newLocation());
      let rows = 0;
      const read = async (batch) => {
        const found = await database.read(batch);
        rows += found.flat().length;
        return found;
      };
      const counts = [];
      for (const length of [200, 2000]) {
        const dump = dumpOfRequest({ format: "anthropic", request: chatOf(length), sessionId: `s${length}` });
        const [tenant, counted] = [database, { ...database, read }].map((one) => sqlStore(one, `t${length}`));
        await tenant.restore(dump);
        const [{ handle }] = await search(tenant, { query: "Word100x" });
        rows = 0;
        const { around } = await recall(counted, { handle });
        const { text } = await recall(counted, { handle: spanHandle(dump.nodes[101].hash, 5) });
        expect(around.map(({ message }) => message)).toEqual([100, 102]);
        expect(text).toMatch(/^Messages 97–101\..*Word96x.*Word100x/s);
        counts.push(rows);
      }
      expect(counts[1]).toBe(counts[0]);
    });

    test("a recall finds what stands around a reply of many items", async () => {
      const { agent, store } = await start({ format: "openai-responses", sessionId: "s", config: {} });
      const calls = Array.from({ length: 60 }, (_, index) => bash(`probe host${index}x`, `up ${index}`));
      await agent
        .reply({ text: "Ready." })
        .say("Probe them.")
        .reply({ calls })
        .reply({ text: "Done." })
        .say("Ok.")
        .send();
      const [{ handle }] = await agent.lean
        .search({ query: "host0x" })
        .then((all) => all.filter(({ kind }) => kind === "call"));
      const { around } = await agent.lean.recall({ handle });
      const texts = await Promise.all(
        around.map(async (one) => `${one.relation}: ${(await agent.lean.recall(one)).text}`),
      );
      expect(texts).toEqual(expect.arrayContaining(["result: up 0", "before: Probe them."]));
      const { session, nodes } = await store.dump("s");
      const { text } = await agent.lean.recall({ handle: spanHandle(session.head, nodes.length - 2) });
      expect(text).toMatch(/^Messages 2–.*Ready.*host59x.*Done/s);
    });

    test("a long text is indexed in short steps, by two processes at once, and nothing of it outlasts a forget", async () => {
      const location = await newLocation();
      const [one, other] = [connect(location), connect(location)];
      await one.store.restore(sessionWith("s", "Hi"));
      await one.store.restore(sessionWith("kept", "Hello"));
      await one.store.keepOriginals("s", sessionWith("s", LONG_TEXT).originals);
      one.database.batches.length = 0;
      await Promise.all([one, other].map(({ store }) => store.indexWaiting("s")));
      const sizes = [one, other]
        .flatMap(({ database }) => database.batches)
        .map((batch) => JSON.stringify(batch).length);
      expect(Math.max(...sizes)).toBeLessThan(LONG_TEXT.length / 3);

      const passages = await one.rowsOf("SELECT start, length FROM passages WHERE start > 0 OR length > 9 ORDER BY id");
      expect(passages.map(({ start, length }) => LONG_TEXT.slice(start, start + length)).join("") === LONG_TEXT).toBe(
        true,
      );
      for (const query of ["w0x", "w225000x", "w449999x"])
        expect((await search(one.store, { query }))[0].snippet).toContain(query);
      await one.store.forget(["s"]);
      expect(await one.rowsOf("SELECT rowid FROM passage_search")).toHaveLength(1);
    });

    test.each(["a search", "the background"])("much text is indexed after its request, by %s", async (by) => {
      const waitUntil = by === "the background" ? () => {} : undefined;
      const { agent } = await start({ sessionId: "s", config: {}, waitUntil });
      const { rowsOf } = connect(agent.store);
      await agent.reply({ calls: [bash("cat", output("log", 300_000, "zanzibar"))] }).send();
      expect(await rowsOf("SELECT id FROM to_index")).not.toEqual([]);
      if (by === "the background")
        await expect.poll(() => rowsOf("SELECT id FROM to_index"), { timeout: 60_000 }).toEqual([]);
      expect((await agent.lean.search({ query: "zanzibar", sessionId: "s" }))[0].snippet).toContain("zanzibar");
      expect(agent.warnings).toEqual([]);
    });
  });
}
