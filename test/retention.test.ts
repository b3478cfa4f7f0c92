import { execFileSync } from "node:child_process";
import { existsSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import Sqlite from "better-sqlite3";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { leantail } from "../src/ai-sdk.ts";
import { defaultConfigPath, defaultStore } from "../src/base/config/home.ts";
import { libraryRetention } from "../src/base/config/library-retention.ts";
import { leantailFetch } from "../src/fetch.ts";
import { createLeantail } from "../src/index.ts";
import { leantailMiddleware } from "../src/langchain.ts";
import { openStore } from "../src/store/open-store.ts";
import { scratchFile, scratchFolder } from "./support/scratch-home.ts";
import { sessionWith } from "./support/sessions.ts";

const AGES = [10, 100, 400];

beforeEach(() => vi.stubEnv("LEANTAIL_HOME", scratchFolder()));
afterEach(() => vi.unstubAllEnvs());

function query(sql) {
  const db = new Sqlite(defaultStore());
  const rows = db.prepare(sql).pluck().all();
  db.close();
  return rows;
}

/** Each session is named by the days since it was last used. */
async function fillDefaultStore() {
  const store = await openStore(defaultStore());
  for (const age of AGES) await store.restore(sessionWith(String(age), `Said ${age} days ago.`));
  await store.close();
  query("UPDATE sessions SET used_at = used_at - (name ->> '$') * 86400000 RETURNING id");
}
const agesLeft = () => query("SELECT name ->> '$' FROM sessions ORDER BY id").map(Number);

test.each(Object.entries({ createLeantail, leantail, leantailFetch, leantailMiddleware }))(
  "%s applies retention to the default store, though it is closed at once",
  async (_, open) => {
    await fillDefaultStore();
    await (await open()).close();
    expect(agesLeft()).toEqual([10]);
  },
);

test("so does a process that ends without closing it, on the file that LEANTAIL_STORE names", async () => {
  vi.stubEnv("LEANTAIL_STORE", scratchFile());
  await fillDefaultStore();
  const library = JSON.stringify(new URL("../dist/index.js", import.meta.url));
  execFileSync(process.execPath, ["--input-type=module", "-e", `(await import(${library})).createLeantail()`]);
  expect(agesLeft()).toEqual([10]);
});

test.each([
  ["retention: {days: 365}", undefined, [10, 100]],
  ["retention: {days: 0}", undefined, AGES],
  ["retention: {days: 5}", undefined, []],
  ["retention: {days: 0}", { days: 5 }, AGES],
  ["retention: {days: 5}", { days: 365 }, [10, 100]],
  ["retention: {days: 365}", { max_mb: 100 }, [10, 100]],
  ["mode: watch", { days: 5 }, []],
  ["retention: {days: never}", undefined, AGES],
  ["retention: {days: 0", undefined, AGES],
])("with `%s` in config.yaml and %j from the caller, the ages %j stay", async (yaml, retention, left) => {
  await fillDefaultStore();
  writeFileSync(defaultConfigPath(), yaml);
  await (await createLeantail({ config: { retention } })).close();
  expect(agesLeft()).toEqual(left);
});

test("the default store follows config.yaml under any other name too", async () => {
  await fillDefaultStore();
  writeFileSync(defaultConfigPath(), "retention: {days: 0}");
  const link = join(scratchFolder(), "link.db");
  symlinkSync(defaultStore(), link);
  await (await createLeantail({ store: link })).close();
  expect(agesLeft()).toEqual(AGES);
});

test("a database server is swept only where a retention is set", () => {
  const store = "postgres://127.0.0.1:1/leantail";
  vi.stubEnv("LEANTAIL_STORE", store);
  const retention = libraryRetention({ store, isFile: false });
  expect(retention()).toBeUndefined();
  writeFileSync(defaultConfigPath(), "retention: {days: 30}");
  expect(retention()).toEqual({ days: 30, max_mb: 5000 });
  expect(libraryRetention({ store: `${store}2`, isFile: false })()).toBeUndefined();
});

test("retention creates no store", async () => {
  await leantailFetch().close();
  expect(existsSync(defaultStore())).toBe(false);
});
