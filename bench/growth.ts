import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { finished } from "node:stream/promises";
import { createLeantail } from "../dist/index.js";
import { generated, machine, median, round, scratch, timed } from "./support.ts";

// Each library call, route and command whose work depends on a session, on one of two lengths.

const SMALL = Number(process.env.TURNS ?? 100);
const TRIES = 3;
const TOO_SLOW_TO_REPEAT_MS = 10_000;
const CLI = join(import.meta.dirname, "../dist/cli.js");
const [format, sessionId, query] = ["anthropic", "shop", "order total failed"];
const usageOf = (tokens) => ({ input_tokens: 10, cache_read_input_tokens: Math.round(tokens), output_tokens: 100 });
const observe = (lean, view) => lean.observe(view, { usage: usageOf(view.stats.tokensAfter) });

const stub = createServer(async (incoming, outgoing) => {
  await finished(incoming.resume());
  const usage = usageOf(incoming.headers["content-length"] / 3);
  outgoing.setHeader("content-type", "application/json");
  outgoing.end(JSON.stringify({ role: "assistant", content: [{ type: "text", text: "Done." }], usage }));
});
await once(stub.listen(0, "127.0.0.1"), "listening");

/** The median time of each piece of work, which is told which try it is. */
async function timeEach(kind, works) {
  const times = {};
  for (const [name, work] of Object.entries(works)) {
    const tries = [];
    do tries.push((await timed(() => work(tries.length))).ms);
    while (tries.length < TRIES && tries[0] < TOO_SLOW_TO_REPEAT_MS);
    times[`${kind} ${name}`] = median(tries);
  }
  return times;
}

async function play(session, turns) {
  const home = mkdtempSync(join(scratch, "home-"));
  const lean = await createLeantail({ store: join(home, "leantail.db") });
  for (let turn = 0; turn < turns; turn++)
    await observe(lean, await lean.assemble({ format, sessionId, request: session.request(turn) }));
  const [{ handle }] = await lean.search({ query, sessionId });
  const { request } = await lean.compress({ format, sessionId, request: session.request(turns - 1) });
  const [, span] = /### \S+ .* (r_\w+)/.exec(JSON.stringify(request.messages[0]).replaceAll("\\n", "\n"));
  await lean.close();
  const copyHome = () => {
    const copy = mkdtempSync(join(scratch, "home-"));
    cpSync(home, copy, { recursive: true });
    return copy;
  };
  const bodies = Array.from({ length: 2 * TRIES }, (_, index) => session.body(turns + index));
  const strangers = bodies.map((body, index) => body.replaceAll("order", `order${index}`));
  return { copyHome, handle, span, bodies, strangers, turns };
}

async function timeLibrary({ copyHome, handle, span, bodies, strangers }) {
  const lean = await createLeantail({ store: join(copyHome(), "leantail.db") });
  const [requests, others] = [bodies, strangers].map((list) => list.map((body) => JSON.parse(body)));
  const views = [];
  const times = await timeEach("library", {
    assemble: async (n) => views.push(await lean.assemble({ format, sessionId, request: requests[n] })),
    observe: (n) => observe(lean, views[n]),
    compress: (n) => lean.compress({ format, sessionId, request: requests[TRIES + n] }),
    search: () => lean.search({ query, sessionId }),
    recall: () => lean.recall({ handle }),
    "recall of a span": () => lean.recall({ handle: span }),
    runTool: () => lean.runTool({ name: "session_search", input: { query }, sessionId }),
    stats: () => lean.stats({ sessionId }),
    status: () => lean.status({ sessionId }),
    pin: (n) => lean.pin({ sessionId, what: `Note ${n}.` }),
    unpin: (n) => lean.unpin({ sessionId, what: `Note ${n}.` }),
    on: () => lean.on({ sessionId }),
    sessions: () => lean.sessions(),
    export: () => lean.export({ sessionId }),
    "assemble, first sight": (n) => lean.assemble({ format, sessionId: `other ${n}`, request: others[n] }),
    forget: (n) => lean.forget({ sessionId: `other ${n}` }),
  });
  await lean.close();
  return times;
}

