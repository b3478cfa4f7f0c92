import { describe, expect, test } from "vitest";
import { compareRates, type Sample } from "./compare-rates.ts";

const TRIALS = 400;

function createChance(seed: number) {
  let state = seed;
  const uniform = () => {
    state = (state * 48_271) % 2_147_483_647;
    return state / 2_147_483_647;
  };
  const normal = () => Math.sqrt(-2 * Math.log(uniform())) * Math.cos(2 * Math.PI * uniform());
  const logNormal = (spread: number) => Math.exp(spread * normal() - spread ** 2 / 2);
  const wait = () => -Math.log(uniform());
  const poisson = (mean: number) => {
    let count = 0;
    for (let time = wait(); time < mean; time += wait()) count++;
    return count;
  };
  return { uniform, logNormal, poisson };
}

interface World {
  sessions: number;
  /** What cutting multiplies a session's amount by. */
  effect: number;
  /** The events for each request. Without it the amount is a cost, of 1 for each request. */
  events?: number;
  /** The share and the cost of a request in each of several equal periods. */
  periods?: [share: number, cost: number][];
}

/** A few sessions are far longer than the rest, and each has a rate of its own. */
function simulate({ sessions, effect, events, periods = [[0.2, 1]] }: World) {
  const { uniform, logNormal, poisson } = createChance(20_270_102);
  const drawSession = (_: unknown, index: number): Sample => {
    const [share, cost] = periods[index % periods.length] ?? [0, 0];
    const group = uniform() < share ? "watch" : "cut";
    const requests = Math.ceil(8 * logNormal(1));
    const mean = requests * cost * logNormal(0.7) * (group === "cut" ? effect : 1);
    return { group, share, requests, amount: events ? poisson(mean * events) : mean };
  };
  const results = Array.from({ length: TRIALS }, () => compareRates(Array.from({ length: sessions }, drawSession)));
  return (holds: (result: (typeof results)[number]) => unknown) => results.filter(holds).length / TRIALS;
}

const raisesAlarm = ({ verdict }: { verdict: string }) => verdict === "lower" || verdict === "higher";

describe("with no true difference", () => {
  test.each([{ sessions: 70 }, { sessions: 300 }, { sessions: 70, events: 0.5 }, { sessions: 300, events: 0.02 }])(
    "a false alarm comes at most about once in a hundred times: %o",
    (world) => {
      const shareThat = simulate({ ...world, effect: 1 });
      expect(shareThat(({ difference }) => difference)).toBeGreaterThan(0.8);
      expect(shareThat(raisesAlarm)).toBeLessThanOrEqual(0.015);
    },
  );

  test("a share that was raised as the work grew dearer does not look like a saving", () => {
    const periods: World["periods"] = [
      [0.1, 1],
      [0.6, 4],
    ];
    expect(simulate({ sessions: 600, effect: 1, periods })(raisesAlarm)).toBeLessThanOrEqual(0.015);
  });
});

test.each([
  { effect: 0.5, verdict: "lower", truth: -0.5 },
  { effect: 2.5, events: 0.5, verdict: "higher", truth: 0.75 },
])("a known difference is found, and lies in the interval: %o", ({ verdict, truth, ...world }) => {
  const shareThat = simulate({ ...world, sessions: 600 });
  expect(shareThat((one) => one.verdict === verdict)).toBeGreaterThan(0.9);
  expect(
    shareThat(({ difference }) => difference && difference.low <= truth && truth <= difference.high),
  ).toBeGreaterThan(0.97);
});

test("many requests do not make up for few sessions, nor many sessions for an event that hardly happens", () => {
  const sessions = (count: number, group: Sample["group"], amount: number): Sample[] =>
    Array(count).fill({ group, share: 0.5, amount, requests: 1000 });
  const tooFew = { verdict: "too few sessions to tell" };
  expect(compareRates([...sessions(9, "watch", 2000), ...sessions(50, "cut", 1000)])).toEqual({
    watched: 2,
    cut: 1,
    ...tooFew,
  });
  expect(
    compareRates([...sessions(50, "watch", 0), ...sessions(46, "cut", 0), ...sessions(4, "cut", 1)]),
  ).toMatchObject(tooFew);
  expect(compareRates([])).toEqual(tooFew);
});
