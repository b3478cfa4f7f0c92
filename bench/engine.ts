import { join } from "node:path";
import Database from "better-sqlite3";
import { createLeantail } from "../dist/index.js";
import { generated, machine, median, quantile, round, scratch, timed } from "./support.ts";

const session = generated(Number(process.env.TURNS ?? 5000));

const MARKS = [0.1, 0.2, 0.5, 1].map((share) => Math.round(session.calls.length * share));
const isNear500K = (turn) => turn >= session.turnAt(350_000) && turn <= session.turnAt(650_000);

/** One call as a proxy meets it, beside the JSON work that any proxy must do. Calls that no table shows skip that work. */
async function call(lean, turn) {
  if (!isNear500K(turn) && !MARKS.some((mark) => turn < mark && turn >= mark - 100)) {
    return (await lean.assemble({ format: "anthropic", request: session.request(turn), now: session.calls[turn].at }))
      .stats;
  }
  const body = session.body(turn);
  const parsed = await timed(() => JSON.parse(body));
  const { value: view, ms } = await timed(() =>
    lean.assemble({ format: "anthropic", request: parsed.value, now: session.calls[turn].at }),
  );
  const written = await timed(() => JSON.stringify(parsed.value));
  return { ms, json: parsed.ms + written.ms, bytes: body.length, ...view.stats };
}

async function speedAndGrowth() {
  const file = join(scratch, "long.db");
  const lean = await createLeantail({ store: file });
  const calls = [];
  for (let turn = 0; turn < session.calls.length; turn++) calls.push(await call(lean, turn));
  await lean.close();

  const near = calls.filter((_, turn) => isNear500K(turn));
  // With the defaults, every cut on a history this long also compacts.
  const evicting = await createLeantail({
    store: join(scratch, "evicting.db"),
    config: { compression: { enabled: false } },
  });
  for (let turn = session.turnAt(350_000); isNear500K(turn); turn++) {
    const one = await call(evicting, turn);
    if (one.cut === "evict" && one.reason === "price") near.push(one);
  }
  const json = median(near.map((one) => one.json));
  const row = (cut, share) => {
    const times = near.filter((one) => one.cut === cut).map(({ ms }) => ms);
    const ms = quantile(times, share) ?? Number.NaN;
    return { calls: times.length, ms: round(ms), "× JSON": round(ms / json, 2) };
  };
  console.log(`\nassemble around 500K tokens, where JSON.parse plus JSON.stringify take ${round(json)} ms`);
  console.table({
    "between cuts, median": row("none", 0.5),
    "between cuts, 99th percentile": row("none", 0.99),
    eviction: row("evict", 0.5),
    compaction: row("compact", 0.5),
  });

  console.log("\ngrowth, over the 100 turns up to each mark");
  const growth = MARKS.map((turns) => {
    const stretch = calls.slice(turns - 100, turns);
    const [ms, megabytes] = [median(stretch.map((one) => one.ms)), median(stretch.map(({ bytes }) => bytes / 1e6))];
    const peak = Math.max(...calls.slice(0, turns).map(({ tokensAfter }) => tokensAfter));
    return {
      turns,
      "request MB": round(megabytes),
      "median ms": round(ms),
      "ms per MB": round(ms / megabytes),
      "largest view so far": peak,
    };
  });
  console.table(growth);

  const db = new Database(file, { readonly: true });
  const size = (where) => db.prepare(`SELECT sum(pgsize) FROM dbstat WHERE ${where}`).pluck().get();
  const sized = (bytes) => ({ MB: round(bytes / 1e6), "× transcript": round(bytes / calls.at(-1).bytes, 2) });
  console.table({
    transcript: sized(calls.at(-1).bytes),
    "store, less its index": sized(size("name NOT LIKE 'search%' AND name NOT LIKE 'passage%'")),
    "search index": sized(size("name LIKE 'search%' OR name LIKE 'passage%'")),
  });
}

async function searchTimes() {
  const queries = [
    "ledger lock",
    "splitCartApi",
    "services/refund-api/totals.ts",
    "AssertionError expected",
    "settled order",
    "#123",
  ];
  const stores = [];
  for (const sessions of [10, 1000]) {
    const lean = await createLeantail({ store: join(scratch, `${sessions}.db`) });
    for (let index = 0; index < sessions; index++) {
      // No two sessions share a payload, and all share their words, which is the hard case for an index.
      const request = JSON.parse(session.body(40).replaceAll("order", `order ${index}`));
      await lean.assemble({ format: "anthropic", request, sessionId: `s${index}` });
    }
    stores.push({ sessions, lean, own: [], all: [] });
  }
  for (let run = 0; run < 20; run++) {
    for (const { lean, own, all } of stores) {
      const searchAll = (sessionId) => Promise.all(queries.map((query) => lean.search({ query, sessionId })));
      own.push((await timed(() => searchAll(`s${run % 10}`))).ms / queries.length);
      all.push((await timed(() => searchAll(undefined))).ms / queries.length);
    }
  }
  const row = (scope) => {
    const [small, large] = stores.map((store) => median(store[scope]));
    return {
      "10 sessions, ms": round(small, 2),
      "1,000 sessions, ms": round(large, 2),
      ratio: round(large / small, 2),
    };
  };
  console.log("\none search");
  console.table({ "in one session, as a model searches": row("own"), "across the store": row("all") });
}

/** Two stores take the same long history and the same questions, one with reminders and one without. */
async function reminderCost() {
  const long = generated(10_000);
  const history = long.request(long.calls.length - 1);
  const questions = [
    "Why did the ledger lock fail when the order was settled?",
    "What did we change in splitCartApi?",
    "Which assertion failed in services/refund-api/totals.ts?",
  ];
  const rows = {};
  for (const remind_tokens of [0, 2000]) {
    const lean = await createLeantail({
      store: join(scratch, `remind-${remind_tokens}.db`),
      config: { recall: { remind_tokens } },
    });
    const send = (request) =>
      lean.assemble({ format: "anthropic", request, sessionId: "long", now: long.calls.at(-1).at });
    await send(history);
    // A history that comes all at once is indexed by its first search.
    await lean.search({ query: "ledger" });
    const calls = [];
    for (let run = 0; run < 15; run++) {
      const asked = [
        { role: "assistant", content: `That is step ${run} done.` },
        { role: "user", content: questions[run % questions.length] },
      ];
      const body = JSON.stringify({ ...history, messages: [...history.messages, ...asked] });
      const parsed = await timed(() => JSON.parse(body));
      const { value: view, ms } = await timed(() => send(parsed.value));
      calls.push({ ms, json: parsed.ms + (await timed(() => JSON.stringify(parsed.value))).ms, ...view.stats });
    }
    await lean.close();
    rows[remind_tokens ? "with reminders" : "without"] = {
      reminded: calls.filter(({ tokensReminded }) => tokensReminded).length,
      "median ms": round(median(calls.map(({ ms }) => ms))),
      "JSON round trip, ms": round(median(calls.map(({ json }) => json))),
    };
  }
  console.log("\n15 questions after 10,000 turns");
  console.table(rows);
}

console.log(machine);
const only = process.argv[2];
const PARTS = { growth: speedAndGrowth, search: searchTimes, reminders: reminderCost };
for (const [name, run] of Object.entries(PARTS)) if (!only || only === name) await run();
