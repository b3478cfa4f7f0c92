import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { createServer, request } from "node:http";
import { join } from "node:path";
import { finished } from "node:stream/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { generated, machine, median, round, scratch, timed } from "./support.ts";

const CALLS = 105;
const IN_A_ROW = 15;
const FIELDS = { stream: true, tools: [{ name: "Bash", input_schema: { type: "object" } }] };
const STREAMS = 50;
const LONG = { turns: 3000, calls: 45 };
const session = generated(LONG.turns + LONG.calls);
/** The `dist/cli.js` of another build, to measure beside this one. */
const { BASELINE } = process.env;

// The upstream is a stub on loopback. It answers at once, and streams for as long as `gate` says.
let gate = async () => {};
const stub = createServer(async (incoming, outgoing) => {
  await finished(incoming.resume());
  outgoing.writeHead(200, { "content-type": "text/event-stream" }).write('event: ping\ndata: {"type":"ping"}\n\n');
  await gate(outgoing);
  outgoing.end();
});
await once(stub.listen(0, "127.0.0.1"), "listening");
const upstream = `http://127.0.0.1:${stub.address().port}`;

async function start(settings, ...args) {
  const home = mkdtempSync(join(scratch, "home-"));
  writeFileSync(join(home, "config.yaml"), settings);
  const child = spawn(process.execPath, args, {
    env: { HOME: home, LEANTAIL_HOME: home },
    stdio: ["ignore", "pipe", "ignore"],
  });
  const [banner] = await once(child.stdout, "data");
  return { child, url: /http:\S+/.exec(String(banner))[0] };
}
const serve = (cli, settings = "") => start(settings, cli, "serve", "--port", "0", "--upstream", upstream);
const CLI = join(import.meta.dirname, "../dist/cli.js");
const startAll = async () => ({
  bare: await start("", join(import.meta.dirname, "bare-proxy.mjs"), upstream),
  leantail: await serve(CLI),
  ...(BASELINE && { baseline: await serve(BASELINE) }),
});

async function firstByteMs(url, body) {
  const { value: reply, ms } = await timed(async () => {
    const [opened] = await once(request(`${url}/v1/messages`, { method: "POST" }).end(body), "response");
    await once(opened, "readable");
    return opened;
  });
  if (reply.statusCode !== 200) throw new Error(`${url} answered ${reply.statusCode}`);
  await finished(reply.resume());
  return ms;
}

/** The median times that each proxy adds to these bodies, and that of a JSON round trip of them. */
async function addedTo(proxies, calls, bodyAt) {
  const targets = Object.entries({ direct: { url: upstream }, ...proxies });
  const times = Object.fromEntries([...targets, ["JSON"]].map(([name]) => [name, []]));
  for (let call = 0; call < calls; call++) {
    const body = Buffer.from(bodyAt(call));
    times.JSON.push((await timed(() => Buffer.from(JSON.stringify(JSON.parse(String(body)))))).ms);
    // The order rotates, so that no proxy always follows the same one.
    for (const [name, { url }] of [...targets, ...targets].slice(call % targets.length).slice(0, targets.length)) {
      times[name].push(await firstByteMs(url, body));
    }
  }
  const added = (name) => median(times[name]) - median(times.direct);
  return {
    ...Object.fromEntries(Object.keys(proxies).map((name) => [name, round(added(name))])),
    "JSON round trip": round(median(times.JSON)),
    "× round trip": round(added("leantail") / median(times.JSON), 2),
    ...(BASELINE && { "× baseline": round(added("leantail") / added("baseline"), 2) }),
  };
}

function withMarkAtEnd(json) {
  const body = JSON.parse(json);
  const last = body.messages.at(-1);
  if (typeof last.content === "string") last.content = [{ type: "text", text: last.content }];
  last.content.at(-1).cache_control = { type: "ephemeral" };
  return JSON.stringify(body);
}

async function addedTime() {
  const proxies = await startAll();
  const rows = {};
  for (const tokens of [10_000, 100_000, 500_000]) {
    rows[`${tokens / 1000}K tokens`] = await addedTo(proxies, CALLS, (call) => {
      const [run, step] = [Math.floor(call / IN_A_ROW), call % IN_A_ROW];
      const json = session.body(session.turnAt(tokens) + step - (IN_A_ROW >> 1), FIELDS);
      return json.replace("Our shop", `Shop ${run} of ${tokens}`);
    });
  }
  rows[`${LONG.turns} turns`] = await addedTo(proxies, LONG.calls, (call) => session.body(LONG.turns + call, FIELDS));
  rows["the same, with a moving cache mark"] = await addedTo(proxies, LONG.calls, (call) =>
    withMarkAtEnd(session.body(LONG.turns + call, FIELDS).replace("Our shop", "Our marked shop")),
  );
  console.log("\nms added before the first byte, at the median, and leantail's over a JSON round trip of the body");
  console.table(rows);
  for (const { child } of Object.values(proxies)) child.kill();
}

async function memory() {
  const rows = {};
  for (const [name, { child, url }] of Object.entries(await startAll())) {
    let open = 0;
    gate = async (outgoing) => {
      open++;
      for (let events = 0; events < 100; events += Number(open === STREAMS)) {
        outgoing.write(
          `data: ${JSON.stringify({ type: "content_block_delta", delta: { text: "word ".repeat(20) } })}\n\n`,
        );
        await sleep(20);
      }
    };
    const body = session.body(session.turnAt(100_000), FIELDS);
    await Promise.all(
      Array.from({ length: STREAMS }, (_, index) => firstByteMs(url, body.replaceAll("order", `order ${index}`))),
    );
    const peak = /VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${child.pid}/status`, "utf8"))[1];
    rows[name] = { "peak resident MB": Math.round((peak * 1024) / 1e6) };
    child.kill();
  }
  console.log(`\n${STREAMS} streams open at once, each a different session of 100K tokens`);
  console.table(rows);
}

console.log(machine);
await addedTime();
await memory();
stub.close().closeAllConnections();
