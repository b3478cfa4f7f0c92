import { execFileSync } from "node:child_process";
import { copyFileSync, readFileSync, writeFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import Sqlite from "better-sqlite3";
import { expect, onTestFinished, test } from "vitest";
import { hashText } from "../src/core/transcript/hash.ts";
import { createLeantail } from "../src/index.ts";
import { finishForgetting } from "../src/store/finish-forgetting.ts";
import { databaseAt, openStore } from "../src/store/open-store.ts";
import { deleteSession } from "../src/store/sql/forget.ts";
import { sqlStore } from "../src/store/sql/sql-store.ts";
import { Tenant, toKey } from "../src/store/sql/tenant.ts";
import { commandLine } from "./support/cli.ts";
import { serve } from "./support/proxy.ts";
import { scratchFile } from "./support/scratch-home.ts";
import { sessionWith } from "./support/sessions.ts";

const SECRET = "zqxsecret";
const words = (start, count) =>
  Array.from({ length: count }, (_, at) => start + hashText(`${at}`).slice(0, 9)).join(" ");

// Another process reads the files, as closing one here would drop this process's locks on it.
const holdsSecret = (file) =>
  execFileSync("cat", [file, `${file}-wal`], { encoding: "latin1", maxBuffer: 1e9 }).includes(SECRET.slice(1));

/** The files as a process leaves them that is killed after the deleting transaction, and after each later step. */
async function statesOfForget({ staying, going, inFirstIndex = false }) {
  const file = scratchFile();
  if (inFirstIndex) {
    writeFileSync(file, gunzipSync(readFileSync(new URL("fixtures/v1/store.db.gz", import.meta.url))));
    // The first index holds an original under its id, with no passages.
    const db = new Sqlite(file);
    db.pragma("secure_delete = ON");
    const id = db.prepare(
      "SELECT min(held.id) FROM session_originals held JOIN sessions s ON s.id = held.session WHERE s.key = ?",
    );
    db.prepare("INSERT OR REPLACE INTO search (rowid, terms) VALUES (?, ?)").run(
      id.pluck().safeIntegers().get(toKey("anthropic")),
      words(SECRET, going),
    );
    db.close();
  }
  const database = databaseAt(file);
  const store = sqlStore(database, "default");
  await store.restore(sessionWith("stays", words("kept", staying)));
  if (!inFirstIndex) await store.restore(sessionWith("goes", words(SECRET, going)));
  const states = [];
  const keepState = async () => {
    const copy = scratchFile();
    states.push(copy);
    for (const end of ["", "-wal"]) execFileSync("cp", [file + end, copy + end]);
  };
  await deleteSession(new Tenant(database, "default"), toKey(inFirstIndex ? "anthropic" : "goes"));
  await keepState();
  await database.reclaim(keepState);
  await database.close();
  return states;
}

/** Keeps the log from being removed by the last connection's close, as a running proxy does. */
function holdOpen(file) {
  const db = new Sqlite(file);
  onTestFinished(() => db.close());
  db.pragma("user_version");
  return db;
}

test.each([
  ["erased in place", { staying: 30_000, going: 50 }],
  ["merged away", { staying: 3000, going: 3000 }],
  ["in the index of format 1", { staying: 50, going: 3000, inFirstIndex: true }],
])("after any step of a forget whose terms are %s, an open that ends at once finishes it", async (_, sizes) => {
  const states = await statesOfForget(sizes);
  expect(states.filter(holdsSecret).length).toBeGreaterThan(5);
  for (const file of states) {
    const db = holdOpen(file);
    await (await openStore(file)).close();
    expect(holdsSecret(file)).toBe(false);
    expect(db.pragma("integrity_check", { simple: true })).toBe("ok");
    const left = ["to_unindex", "merges_due"].flatMap((table) => db.prepare(`SELECT 1 FROM ${table}`).all());
    expect(left).toEqual([]);
  }
});

test("the library, a command and a running proxy each finish it", async () => {
  const [first] = await statesOfForget({ staying: 3000, going: 3000 });
  const cli = commandLine();
  const ways = [
    async (store) => (await createLeantail({ store })).close(),
    (store) => cli.run("sessions", "--store", store),
    (store) => serve(cli, "--store", store, "--upstream", "http://127.0.0.1:1"),
  ];
  for (const open of ways) {
    const file = scratchFile();
    for (const end of ["", "-wal"]) copyFileSync(first + end, file + end);
    holdOpen(file);
    await open(file);
    await expect.poll(() => holdsSecret(file)).toBe(false);
  }
});

test("requests are served meanwhile, and what a long reader put off is finished on closing", async () => {
  const [file] = await statesOfForget({ staying: 3000, going: 3000 });
  const reader = holdOpen(file);
  reader.exec("BEGIN; SELECT count(*) FROM sessions");
  const warnings = [];
  const store = sqlStore(
    finishForgetting(databaseAt(file), (message) => warnings.push(message)),
    "default",
  );
  await store.restore(sessionWith("new", "Hello."));
  expect([await store.sessions(), warnings]).toMatchObject([{ length: 2 }, []]);
  await expect.poll(() => warnings).toEqual([expect.stringContaining("stays in the store for now")]);
  reader.exec("COMMIT");
  await store.close();
  expect(holdsSecret(file)).toBe(false);
});
