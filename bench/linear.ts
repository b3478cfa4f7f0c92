import { execFileSync } from "node:child_process";
import { createLeantail } from "../dist/index.js";
import { HOSTILE_TEXTS, historiesWith } from "../test/support/hostile-texts.ts";
import { machine, round, timed } from "./support.ts";

// Time and memory on hostile text of two sizes. Linear work gives a ratio of about 4, and quadratic work 16.

const MB = Number(process.env.MB ?? 20);
const [name, megabytes] = process.argv.slice(2);

/** Stores, evicts, compacts and searches the text in each place that it can stand in. */
async function measure() {
  const times = {};
  for (const { place, request } of historiesWith(HOSTILE_TEXTS[name](megabytes * 1e6))) {
    const onWarning = (message) => {
      throw new Error(`${place}: ${message}`);
    };
    const lean = await createLeantail({ store: ":memory:", onWarning });
    const { ms } = await timed(async () => {
      await lean.assemble({ format: "anthropic", request });
      await lean.compress({ format: "anthropic", request, focus: "same line" });
      await lean.search({ query: "aaaaaaaaab a.b/a 文字 same line" });
    });
    times[place] = ms;
    await lean.close();
  }
  console.log(JSON.stringify({ times, peak: process.resourceUsage().maxRSS / 1024 }));
}

function compare() {
  const run = (text, size) =>
    JSON.parse(
      execFileSync(process.execPath, [...process.execArgv, import.meta.filename, text, size], { encoding: "utf8" }),
    );
  const rows = Object.keys(HOSTILE_TEXTS).map((text) => {
    const [small, large] = [MB / 4, MB].map((size) => run(text, size));
    const [place, ms] = Object.entries(large.times).sort(([, a], [, b]) => b - a)[0];
    const row = { "slowest as": place, s: round(ms / 1000), "time ratio": round(ms / small.times[place]) };
    return [text, { ...row, "peak MB": Math.round(large.peak), "memory ratio": round(large.peak / small.peak) }];
  });
  console.log(`${machine}\n${MB} MB of text, over ${MB / 4} MB`);
  console.table(Object.fromEntries(rows));
}

await (name ? measure() : compare());
