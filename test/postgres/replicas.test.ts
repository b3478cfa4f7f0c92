import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { post, serve } from "../support/proxy.ts";
import { startRig, take } from "../support/rig.ts";
import { newDatabase, pgCtl, query } from "./server.ts";

const three = (rig) => Promise.all([1, 2, 3].map(() => rig.serve()));

// While the database is down, each replica goes on from the cut that it has in memory, so views need not extend one another.
// A recall round from that time is known to one replica alone. For the others the history has changed, and its thinking may
// be refused and repaired.
const afterAnOutage = () => ({
  since: Date.now(),
  reasons: /price|threshold|cold|history/,
  repaired: /bound to a different conversation|without its required following item/,
});

test("three replicas take each conversation's calls in turn, through a kill and restarts of PostgreSQL", async () => {
  const rig = await startRig({ store: await newDatabase() });
  const replicas = await three(rig);
  expect((await query(rig.location, "SELECT version FROM leantail.migrations")).rows).toEqual([
    { version: 1 },
    { version: 2 },
    { version: 3 },
  ]);
  const sessions = [rig.session(), rig.session(), rig.session()];
  /** Keeps every session busy for as long as `events` takes. It is given a function that waits for some more turns. */
  async function underLoad(events) {
    let done = false;
    // As a load balancer does, a call that meets a dead replica goes to the next.
    const running = sessions.map(async (session, next) => {
      while (!done) {
        const replica = replicas[next++ % 3];
        await session.turn(replica.url).catch((error) => {
          if (error.status || !replica.child.killed) throw error;
        });
      }
    });
    await events(async (turns) => {
      const start = sessions.map((session) => session.turns);
      const reached = () => sessions.every((session, index) => session.turns >= start[index] + turns);
      await Promise.race([expect.poll(reached, { timeout: 90_000, interval: 10 }).toBe(true), ...running]);
    });
    done = true;
    await Promise.all(running);
  }

  await underLoad(async (after) => {
    await after(9);
    replicas[1].child.kill("SIGKILL");
    await after(6);
  });
  await rig.check();
  await underLoad(async (after) => {
    await pgCtl("restart -m fast");
    await after(6);
    replicas[1] = await rig.serve();
    await pgCtl("restart -m immediate");
    await after(9);
  });
  const allowed = afterAnOutage();
  await take(6, sessions, (turn) => replicas[turn % 3].url);
  const counts = await rig.check(allowed);
  expect(counts.cuts).toBeGreaterThan(9);
  expect((await query(rig.location, "SELECT FROM leantail.rounds")).rowCount).toBeGreaterThan(0);
  console.log(counts);
});

test("while PostgreSQL stays down every replica answers, and afterwards nothing is missing", async () => {
  const rig = await startRig({ store: await newDatabase() });
  const [replicas, sessions] = [await three(rig), [rig.session(), rig.session(), rig.session()]];
  const inTurn = (turn) => replicas[turn % 3].url;
  await take(9, sessions, inTurn);
  await pgCtl("stop -m fast");
  await take(6, sessions, inTurn).finally(() => pgCtl("start"));
  expect(replicas[0].log).toContain("check that the server is up");
  await take(6, sessions, inTurn);
  await rig.check(afterAnOutage());
});

test("the compress flag, MCP, the dashboard and forgetting work whichever replica is asked", async () => {
  const rig = await startRig({ store: await newDatabase() });
  const token = (await rig.cli.run("token", "add", "team")).stdout.trim();
  const [a, b, c] = (await three(rig)).map(({ url }) => `${url}/t/${token}`);
  const [run, session] = ["/r/0123456789abcdef", rig.session()];
  await take(3, [session], a + run);

  const api = (base, path, method = "GET") =>
    fetch(`${base}/dashboard/api/${path}`, { method }).then((reply) => reply.json());
  await api(b, `compress?session=${session.id}`, "POST");
  await take(1, [session], c + run);
  expect((await api(a, `session?session=${session.id}`)).cuts.at(-1).reason).toBe("compress");

  const call = {
    jsonrpc: "2.0",
    id: 1,
    method: "tools/call",
    params: { name: "session_search", arguments: { query: "result 0" } },
  };
  const found = await post(`${b}${run}/mcp`, call, { headers: { accept: "application/json, text/event-stream" } });
  expect((await found.json()).result.content[0].text).toContain("result 0 line");

  await query(rig.location, "UPDATE leantail.sessions SET used_at = 0");
  // A replica's own retention may get there first.
  expect((await rig.cli.run("forget", "--expired", "--store", rig.location)).stdout).toMatch(/^Forgot [01] session/);
  expect((await api(c, "overview")).sessions).toEqual([]);
});

test("export and import move running conversations from SQLite, with their handles and cuts", async () => {
  const rig = await startRig({ store: await newDatabase() });
  const file = join(rig.cli.home, "old.db");
  const before = await serve(rig.cli, "--upstream", rig.provider.url, "--store", file);
  const sessions = [rig.session(), rig.session(), rig.session()];
  await take(10, sessions, before.url);

  await rig.cli.run("export", "--all", "--out", "moved", "--store", file);
  const files = readdirSync(join(rig.cli.home, "moved")).map((name) => join("moved", name));
  expect(await rig.cli.run("import", ...files, "--store", rig.location)).toMatchObject({ code: 0, stderr: "" });
  const [old, moved] = await Promise.all(
    [file, rig.location].map((store) => rig.cli.run("export", "session-0", "--store", store)),
  );
  expect(moved.stdout).toBe(old.stdout);

  await take(4, sessions, (await rig.serve()).url);
  expect((await rig.check()).handles).toBeGreaterThan(9);
});
