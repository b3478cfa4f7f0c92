import { execFileSync } from "node:child_process";
import Sqlite from "better-sqlite3";
import { expect, onTestFinished, test } from "vitest";
import { search } from "../../../test/support/as-owner.ts";
import { scratchFile } from "../../../test/support/scratch-home.ts";
import { recording, sessionWith, sessionWithCuts } from "../../../test/support/sessions.ts";
import { hashText } from "../../core/transcript/hash.ts";
import { forget } from "../../engine/reach/forget.ts";
import { databaseAt } from "../open-store.ts";
import { expire } from "../sql/expire.ts";
import { deleteSession } from "../sql/forget.ts";
import { sqlStore } from "../sql/sql-store.ts";
import { Tenant, toKey } from "../sql/tenant.ts";

function connect(file = scratchFile()) {
  const database = recording(databaseAt(file));
  onTestFinished(database.close);
  return { file, database, store: sqlStore(database, "default") };
}

function inspect(file, read) {
  const db = new Sqlite(file);
  try {
    return read(db);
  } finally {
    db.close();
  }
}

// Another process reads the files, as closing one here would drop this process's locks on it.
const bytesIn = (file) => execFileSync("cat", [file, `${file}-wal`], { encoding: "latin1", maxBuffer: 1e9 });

/** All of a session's own words begin with this. They sort together, so some are the first on a page of the index. */
const mark = (session) => `${"acegikmoqsuwy"[session % 13]}mark${session}x`;
const textFor = (session, words) =>
  Array.from({ length: words }, (_, at) => `${mark(session)}${hashText(`${at}`).slice(0, 24)} common${at % 50}`).join(
    " ",
  );
const add = (store, session, words) => store.restore(sessionWith(`s${session}`, textFor(session, words)));

async function expectOnly({ file, store }, { kept, gone }) {
  const bytes = bytesIn(file);
  // A term is stored without the letters that it shares with the term before it.
  expect(gone.filter((session) => bytes.includes(mark(session).slice(-`${session}`.length - 2)))).toEqual([]);
  expect(inspect(file, (db) => db.pragma("integrity_check", { simple: true }))).toBe("ok");
  const holders = inspect(file, (db) => {
    db.exec("CREATE VIRTUAL TABLE temp.entries USING fts5vocab(main, passage_search, instance)");
    return db.prepare("SELECT DISTINCT doc FROM entries ORDER BY doc").pluck().all();
  });
  expect(holders).toEqual(inspect(file, (db) => db.prepare("SELECT id FROM passages ORDER BY id").pluck().all()));
  for (const session of kept) {
    const query = textFor(session, 1).split(" ")[0];
    expect((await search(store, { query }))[0]?.sessionId).toBe(`s${session}`);
  }
}

const range = (from, to) => Array.from({ length: to - from }, (_, index) => from + index);

test("a small session's terms are erased where they are, and the rest of the index is not written again", async () => {
  const opened = connect();
  const { file, store } = opened;
  for (const session of range(100, 230)) await add(store, session, 120);
  const pages = () =>
    inspect(file, (db) => db.prepare("SELECT id || hex(block) FROM passage_search_data").pluck().all());
  const before = new Set(pages());
  await store.forget(["s150"]);
  expect(pages().filter((page) => !before.has(page)).length).toBeLessThan(before.size / 2);

  for (const session of range(100, 130)) {
    await store.forget([`s${session}`]);
    await add(store, session + 200, 120);
  }
  await expectOnly(opened, { kept: range(151, 230), gone: [150, ...range(100, 130)] });
});

test.each([1, 8, 400])("sessions of %i words leave no term in a small store, time after time", async (words) => {
  const opened = connect();
  await add(opened.store, 100, words);
  // An index that was once large keeps its upper levels, though they are empty.
  for (const session of range(200, 204)) await add(opened.store, session, 500);
  for (const session of range(200, 204)) await opened.store.forget([`s${session}`]);
  for (const session of range(101, 112)) {
    await add(opened.store, session, words);
    await opened.store.forget([`s${session}`]);
    await expectOnly(opened, { kept: [100], gone: [session] });
  }
});

test("two processes forget large and small sessions at once, while a third writes", async () => {
  const opened = connect();
  const [second, third] = [connect(opened.file), connect(opened.file)];
  for (const session of range(100, 120)) await add(opened.store, session, session % 2 ? 40 : 4000);
  const write = async () => {
    for (const session of range(200, 230)) {
      await add(third.store, session, 20);
      await new Promise(setImmediate);
    }
  };
  await Promise.all([opened.store.forget(["s100", "s102", "s104"]), second.store.forget(["s101", "s103"]), write()]);
  await expectOnly(opened, { kept: [...range(105, 120), 229], gone: range(100, 105) });
});

test("a session whose text is damaged is forgotten with all its terms", async () => {
  const opened = connect();
  for (const session of [100, 101]) await add(opened.store, session, 100);
  inspect(opened.file, (db) => db.exec(`UPDATE originals SET text = x'ff00' WHERE text LIKE '%${mark(100)}%'`));
  await opened.store.forget(["s100"]);
  await expectOnly(opened, { kept: [101], gone: [100] });
});

test("retention finishes what a process that was stopped in a forget left behind", async () => {
  const opened = connect();
  for (const session of [100, 101]) await add(opened.store, session, 100);
  await deleteSession(new Tenant(opened.database, "default"), toKey("s100"));
  expect(await search(opened.store, { query: textFor(100, 1).split(" ")[0], sessionId: "s100" })).toEqual([]);
  await expire(connect(opened.file).database, { days: 0, max_mb: 0 }, Date.now());
  await expectOnly(opened, { kept: [101], gone: [100] });
});

test("no statement of a forget reads a whole table, or all of a tenant's rows", async () => {
  const { file, database, store } = connect();
  await store.restore(sessionWithCuts("s", "Hi", [["a"], ["b", "a"]]));
  database.batches.length = 0;
  await forget(store, { sessionIds: ["s"] });
  const steps = inspect(file, (db) =>
    database.batches.flat().flatMap(({ sql, values }) => db.prepare(`EXPLAIN QUERY PLAN ${sql}`).all(values)),
  );
  const wide = /^SCAN (?!its_cuts|needed|given|start|family|sharing|\(subquery)|\(tenant=\?\)|AUTOMATIC/;
  expect(steps.length).toBeGreaterThan(20);
  expect(steps.map(({ detail }) => detail).filter((detail) => wide.test(detail))).toEqual([]);
});
