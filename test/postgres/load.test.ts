import { once } from "node:events";
import { createServer, connect as dial } from "node:net";
import pg from "pg";
import { expect, onTestFinished, test } from "vitest";
import { hashText } from "../../src/core/transcript/hash.ts";
import { forget } from "../../src/engine/reach/forget.ts";
import { databaseAt } from "../../src/store/open-store.ts";
import { sql } from "../../src/store/sql/database.ts";
import { sqlStore } from "../../src/store/sql/sql-store.ts";
import { deleteStrayBills } from "../../src/store/sql/stray-bills.ts";
import { recording, sessionWithCuts } from "../support/sessions.ts";
import { newDatabase, query } from "./server.ts";

function open(url) {
  const database = databaseAt(url);
  onTestFinished(database.close);
  return database;
}

const many = (count, work) => Array.from({ length: count }, work);
const blockThread = (ms) => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);

/** A relay to the server that passes nothing on once it is `frozen`. */
async function freezable(url) {
  const target = new URL(url);
  const relay = { frozen: false, connections: 0, url };
  const server = createServer((near) => {
    relay.connections++;
    const far = dial(Number(target.port), target.hostname);
    for (const [from, to] of [
      [near, far],
      [far, near],
    ]) {
      from.on("data", (data) => relay.frozen || to.write(data));
      from.on("error", () => {}).on("close", () => to.destroy());
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  relay.url = url.replace(`:${target.port}/`, `:${server.address().port}/`);
  return relay;
}

test("work waits for a connection for as long as the server is busy with that before it", async () => {
  const database = open(await newDatabase());
  const slow = many(10, () => database.read([sql("SELECT pg_sleep(4)")]));
  const queued = many(30, () => database.read([sql("SELECT 1 AS one")]));
  expect(await Promise.all(queued)).toEqual(many(30, () => [[{ one: 1 }]]));
  await Promise.all(slow);
});

test("a thread that is busy past every deadline, while it connects and while it awaits an answer, sees no outage", async () => {
  const database = open(await newDatabase());
  await database.read([]);
  // One of them has the open connection, and the others must make theirs.
  const reads = many(3, () => database.read([sql("SELECT 1 AS one FROM pg_sleep(0.5)")]));
  await new Promise(setImmediate);
  blockThread(11_000);
  expect(await Promise.all(reads)).toEqual(many(3, () => [[{ one: 1 }]]));
});

test.each([0, 10])(
  "a server that hangs, with %i connections open, fails all that waits after one try",
  async (warm) => {
    const relay = await freezable(await newDatabase());
    const database = open(relay.url);
    await Promise.all(many(warm, () => database.read([sql("SELECT pg_sleep(0.5)")])));
    relay.frozen = true;
    const errors = await Promise.all(many(100, () => database.read([]).catch((error) => error)));
    for (const error of errors)
      expect(error).toMatchObject({ code: "store_unavailable", message: expect.stringContaining("does not answer") });
    expect(relay.connections).toBeLessThanOrEqual(10);
    relay.frozen = false;
    await expect.poll(() => database.read([]).catch(() => "down"), { timeout: 60_000 }).toEqual([]);
  },
);

/** Runs statements and rolls them back. Gives how many rows they read, by the server's own count. */
async function rowsRead(url, statements) {
  const client = new pg.Client(url);
  await client.connect();
  await client.query("BEGIN; SET LOCAL search_path = leantail");
  for (const { sql: text, values } of statements) {
    const names = [...new Set(text.match(/@\w+/g))];
    const positional = text.replace(/@\w+/g, (name) => `$${names.indexOf(name) + 1}`);
    await client.query(
      positional,
      names.map((name) => values[name.slice(1)]),
    );
  }
  const counted = `SELECT sum(pg_stat_get_xact_tuples_returned(oid)) AS rows FROM pg_class
    WHERE relnamespace = 'leantail'::regnamespace`;
  const { rows } = await client.query(counted).finally(() => client.end());
  return Number(rows[0].rows);
}

test("forgetting a session, or finding a request's, reads few rows of a large store", async () => {
  const url = await newDatabase();
  const database = open(url);
  const SESSIONS = 1500;
  await Promise.all(
    many(SESSIONS, (_, n) => {
      const chain = [[`${n} a`], [`${n} b`, `${n} a`]];
      return sqlStore(database, "default").restore(sessionWithCuts(`s${n}`, `Text ${n}`, chain));
    }),
  );
  await query(
    url,
    `INSERT INTO leantail.bills (tenant, session, at, model, prompt, cache_read, cache_write, output)
     SELECT tenant, key, 1, '"m"', 1, 0, 0, 1 FROM leantail.sessions, generate_series(1, 30)`,
  );
  const dry = recording({ ...database, write: async () => true });
  const store = sqlStore(dry, "default");
  await forget(store, { sessionIds: ["s7"] });
  const forgetting = dry.batches.splice(0).flat();
  const [hashes, at] = [[hashText("Text 7")], { system: "", tips: ["a", "b"] }];
  for (const label of ["s7", undefined]) await store.findSessions({ label, credential: "", hashes, at });
  await store.findStoredState({ sessionId: "s7", nodes: ["a"], parents: ["a"] });
  await Promise.all([store.readFamily(["s7"]), store.readTrails(["s7"]), store.findNamed({ name: "s7" })]);
  await Promise.all([
    store.findTurn({ sessionId: "s7", keys: ["a"] }),
    store.listHeld("s7"),
    store.findOlderSessions("a"),
  ]);
  const placing = dry.batches.splice(0).flat();
  await deleteStrayBills(dry, 2);
  await query(url, "ANALYZE");
  expect(await rowsRead(url, forgetting)).toBeLessThan(SESSIONS / 5);
  expect(await rowsRead(url, placing)).toBeLessThan(SESSIONS / 5);
  // The hourly search for stray bills reads a few rows for each session, and not each session's 32 bills.
  expect(await rowsRead(url, dry.batches.flat())).toBeLessThan(SESSIONS * 10);
});
