import { existsSync, rmSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import Database from "better-sqlite3";
import { expect, test } from "vitest";
import { listening } from "../support/proxy.ts";
import { amount, seeded, startRig, take } from "../support/rig.ts";

const kill = (server) => server.child.kill("SIGKILL") && server.exited;

test("SIGKILL at random moments loses nothing", { timeout: 1_800_000 }, async () => {
  const [rig, random] = [await startRig(), seeded("kill")];
  const counts = { kills: 0, requestsBroken: 0, ofThemCutting: 0 };
  let sessions = [];
  for (; counts.kills < amount(12, 200); counts.kills++) {
    if (counts.kills % 12 === 0) sessions = [rig.session(), rig.session(), rig.session()];
    const server = await rig.serve();
    // The first requests are the ones that the last kill broke.
    const breaks = sessions.map((session) => session.breaks.length);
    await take(1, sessions, server.url);
    counts.ofThemCutting += sessions.filter((session, index) => session.breaks.length > breaks[index]).length;
    await rig.check({ some: sessions });
    const running = sessions.map((session) => take(Infinity, [session], server.url).catch((error) => error));
    await sleep(random() * 250);
    await kill(server);
    // A request fails since its proxy has gone, and never with a status.
    expect((await Promise.all(running)).filter(({ status }) => status)).toEqual([]);
    counts.requestsBroken += sessions.length;
  }
  await take(2, sessions, (await rig.serve()).url);
  const checked = await rig.check();
  expect(Math.min(checked.cuts, checked.handles, counts.ofThemCutting)).toBeGreaterThan(0);
  console.log({ ...counts, ...checked });
});

test("SIGKILL while the store is being made leaves one that opens", { timeout: 1_800_000 }, async () => {
  const [rig, random] = [await startRig(), seeded("migration")];
  const counts = { kills: 0, beforeItsEnd: 0 };
  for (; counts.kills < amount(4, 40); counts.kills++) {
    for (const suffix of ["", "-wal", "-shm"]) rmSync(rig.location + suffix, { force: true });
    const first = listening(rig.cli, "serve", "--port", "0", ...rig.args);
    // A timer is too coarse for the few milliseconds that a migration takes.
    const spinUntil = (done) => {
      for (const giveUp = performance.now() + 20_000; !done() && performance.now() < giveUp; );
    };
    spinUntil(() => existsSync(rig.location));
    const moment = performance.now() + random() * 20;
    spinUntil(() => performance.now() >= moment);
    await kill(first);
    const db = new Database(rig.location);
    if (!db.pragma("user_version", { simple: true })) counts.beforeItsEnd++;
    db.close();

    const [server, session] = [await rig.serve(), rig.session()];
    await take(6, [session], server.url);
    expect((await rig.check({ some: [session] })).cuts).toBeGreaterThan(0);
    expect(server.log).not.toContain("cannot use");
    await kill(server);
  }
  console.log(counts);
});
