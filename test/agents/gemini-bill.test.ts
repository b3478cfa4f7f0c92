import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parseConfig } from "../../src/base/config/parse-config.ts";
import { sum } from "../../src/base/lists.ts";
import { priceUsage } from "../../src/engine/stats/cost.ts";
import { CLI } from "../support/cli.ts";
import { output } from "../support/payloads.ts";
import { setUp } from "./set-up.ts";

// The figures in docs/gemini.md. It takes minutes, so it runs only with MEASURE=1.

const TURNS = 100;
const CACHE_READ = { "gemini-3.8-flash": 0.1, "gemini-4-neon": 0.05 };
const shell = (turn) => ({ tool: "run_shell_command", input: { command: `cat part${turn}.txt` } });
const read = (turn) => ({ tool: "read_file", input: { file_path: `part${turn}.txt` } });
const write = (turn) => ({
  tool: "write_file",
  input: { file_path: `new${turn}.txt`, content: output(`new ${turn}`, 2000) },
});
const WORK = {
  "commands of 3 KB": { tokens: 1000, calls: [shell] },
  "commands of 12 KB": { tokens: 4000, calls: [shell] },
  "reads of 12 KB": { tokens: 4000, calls: [read] },
  "reads, commands and writes": { tokens: 4000, calls: [read, shell, write] },
};

async function play({ tokens, calls }, model, throughLeantail) {
  const env = { GEMINI_API_KEY: "dummy", METADATA_SERVER_DETECTION: "none" };
  const { provider, cli, cwd, start } = await setUp({ env, timeout: 600_000 });
  writeFileSync(join(cli.home, "config.yaml"), "");
  for (let turn = 0; turn < TURNS; turn++) writeFileSync(join(cwd, `part${turn}.txt`), output(`part ${turn}`, tokens));
  let turn = 0;
  provider.script = ({ request }) => {
    // From its 30th turn on, Gemini CLI asks whether the model is in a loop.
    if (!request.tools) return { text: '{"unproductive_state_analysis":"No.","unproductive_state_confidence":0}' };
    return turn < TURNS ? { calls: [calls[turn % calls.length](turn++)] } : { text: "ALL DONE" };
  };
  const args = ["--skip-trust", "--yolo", "-m", model, "-p", "Do the work."];
  const direct = { GOOGLE_GEMINI_BASE_URL: provider.url, GEMINI_CLI_AUTH_OVERRIDE: "gemini-api-key" };
  const { stdout, stderr } = await (throughLeantail
    ? start(process.execPath, [CLI, "run", "--upstream", provider.url, "gemini", ...args])
    : start("gemini", args, direct));
  expect([provider.refusals, stdout]).toEqual([[], expect.stringContaining("ALL DONE")]);
  // The checks for a loop go to another model, and are the same either way.
  const bills = provider.billed.filter((_, index) => provider.received[index].request.tools);
  const units = Math.round(sum(bills, ({ tokens, cached }) => tokens - cached * (1 - CACHE_READ[model])));
  const dollars = sum(provider.billed.entries(), ([index, { tokens, cached }]) => {
    const usage = { promptTokens: tokens, cacheReadTokens: cached, cacheWriteTokens: 0, outputTokens: 0 };
    return priceUsage(usage, provider.received[index].request, parseConfig({}).config).dollars;
  });
  return { units, dollars, said: stderr.match(/^leantail: .*/gm)?.at(-1) };
}

const CASES = Object.keys(WORK).flatMap((work) => Object.keys(CACHE_READ).map((model) => [work, model]));

test.runIf(process.env.MEASURE).each(CASES)(
  "%s on %s cost no more than direct, and run says by how much",
  { timeout: 900_000 },
  async (work, model) => {
    const [direct, lean] = await Promise.all([false, true].map((through) => play(WORK[work], model, through)));
    console.log(work, model, { direct: direct.units, lean: lean.units, ratio: lean.units / direct.units }, lean.said);
    expect(lean.units / direct.units).toBeLessThan(1);
    const [said, saved] = [Number(/about (\d+)% less/.exec(lean.said)[1]), 100 * (1 - lean.dollars / direct.dollars)];
    console.log({ said, saved });
    expect(Math.abs(said - saved)).toBeLessThan(5);
  },
);
