import { execFileSync } from "node:child_process";
import { expect, onTestFinished, test } from "vitest";
import { scratchFile } from "../../../test/support/scratch-home.ts";
import { sessionWith } from "../../../test/support/sessions.ts";
import { hashText } from "../../core/transcript/hash.ts";
import { databaseAt } from "../open-store.ts";
import { forbid, sql } from "../sql/database.ts";
import { writeOriginals } from "../sql/originals.ts";
import { sqlStore } from "../sql/sql-store.ts";
import { Tenant, toKey } from "../sql/tenant.ts";

const originals = Array.from({ length: 20 }, (_, index) => {
  const text = `zanzibar${index} `.repeat(50_000);
  return { hash: hashText(text), text, kind: "result", message: 1, at: 1 };
});

function connect(file) {
  const database = databaseAt(file);
  onTestFinished(database.close);
  const count = async (table) => (await database.read([sql(`SELECT 1 FROM ${table}`)]))[0].length;
  return { database, count, store: sqlStore(database, "default") };
}

test("another writer gets in while a large batch is stored, and sees none of it until all is there", async () => {
  const file = scratchFile();
  const [large, small] = [connect(file), connect(file)];
  await large.store.restore(sessionWith("s", "Hi"));
  const storing = large.store.keepOriginals("s", originals);
  await small.store.restore(sessionWith("other", "Hello"));
  expect(await small.count("written_ahead")).toBeGreaterThan(0);
  expect(await small.store.findOriginal(originals[0].hash, undefined)).toBeUndefined();
  expect(await small.store.listHeld("s")).toHaveLength(1);
  // This deletes what was written ahead, which must cost the batch nothing but time.
  await small.store.forget(["other"]);
  await storing;
  for (const { hash, text } of originals)
    expect((await small.store.findOriginal(hash, ["s"])).text === text).toBe(true);
  expect(await small.count("written_ahead")).toBe(0);
});

test("a session that is not stored gains no text, however large", async () => {
  const { store, count } = connect(scratchFile());
  await store.keepOriginals("forgotten", originals);
  expect(await count("originals")).toBe(0);
});

test("the texts of a batch that was refused half way are due to be reclaimed, but for one that a session holds", async () => {
  const file = scratchFile();
  const { database, store, count } = connect(file);
  await store.restore(sessionWith("s", originals[0].text));
  const batch = [forbid("SELECT 1 FROM written_ahead", {}), ...writeOriginals(database.dialect, originals, toKey("s"))];
  expect(await new Tenant(database, "default").write(batch)).toBe(false);
  expect(await database.isReclaimDue()).toBe(true);
  await database.reclaim();
  expect([await count("originals"), await database.isReclaimDue()]).toEqual([1, false]);
  // Another process reads the files, as closing one here would drop this process's locks on it.
  const bytes = execFileSync("cat", [file, `${file}-wal`], { encoding: "latin1", maxBuffer: 1e9 });
  expect([...new Set(bytes.match(/zanzibar\d+ zanz/g))]).toEqual(["zanzibar0 zanz"]);
});