async function timeRoutes({ copyHome, handle, bodies, turns }) {
  const home = copyHome();
  const upstream = `http://127.0.0.1:${stub.address().port}`;
  const child = spawn(process.execPath, [CLI, "serve", "--port", "0", "--upstream", upstream], {
    env: { HOME: home, LEANTAIL_HOME: home },
    stdio: ["ignore", "pipe", "ignore"],
  });
  const [url] = /http:\S+/.exec(String(await once(child.stdout, "data")));
  const { ownerToken } = JSON.parse(readFileSync(join(home, "proxy.json"), "utf8"));
  async function call(path, body) {
    const headers = { "x-leantail-token": ownerToken, "x-leantail-session": sessionId };
    const reply = await fetch(url + path, { method: body ? "POST" : "GET", headers, body });
    const text = await reply.text();
    if (!reply.ok) throw new Error(`${path} answered ${reply.status}: ${text}`);
  }
  const pages = { overview: {}, session: {}, files: {}, lookups: {}, turn: { turn: turns }, search: { query } };
  const api = Object.entries({ ...pages, follow: { handle }, recall: { handle } }).map(([name, asked]) => [
    `/dashboard/api/${name}`,
    () => call(`/dashboard/api/${name}?${new URLSearchParams({ session: sessionId, ...asked })}`),
  ]);
  const times = await timeEach("route", {
    "/v1/messages": (n) => call("/v1/messages", bodies[n]),
    "/v1/messages/count_tokens": (n) => call("/v1/messages/count_tokens", bodies[TRIES + n]),
    "/signs/status": () => call(`/signs/status?session=${sessionId}`),
    "/metrics": () => call("/metrics"),
    ...Object.fromEntries(api),
  });
  child.kill();
  await once(child, "exit");
  return times;
}

function timeCommands({ copyHome, handle, bodies, strangers }) {
  const home = copyHome();
  // With no PATH, `doctor` finds no agent to start.
  const options = { env: { HOME: home, LEANTAIL_HOME: home, PATH: "" }, cwd: home, stdio: "pipe", maxBuffer: 2 ** 30 };
  const run = (...args) => execFileSync(process.execPath, [CLI, ...args], options);
  writeFileSync(join(home, "log.json"), bodies[0]);
  for (const [index, body] of strangers.entries()) writeFileSync(join(home, `other-${index}.json`), body);
  return timeEach("command", {
    sessions: () => run("sessions"),
    status: () => run("status"),
    doctor: () => run("doctor"),
    stats: () => run("stats", sessionId),
    search: () => run("search", query),
    recall: () => run("recall", handle),
    export: () => run("export", sessionId),
    "export --format markdown": () => run("export", sessionId, "--format", "markdown"),
    replay: () => run("replay", "log.json"),
    eval: () => run("eval", "log.json"),
    compress: (n) => run("compress", `other-${TRIES + n}.json`),
    import: (n) => run("import", `other-${n}.json`),
    forget: () => run("forget", "latest"),
  });
}

async function timeAll(turns) {
  const played = await play(generated(turns + 2 * TRIES), turns);
  return { ...(await timeLibrary(played)), ...(await timeRoutes(played)), ...(await timeCommands(played)) };
}

const [small, large] = [await timeAll(SMALL), await timeAll(SMALL * 10)];
const rows = Object.keys(small)
  .sort((a, b) => large[b] - small[b] - (large[a] - small[a]))
  .map((name) => [
    name,
    { small: round(small[name]), tenfold: round(large[name]), ratio: round(large[name] / small[name]) },
  ]);
console.log(`${machine}\nms at ${SMALL} and at ${SMALL * 10} turns, with those that grow most first`);
console.table(Object.fromEntries(rows));
stub.close().closeAllConnections();
