import { setMaxListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";
import { newDatabase, pgCtl, query } from "../test/postgres/server.ts";
import { EXAMPLE, startApp, startModel, withoutLeantail } from "./chat/servers.ts";
import { createUser, newTally } from "./chat/users.ts";
import { machine, median, quantile, round } from "./support.ts";

// examples/chat-server.mjs under many users, on two processes and PostgreSQL, through a kill and a restart.

const DEFAULTS = { seconds: 600, users: 200, pause: 30, "model-ms": 500 };
const { values } = parseArgs({
  options: Object.fromEntries(
    Object.entries(DEFAULTS).map(([name, value]) => [name, { type: "string", default: `${value}` }]),
  ),
});
const [seconds, users, pause, modelMs] = Object.keys(DEFAULTS).map((name) => Number(values[name]));
if (![seconds, users, pause, modelMs + 1].every((value) => value > 0)) throw new Error("each option takes a number");
const MOST_CONNECTIONS = 2 * 10;
/** From the third quarter of a run to the last. */
const MOST_GROWTH = 1.15;

const [model, store, events] = [await startModel(modelMs), await newDatabase(), {}];
const onEvent = ({ type, to }) => {
  const name = to ? `${type} to ${to}` : type;
  events[name] = (events[name] ?? 0) + 1;
};
const start = () => startApp(EXAMPLE, { model, store, onEvent });
const bareScript = withoutLeantail();
const apps = await Promise.all([start(), start()]);
const bare = await Promise.all([1, 2].map(() => startApp(bareScript, { model, store })));

const [tally, ending] = [newTally(), new AbortController()];
setMaxListeners(0, ending.signal);
const everyone = Array.from({ length: users }, (_, index) =>
  createUser(index, { apps, bare, pauseMs: pause * 1000, tally, signal: ending.signal }),
);
// Each user's first message stores a whole chat, which a real one would have built up turn by turn. So it is not timed.
const arriving = everyone.values();
await Promise.all(
  Array.from({ length: 10 }, async () => {
    for (const user of arriving) await user.takeTurn();
  }),
);
tally.timings = [];

const began = performance.now();
const shareDone = () => (performance.now() - began) / 1000 / seconds;
const until = (share) => sleep(Math.max(0, (share - shareDone()) * seconds * 1000));
const cpuAtStart = apps[0].cpuSeconds();
const playing = everyone.map((user) => user.playUntilEnded());

const samples = [];
const CONNECTIONS = "SELECT FROM pg_stat_activity WHERE application_name = 'leantail'";
const sampling = setInterval(async () => {
  const [quarter, megabytes, bareMegabytes] = [Math.floor(shareDone() * 4), apps[0].megabytes(), bare[0].megabytes()];
  const { rowCount: connections = 0 } = await query(store, CONNECTIONS).catch(() => ({}));
  samples.push({ quarter, megabytes, bareMegabytes, connections });
}, 1000);

await until(0.25);
apps[1].child.kill("SIGKILL");
await until(0.3);
apps[1] = await start();
await until(0.4);
// Longer than leantail waits for it, so that requests have to go on without.
tally.isDatabaseDown = true;
await pgCtl("stop -m fast");
await sleep(3000);
await pgCtl("start");
await sleep(1000);
tally.isDatabaseDown = false;
await until(1);
ending.abort();
clearInterval(sampling);
await Promise.all(playing);

console.log(
  `${machine}. ${users} users for ${seconds} s, ${pause} s between messages, a scripted model that takes ${modelMs} ms.`,
);
const latency = (name, timings) =>
  [0.5, 0.99].map((share) => {
    const at = (read) => quantile(timings.map(read), share) ?? Number.NaN;
    const [ours, theirs] = [at(({ ms }) => ms), at(({ bareMs }) => bareMs)];
    const net = at(({ ms, calls }) => ms - calls * modelMs) / (theirs - modelMs);
    const figures = { "with, ms": round(ours, 0), "without, ms": round(theirs, 0), ratio: round(ours / theirs, 2) };
    return [`${name}, p${share * 100}`, { count: timings.length, ...figures, "ratio less the model": round(net, 2) }];
  });
console.table(
  Object.fromEntries([
    ...latency("all messages", tally.timings),
    ...latency(
      "with no search",
      tally.timings.filter(({ calls }) => calls === 1),
    ),
    ...latency(
      "with a search",
      tally.timings.filter(({ calls }) => calls > 1),
    ),
  ]),
);
const quarters = [0, 1, 2, 3].map((quarter) => {
  const column = (name) => samples.filter((one) => one.quarter === quarter).map((one) => one[name]);
  return {
    "most connections": Math.max(...column("connections")),
    "MB, median": round(median(column("megabytes")), 0),
    "MB without leantail": round(median(column("bareMegabytes")), 0),
  };
});
console.table(quarters);
const { failures, leaks, resent, deletions, putOff, asked, found } = tally;
const cores = round((apps[0].cpuSeconds() - cpuAtStart) / seconds, 2);
console.log({
  ...events,
  resent,
  deletions,
  putOff,
  "own secret in view when asked for": `${found} of ${asked}`,
  "cores, one process": cores,
});

const checks = {
  "no request failed": !failures.length,
  "no secret reached another user": !leaks.length,
  "the chats had cuts, reminders and recalls, and met the outage": ["cut", "reminder", "recall", "store_error"].every(
    (type) => events[type],
  ),
  "connections stay within the two pools": quarters.every(
    (one) => one["most connections"] > 0 && one["most connections"] <= MOST_CONNECTIONS,
  ),
  "memory stays level": quarters[3]["MB, median"] <= quarters[2]["MB, median"] * MOST_GROWTH,
};
for (const line of [...failures, ...leaks].slice(0, 20)) console.log(line);
for (const [name, holds] of Object.entries(checks)) console.log(holds ? "ok    " : "FAILED", name);
process.exit(Object.values(checks).every(Boolean) ? 0 : 1);
