import { existsSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { findInterval } from "../../src/cli/live/eval/sum-marks.ts";
import { LIVE_MODELS, liveRig } from "../support/live.ts";
import { bash, output, textOf, word } from "../support/payloads.ts";
import { KEY } from "../support/proxy.ts";
import { WIRES } from "../support/wires.ts";

const TURNS = 30;

/** Each result has one fact in its middle, where no placeholder shows it. */
function writeLog({ home }, turns = TURNS) {
  const wire = WIRES.anthropic;
  const items = Array.from({ length: turns }, (_, turn) => {
    const calls = [
      { id: `call_${turn}`, ...bash("status", output("status", 4000, `the ${word(turn)} gate is ${word(-turn - 1)}`)) },
    ];
    return [...wire.reply({ text: "Next.", calls }), ...wire.results(calls)];
  });
  const request = wire.request([
    ...wire.user("Check the gates."),
    ...items.flat(),
    ...wire.reply({ text: "Done.", calls: [] }),
  ]);
  writeFileSync(join(home, "log.json"), JSON.stringify({ model: "claude-sonnet-4-6", ...request }));
  return "log.json";
}

/** Answers only from the text that it is sent. Its summary keeps the first two facts. */
function reader(call) {
  const text = textOf(call);
  const facts = Array.from(text.matchAll(/the (\w+) gate is (\w+)/g), ([fact, gate, answer]) => ({
    fact,
    gate,
    answer,
  }));
  const say = (value) => ({ text: `Here [as asked]:\n\`\`\`json\n${JSON.stringify(value)}\n\`\`\`` });
  const given = () => JSON.parse(/^\[["{].*\]$/m.exec(text.slice(text.search(/Reply with only/)))[0]);
  const [, count] = /Write (\d+) questions/.exec(text) ?? [];
  if (count) return say(facts.slice(0, count).map(({ gate, answer }) => ({ question: `What is ${gate}?`, answer })));
  if (text.includes("Write a summary"))
    return {
      text: facts
        .slice(0, 2)
        .map(({ fact }) => fact)
        .join("\n"),
    };
  if (text.includes("Grade the candidates"))
    return say(given().map(({ answer, candidates }) => candidates.map((one) => one === answer)));
  const gates = given().map((question) => /is (\w+)/.exec(question)[1]);
  const answers = gates.map((gate) => facts.find((fact) => fact.gate === gate)?.answer);
  const unknown = gates.filter((_, index) => !answers[index]);
  if ((call.request.tools ?? call.request.toolConfig) && unknown.length)
    return { calls: unknown.map((query) => ({ tool: "session_search", input: { query } })) };
  return say(answers.map((answer) => answer ?? "unknown"));
}

const rightIn = ({ stdout }) =>
  Object.fromEntries(JSON.parse(stdout).results.map(({ source, right }) => [source, right]));
const EXPECTED = { "whole history": 12, view: 0, "view with recall": 12, "own summary": 2 };

test.each(Object.entries(LIVE_MODELS))("each source gets the marks that it has earned, in %s", async (_, model) => {
  const { live, cli, provider } = await liveRig({ script: reader });
  const run = await live("eval", model, writeLog(cli), "--questions", "12", "--yes", "--json");
  expect([rightIn(run), provider.refusals]).toEqual([EXPECTED, []]);
  expect(run.stderr).toContain("1 session of yours, with any secrets in it");
  const [whole, view, , summary] = JSON.parse(run.stdout).results;
  expect([whole.tokens > view.tokens, view.tokens > summary.tokens]).toEqual([true, true]);

  const grading = provider.received.map(textOf).filter((text) => text.includes("Grade the candidates"));
  expect(grading.join()).not.toMatch(/whole history|own summary|with recall/);
  // The right answers are not in the same places for every question.
  expect(
    new Set(
      grading
        .join()
        .match(/"candidates":\[[^\]]*/g)
        .map((list) => list.replace(/"(?!unknown)\w+"/g, "")),
    ).size,
  ).toBeGreaterThan(3);
});

test("a run that is stopped carries on, and pays for nothing twice", async () => {
  const { live, cli, provider } = await liveRig({ script: reader });
  const run = (...more) => live("eval", "claude-opus-5-5", writeLog(cli), "--questions", "12", "--yes", ...more);
  provider.script = (call) => (provider.received.length === 5 ? { status: 529, text: "Overloaded" } : reader(call));
  expect(await run()).toMatchObject({ code: 1, stderr: expect.stringMatching(/529: Overloaded.*carries on/) });
  expect(await run("--max-dollars", "0.01")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("cap of $0.01"),
  });
  const finished = await run("--json");
  expect(rightIn(finished)).toEqual(EXPECTED);
  const bodies = provider.received.map(({ bytes }) => String(bytes));
  expect(bodies.length - new Set(bodies).size).toBe(1);

  expect((await run()).stdout).toMatch(/view with recall +12\/12 +100% +76% to 100%/);
  expect(provider.received).toHaveLength(bodies.length);
  const [{ saved }] = JSON.parse(finished.stdout).sessions;
  expect(readFileSync(saved, "utf8")).toContain(`What is ${word(0)}?`);
  expect([statSync(saved).mode & 0o777, readFileSync(saved, "utf8").includes(KEY)]).toEqual([0o600, false]);
  await cli.run("forget", "--all");
  expect(existsSync(saved)).toBe(false);
});

test("it sends nothing without a model, a yes, or a cut to compare", async () => {
  const { live, cli, provider } = await liveRig({ script: reader });
  expect((await cli.run("eval", "--live", "--upstream", provider.url)).stderr).toContain("needs --model");
  expect((await live("eval", "glm-5.4")).stderr).toMatch(/made-up, scripted session.*nothing was sent/s);
  expect((await live("eval", "glm-5.4", writeLog(cli, 2), "--yes")).stderr).toContain("nothing to compare");
  expect(provider.received).toEqual([]);
});

test("the interval is Wilson's", () => {
  expect([...findInterval(8, 10), ...findInterval(0, 20)].map((end) => end.toFixed(3))).toEqual([
    "0.490",
    "0.943",
    "0.000",
    "0.161",
  ]);
});
