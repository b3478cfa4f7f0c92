import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer as createHttpServer } from "node:http";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { newDatabase, query } from "../test/postgres/server.ts";
import { generated, machine, median, round, scratch, timed } from "./support.ts";

const CLI = join(import.meta.dirname, "../dist/cli.js");
const TOOLS = [{ name: "Bash", input_schema: { type: "object" } }];
const LATENCY_MS = 20;
const session = generated(5020);
const listen = async (server) =>
  (await once(server.listen(0, "127.0.0.1").unref(), "listening")) && server.address().port;

const upstream = await listen(
  createHttpServer(async (incoming, outgoing) => {
    let bytes = 0;
    for await (const chunk of incoming) bytes += chunk.length;
    outgoing.setHeader("content-type", "application/json");
    outgoing.end(
      JSON.stringify({ content: [{ type: "text", text: "Done." }], usage: { input_tokens: Math.ceil(bytes / 3) } }),
    );
  }),
);

async function startProxy(store) {
  const env = { HOME: scratch, LEANTAIL_HOME: scratch };
  const child = spawn(
    process.execPath,
    [CLI, "serve", "--port", "0", "--upstream", `http://127.0.0.1:${upstream}`, "--store", store],
    { env },
  );
  const proxy = { child, log: "", url: /http\S+/.exec(await once(child.stdout, "data"))[0] };
  child.stderr.on("data", (chunk) => (proxy.log += chunk));
  return proxy;
}

async function send({ url }, body, label) {
  const reply = await fetch(`${url}/v1/messages`, { method: "POST", body, headers: { "x-leantail-session": label } });
  if (!reply.ok) throw new Error(await reply.text());
  await reply.text();
}

/** Stands between a proxy and the server, and holds each answer back. A round trip is whatever is sent after an answer. */
async function countRoundTrips() {
  const url = new URL(await newDatabase());
  const port = Number(url.port);
  let trips = 0;
  url.port = await listen(
    createServer((client) => {
      const server = connect(port, "127.0.0.1");
      let answered = true;
      client.on("data", (bytes) => {
        if (answered) trips++;
        answered = false;
        server.write(bytes);
      });
      server.on("data", async (bytes) => {
        await sleep(LATENCY_MS);
        answered = true;
        client.write(bytes);
      });
      for (const [one, other] of [
        [client, server],
        [server, client],
      ])
        one.on("error", () => {}).on("close", () => other.destroy());
    }),
  );
  const proxy = await startProxy(url.href);
  const rows = [];
  for (const turns of [10, 100, 1000, 5000]) {
    const counts = [];
    for (let turn = turns; turn < turns + 12; turn++) {
      const [before, logged] = [trips, proxy.log];
      await send(proxy, session.body(turn, { tools: TOOLS }), `s${turns}`);
      // Its usage is written after the reply.
      await sleep(10 * LATENCY_MS);
      if (turn > turns && proxy.log === logged) counts.push(trips - before);
    }
    rows.push({ turns, "requests between cuts": counts.length, "most round trips": Math.max(...counts) });
  }
  proxy.child.kill();
  console.log("\ndatabase round trips for one request, with the write of its usage");
  console.table(rows);
}

/** The CPU time of a process and of the children that it has had, in ms. It needs Linux. */
function cpuOf(pid) {
  const fields = readFileSync(`/proc/${pid}/stat`, "utf8").split(") ")[1].split(" ");
  return 10 * fields.slice(11, 15).reduce((total, ticks) => total + Number(ticks), 0);
}

const [SESSIONS, TURNS] = [16, 150];

async function throughput(store, replicas) {
  const onServer = store.startsWith("postgres:");
  const postmaster =
    onServer && Number.parseInt((await query(store, "SELECT pg_read_file('postmaster.pid') AS pid")).rows[0].pid, 10);
  const before = onServer && cpuOf(postmaster);
  const proxies = await Promise.all(Array.from({ length: replicas }, () => startProxy(store)));
  const times = [];
  const { ms } = await timed(() =>
    Promise.all(
      Array.from({ length: SESSIONS }, async (_, index) => {
        for (let turn = 0; turn < TURNS; turn++) {
          // No two sessions share a payload.
          const body = session
            .body(turn, { tools: TOOLS })
            .replaceAll("order", `order${index}`)
            .replace("Our shop", `Shop ${index}`);
          times.push((await timed(() => send(proxies[(index + turn) % replicas], body, `s${index}`))).ms);
        }
      }),
    ),
  );
  const proxyCpu = proxies.reduce((total, { child }) => total + cpuOf(child.pid), 0);
  await Promise.all(proxies.map(({ child }) => child.kill() && once(child, "exit")));
  if (proxies.some(({ log }) => log.includes("cannot use"))) throw new Error(proxies.map(({ log }) => log).join(""));
  // A connection's time is added to the server's once it has closed.
  await sleep(1000);
  const size = onServer
    ? Number((await query(store, "SELECT pg_database_size(current_database()) AS size")).rows[0].size)
    : readFileSync(store).length;
  return {
    "requests a second": round(times.length / (ms / 1000)),
    "median ms": round(median(times)),
    "proxy CPU ms each": round(proxyCpu / times.length),
    "database CPU ms each": onServer ? round((cpuOf(postmaster) - before) / times.length) : "-",
    "KB stored each": round(size / 1000 / times.length),
  };
}

console.log(`${machine}, ${(await query(await newDatabase(), "SHOW server_version")).rows[0].server_version}`);
await countRoundTrips();
console.log(
  `\n${SESSIONS} sessions at once, of ${TURNS} turns each, cuts included; the mean request is ${Math.round(session.body(TURNS / 2).length / 1000)} KB`,
);
console.table({
  "SQLite, 1 proxy": await throughput(join(scratch, "one.db"), 1),
  "PostgreSQL, 1 proxy": await throughput(await newDatabase(), 1),
  "PostgreSQL, 3 proxies": await throughput(await newDatabase(), 3),
});
