import { readFileSync, statSync, writeFileSync } from "node:fs";
import Database from "better-sqlite3";
import { expect, test } from "vitest";
import { scratchFile } from "../../../test/support/scratch-home.ts";
import { openStore } from "../open-store.ts";
import { migrate } from "./migrations.ts";

const FIRST = "CREATE TABLE notes (text); INSERT INTO notes VALUES ('kept')";

test("each migration runs once, and keeps the data", () => {
  const db = new Database(scratchFile());
  migrate(db, [FIRST]);
  for (let run = 0; run < 2; run++) migrate(db, [FIRST, "ALTER TABLE notes ADD at DEFAULT 7"]);
  expect(db.prepare("SELECT * FROM notes").all()).toEqual([{ text: "kept", at: 7 }]);
  expect(db.pragma("user_version", { simple: true })).toBe(2);
  expect(db.pragma("journal_mode", { simple: true })).toBe("wal");
});

test("a migration that fails leaves the store at its old version", () => {
  const db = new Database(scratchFile());
  migrate(db, [FIRST]);
  expect(() => migrate(db, [FIRST, "DELETE FROM notes; NOT SQL"])).toThrow("syntax error");
  expect(db.prepare("SELECT text FROM notes").pluck().all()).toEqual(["kept"]);
});

test("a store from a later version is refused", async () => {
  const file = scratchFile();
  await (await openStore(file)).close();
  new Database(file).exec("PRAGMA user_version = 999").close();
  await expect(openStore(file)).rejects.toThrow("upgrade leantail");
});

test("a file that is not a leantail store is refused, and left as it was", async () => {
  const [foreign, text] = [scratchFile(), scratchFile()];
  new Database(foreign).exec(FIRST).close();
  writeFileSync(text, "my notes ".repeat(100));
  for (const file of [foreign, text]) {
    const before = readFileSync(file);
    await expect(openStore(file)).rejects.toThrow(file);
    expect(readFileSync(file)).toEqual(before);
  }
});

test.skipIf(process.platform === "win32")("a new store is private to its owner", async () => {
  const file = scratchFile();
  await (await openStore(file)).close();
  expect(statSync(file).mode & 0o777).toBe(0o600);
});
