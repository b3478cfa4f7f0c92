import { describe, expect, onTestFinished, test } from "vitest";
import { parseConfig } from "../../src/base/config/parse-config.ts";
import { hashText } from "../../src/core/transcript/hash.ts";
import { readOverview } from "../../src/dashboard/overview.ts";
import { readStats } from "../../src/engine/stats/read-stats.ts";
import { databaseAt } from "../../src/store/open-store.ts";
import { sqlStore } from "../../src/store/sql/sql-store.ts";
import { output } from "./payloads.ts";
import { recording, sessionWith, sessionWithCuts } from "./sessions.ts";

const DAY = 86_400_000;

/** The part of the store's contract that is about many sessions at once: listing them, and choosing what goes. */
export function upkeepContract({ open, newLocation }) {
  const connect = async () => {
    const database = recording(databaseAt(await newLocation()));
    onTestFinished(database.close);
    return { database, store: sqlStore(database, "default") };
  };

  test("the dashboard's list and the stats take as many round trips for 40 sessions as for 2", async () => {
    const { database, store } = await connect();
    const trips = async (read) => {
      const before = database.batches.length;
      await read({ store, config: parseConfig({}).config });
      return database.batches.length - before;
    };
    const ids = [];
    for (const count of [2, 40]) {
      while (ids.length < count) {
        const id = `s${ids.length}`;
        await store.restore(sessionWithCuts(id, "x".repeat(ids.push(id)), [[`${id} a`], [`${id} b`]]));
      }
      const list = (engine) => readOverview(engine, {});
      const ofSome = (engine) => readStats(engine, { sessionId: ids });
      expect([await trips(list), await trips(readStats), await trips(ofSome)]).toEqual([3, 3, 1]);
    }
    const ledgers = await store.ledgers([...ids, "unknown"]);
    for (const id of [...ids, "unknown"]) expect(ledgers.get(id)).toEqual(await store.ledger(id));
    expect((await sqlStore(database, "other").ledgers(ids)).get("s0")).toEqual({ views: [], bills: [] });
  });

  test("a session's sub-agents are those that name it as their parent, at any depth, whatever their ids", async () => {
    const { store } = await connect();
    for (const id of ["a", `"😀\0${"x".repeat(9000)}`]) {
      for (const [rest, parent] of [[""], ["1", ""], ["2", "1"], ["/1"], ["0"]]) {
        const dump = sessionWith(id + rest, "Hi");
        await store.restore({
          ...dump,
          session: { ...dump.session, parent: parent === undefined ? parent : id + parent },
        });
      }
      const found = await store.withSubAgents([id]);
      expect(found.map((one) => one.slice(id.length)).sort()).toEqual(["", "1", "2"]);
    }
  });

  test("a cut goes with the last session that was sent with it, or with a cut that is built on it", async () => {
    const { store } = await connect();
    const names = ["root", "shared", "own", "fork's"];
    const left = async () => {
      const cuts = await Promise.all(names.map((name) => store.readCut(hashText(name))));
      return names.filter((_, index) => cuts[index]);
    };
    await store.restore(sessionWithCuts("first", "One", [["root"], ["shared", "root"], ["own", "shared"]]));
    await store.restore(sessionWithCuts("fork", "Two", [["fork's", "shared"]]));
    await store.restore(sessionWithCuts("retry", "Three", [["root"]]));
    await store.forget(["first"]);
    expect(await left()).toEqual(["root", "shared", "fork's"]);
    await store.forget(["fork"]);
    expect(await left()).toEqual(["root"]);
    await store.forget(["retry"]);
    expect(await left()).toEqual([]);
  });

  describe("retention", () => {
    test("takes from the tenant that is over its share, though another's sessions are older", async () => {
      const stores = open(await newLocation());
      const counts = { small: 2, large: 12 };
      for (const [tenant, count] of Object.entries(counts))
        for (let index = 0; index < count; index++)
          await stores.of(tenant).restore(sessionWith(`s${index}`, output(`${tenant} ${index}`, 30_000)));
      const max_mb = (0.7 * (await stores.size())) / 2 ** 20;
      expect((await stores.expire({ days: 0, max_mb }, Date.now() + 2 * DAY)).oversize).toBe(false);
      expect(await stores.of("small").sessions()).toHaveLength(2);
      const left = (await stores.of("large").sessions()).map(({ id }) => id);
      expect([left.includes("s0"), left.includes("s11")]).toEqual([false, true]);
    });

    test("takes the old bills of sessions that never began, in every tenant, and no other", async () => {
      const stores = open(await newLocation());
      const usage = { promptTokens: 1, cacheReadTokens: 0, cacheWriteTokens: 0, outputTokens: 1 };
      const [tenants, now] = [["ann", "bob", "eve"].map(stores.of), Date.now()];
      await tenants[1].restore(sessionWith("b", "Hi"));
      for (const store of tenants)
        for (const sessionId of ["a", "b", "c"])
          for (const at of [1, now])
            await store.observe({ sessionId, bill: { at, model: "m", ...usage }, calibration: 1 });
      await stores.expire({ days: 90, max_mb: 0 }, now);
      const times = async (store, id) => (await store.ledger(id)).bills.map(({ at }) => at);
      expect(await Promise.all(tenants.map((store) => times(store, undefined)))).toEqual([
        [now, now, now],
        [now, now],
        [now, now, now],
      ]);
      expect(await times(tenants[1], "b")).toEqual([1, now]);
    });
  });
}
