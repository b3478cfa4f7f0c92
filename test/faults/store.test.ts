import { execFileSync } from "node:child_process";
import { chmodSync, existsSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import Database from "better-sqlite3";
import { expect, test } from "vitest";
import { textOf } from "../support/payloads.ts";
import { PATHS } from "../support/provider.ts";
import { post } from "../support/proxy.ts";
import { amount, startRig, take } from "../support/rig.ts";
import { WIRES } from "../support/wires.ts";

const FILES = ["", "-wal", "-shm"];
// Root may write to any file, unless it gives that power up.
const AS_A_USER = process.getuid() === 0 ? ["setpriv", "--bounding-set=-dac_override"] : [];
const stop = (server) => server.child.kill("SIGTERM") && server.exited;
const checksum = (file) => execFileSync("sha256sum", [file], { encoding: "utf8" });

async function underWay() {
  const rig = await startRig();
  const server = await rig.serve({ through: AS_A_USER });
  const sessions = [rig.session(), rig.session(), rig.session()];
  await take(8, sessions, server.url);
  return { rig, server, sessions };
}

/** Requests go through, and with no new cut, since nothing more can be stored. */
async function goOnUncut(sessions, { url }) {
  const state = () => sessions.map((session) => [session.breaks.length, session.handlesFromCuts()]);
  const before = state();
  await take(5, sessions, url);
  expect(state()).toEqual(before);
}

async function recover({ rig, sessions }, { url }, since = 0) {
  const breaks = sessions.map((session) => session.breaks.length);
  await take(2, sessions, url);
  expect(sessions.filter((session, index) => session.breaks.length === breaks[index])).toEqual([]);
  await rig.check({ since });
}

test("a store that another process has locked", async () => {
  const run = await underWay();
  const other = new Database(run.rig.location);
  other.exec("BEGIN IMMEDIATE");
  await goOnUncut(run.sessions, run.server);
  expect(run.server.log).toContain("end the other program");
  other.close();
  await recover(run, run.server);
});

test("a running stream goes on while another request waits for the lock", async () => {
  const { rig, server, sessions } = await underWay();
  const other = new Database(rig.location);
  let stream;
  rig.provider.raw = (outgoing) => {
    rig.provider.raw = undefined;
    stream = outgoing.writeHead(200, { "content-type": "text/event-stream" });
    stream.write(": open\n\n");
  };
  const reply = await post(server.url + PATHS["openai-chat"], {
    stream: true,
    messages: [{ role: "user", content: "Hi" }],
  });
  const reader = reply.body.getReader();
  await reader.read();

  other.exec("BEGIN IMMEDIATE");
  const [sent, waiting] = [rig.provider.received.length, sessions[0].turn(server.url)];
  for (let event = 0; event < 20; event++) {
    stream.write(`: event ${event}\n\n`);
    expect(Buffer.from((await reader.read()).value).toString()).toBe(`: event ${event}\n\n`);
  }
  // All of that passed before the waiting request gave up and went on.
  expect(rig.provider.received).toHaveLength(sent);
  await waiting;
  other.close();
});

test("a store whose disk is full", async () => {
  const run = await underWay();
  const limit = (bytes) => execFileSync("prlimit", ["--pid", String(run.server.child.pid), `--fsize=${bytes}:`]);
  limit(1);
  await goOnUncut(run.sessions, run.server);
  expect(run.server.log).toContain("free some space");
  limit("unlimited");
  await recover(run, run.server);
});

test("a store that is read-only", async () => {
  const run = await underWay();
  await stop(run.server);
  chmodSync(run.rig.location, 0o400);
  const server = await run.rig.serve({ through: AS_A_USER });
  await goOnUncut(run.sessions, server);
  expect(server.log).toContain("make it and its folder writable");
  for (const file of FILES.map((suffix) => run.rig.location + suffix).filter(existsSync)) chmodSync(file, 0o600);
  await recover(run, server);
});

test.each([[FILES], [[""]]])(
  "a store whose files %j are deleted is made again from the running sessions",
  async (suffixes) => {
    const { rig, server, sessions } = await underWay();
    for (const suffix of suffixes) rmSync(rig.location + suffix);
    const since = Date.now();
    await take(1, sessions, server.url);
    expect(server.log).toContain("was deleted or replaced");
    expect(statSync(rig.location).mode & 0o777).toBe(0o600);
    await server.child.kill("SIGKILL");
    await take(4, sessions, (await rig.serve()).url);
    await rig.check({ since });
  },
);

test("a store that is damaged under a running proxy is left as it is, and recall still works", async () => {
  const run = await underWay();
  const { location } = run.rig;
  new Database(location).exec("PRAGMA wal_checkpoint(TRUNCATE)").close();
  execFileSync("dd", [
    "if=/dev/urandom",
    `of=${location}`,
    "bs=4096",
    "seek=1",
    "count=60",
    "conv=notrunc",
    "status=none",
  ]);
  const damaged = checksum(location);
  await goOnUncut(run.sessions, run.server);
  expect(run.server.log).toContain("move it aside");
  expect(checksum(location)).toBe(damaged);

  const since = Date.now();
  for (const suffix of FILES)
    if (existsSync(location + suffix)) renameSync(location + suffix, `${location}.bad${suffix}`);
  await recover(run, run.server, since);
  await stop(run.server);
  expect(checksum(`${location}.bad`).slice(0, 64)).toBe(damaged.slice(0, 64));
});

test("with a damaged store from the start, the whole history goes out, less its stale thinking", async () => {
  const { rig, server, sessions } = await underWay();
  await stop(server);
  writeFileSync(rig.location, "This is no database. ".repeat(999));
  const [damaged, restarted] = [checksum(rig.location), await rig.serve()];
  await take(3, sessions, restarted.url);
  expect(rig.provider.refusals).toEqual([]);
  expect(textOf(rig.provider.received.at(-1))).toContain("result 0 line 99");
  expect(restarted.log).toContain("move it aside");
  await stop(restarted);
  expect(checksum(rig.location)).toBe(damaged);
});

test("eight proxies share one file, and parallel requests on one conversation agree on one cut", async () => {
  const rig = await startRig();
  const servers = await Promise.all(Array.from({ length: 8 }, () => rig.serve()));
  const sessions = Array.from({ length: amount(4, 24) }, rig.session);
  await take(amount(8, 40), sessions, (turn, index) => servers[(turn + index) % 8].url);
  console.log(await rig.check());

  rig.provider.script = () => ({ text: "Done." });
  const [{ format, items, headers }] = sessions;
  const views = new Set();
  for (let round = 0; round < amount(3, 30); round++) {
    const calls = [{ id: `race_${round}`, tool: "Bash", input: {}, result: `${round} is long. `.repeat(3000) }];
    items.push(...WIRES[format].reply({ calls }), ...WIRES[format].results(calls));
    const request = { model: "claude-opus-5-5", ...WIRES[format].request(items) };
    await Promise.all(
      servers.map(({ url }) => post(url + PATHS[format], request, { headers }).then((reply) => reply.text())),
    );
    for (const { bytes } of rig.provider.received.slice(-8)) views.add(String(bytes));
    expect(views.size).toBe(round + 1);
  }
  expect([rig.provider.refusals, servers.filter(({ log }) => log.includes("cannot use"))]).toEqual([[], []]);
});
