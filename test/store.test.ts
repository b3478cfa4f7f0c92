import { execFileSync } from "node:child_process";
import { readFileSync, statSync, writeFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import { expect, onTestFinished, test, vi } from "vitest";
import { openStore } from "../src/store/open-store.ts";
import { Agent } from "./support/agent.ts";
import { scratchFile } from "./support/scratch-home.ts";
import { storeContract } from "./support/store-contract.ts";

// Another process reads the files, as closing one here would drop this process's locks on it.
const dumpText = (file) => execFileSync("cat", [file, `${file}-wal`], { encoding: "latin1", maxBuffer: 1e9 });

function versionOne() {
  const file = scratchFile();
  writeFileSync(file, gunzipSync(readFileSync(new URL("fixtures/v1/store.db.gz", import.meta.url))));
  return file;
}

storeContract({ newLocation: () => scratchFile(), versionOne, dumpText });

test("forgetting gives the file's space back", async () => {
  const agent = await Agent.start({ store: scratchFile() });
  const { sessionId } = await agent.pad(100, { tokens: 20_000 }).send();
  const size = () => statSync(agent.store).size + statSync(`${agent.store}-wal`).size;
  expect(size()).toBeGreaterThan(6e6);
  await agent.lean.forget({ sessionId });
  const empty = scratchFile();
  await (await openStore(empty)).close();
  expect(size()).toBeLessThan(statSync(empty).size + 20_000);
});

test("the library applies retention to a file of its own, and to the default store", async () => {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout", "Date"] });
  onTestFinished(() => vi.useRealTimers());
  const agents = [await Agent.start({ store: scratchFile() }), await Agent.start({ store: undefined })];
  for (const agent of agents) await agent.send();
  vi.setSystemTime(Date.now() + 91 * 86_400_000);
  await vi.advanceTimersByTimeAsync(10_000);
  for (const agent of agents) await agent.restart();
  expect(await Promise.all(agents.map(async ({ lean }) => (await lean.stats()).sessions))).toEqual([0, 0]);
});
