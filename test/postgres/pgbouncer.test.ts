import { expect, onTestFinished, test } from "vitest";
import { createLeantail } from "../../src/index.ts";
import { databaseAt } from "../../src/store/open-store.ts";
import { forbid, sql } from "../../src/store/sql/database.ts";
import { startRig, take } from "../support/rig.ts";
import { behindPgBouncer } from "./pgbouncer.ts";
import { newDatabase, pgCtl, query } from "./server.ts";

const many = (count, work) => Promise.all(Array.from({ length: count }, (_, index) => work(index)));

/** What each of the pooler's three connections would show to another program. */
const LEFT_BEHIND = `SELECT pg_backend_pid() AS pid, current_setting('search_path') AS path, current_setting('lock_timeout') AS timeout,
  (SELECT count(*)::int FROM pg_prepared_statements) AS prepared,
  (SELECT count(*)::int FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid()) AS locks FROM pg_sleep(0.2)`;

test("behind PgBouncer, engines migrate once, locks hold, batches stay whole, and nothing is left on a connection", async () => {
  const url = await behindPgBouncer(await newDatabase());
  const databases = await many(4, () => databaseAt(url));
  for (const database of databases) onTestFinished(database.close);
  await many(4, (index) => databases[index].read([]));
  expect((await query(url, "SELECT FROM leantail.migrations")).rowCount).toBe(3);

  // Without the lock two would read one count. Every third is forbidden after its insert, which must then be undone.
  await query(url, "CREATE TABLE leantail.counts (n bigint)");
  const insert = sql("INSERT INTO counts SELECT count(*) FROM counts");
  const written = await many(60, (index) =>
    databases[index % 4].write([insert, forbid("SELECT WHERE @no::int = 0", { no: index % 3 })], { exclusive: ["n"] }),
  );
  expect(written).toEqual(await many(60, (index) => index % 3 !== 0));
  const echo = (index) =>
    databases[index % 4].read([0, 1].map((more) => sql("SELECT @n::int AS n", { n: index + more })));
  expect(await many(60, echo)).toEqual(await many(60, (n) => [[{ n }], [{ n: n + 1 }]]));
  expect((await query(url, "SELECT n::int FROM leantail.counts ORDER BY n")).rows).toEqual(
    await many(40, (n) => ({ n })),
  );

  const left = await many(6, async () => (await query(url, LEFT_BEHIND)).rows[0]);
  expect(new Set(left.map(({ pid }) => pid)).size).toBe(3);
  for (const one of left) expect(one).toMatchObject({ path: '"$user", public', timeout: "0", prepared: 0, locks: 0 });
});

test("behind PgBouncer, two replicas cut and recall, and the store is back after a restart of PostgreSQL", async () => {
  const rig = await startRig({ store: await behindPgBouncer(await newDatabase()) });
  const [replicas, sessions] = [await many(2, () => rig.serve()), [rig.session(), rig.session()]];
  await take(8, sessions, (turn) => replicas[turn % 2].url);
  expect((await rig.check()).cuts).toBeGreaterThan(1);
  expect(replicas.map(({ log }) => log).join()).not.toContain("cannot use the store");

  const lean = await createLeantail({ store: rig.location });
  onTestFinished(lean.close);
  await pgCtl("restart -m fast");
  await expect.poll(() => lean.search({ query: "result" })).not.toEqual([]);
  await lean.forget({ sessionId: sessions[0].id });
  expect(await lean.sessions()).toMatchObject([{ id: sessions[1].id }]);
  expect((await fetch(`${replicas[0].url}/readyz`)).status).toBe(200);
});
