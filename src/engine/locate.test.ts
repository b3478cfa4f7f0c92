import { setImmediate as nextTurn } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { Agent, EAGER } from "../../test/support/agent.ts";
import { seeded } from "../../test/support/rig.ts";
import { scratchFile } from "../../test/support/scratch-home.ts";
import { CONVENTIONS } from "../agents/traits.ts";
import { createCalls } from "./library/create-calls.ts";
import { openEngine } from "./open-engine.ts";

/** An instance whose reads and commits each wait a random number of turns, as they would for a database server. */
async function slowInstance(location, random) {
  const engine = await openEngine({ store: location, config: { eviction: EAGER } }, CONVENTIONS);
  onTestFinished(engine.close);
  const store = { ...engine.store };
  for (const name of ["findStoredState", "findSessions", "readTrails", "commit"]) {
    store[name] = async (asked) => {
      for (let turns = random() ** 3 * 30; turns > 0; turns--) await nextTurn();
      return engine.store[name](asked);
    };
  }
  return createCalls({ ...engine, store });
}

test.each([1, 2, 3, 4, 5, 6])("instances that race on a request keep it in one session, in order %i", async (order) => {
  const [location, random, agent] = [scratchFile(), seeded(`race ${order}`), await Agent.start()];
  const instances = await Promise.all([1, 2, 3, 4].map(() => slowInstance(location, random)));
  for (let round = 1; round <= 4; round++) {
    const { request } = agent.pad(3);
    const views = await Promise.all(instances.map((lean) => lean.assemble({ format: "anthropic", request })));
    expect(new Set(views.map(({ sessionId }) => sessionId)).size).toBe(1);
    expect(views.filter(({ stats }) => stats.cut !== "none")).toHaveLength(1);
    expect(await instances[0].sessions()).toHaveLength(1);
  }
});
