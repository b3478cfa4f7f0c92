import { sum } from "../../base/lists.ts";
import type { Assignment } from "../../core/policy/mode.ts";

/** With fewer sessions than this in a group, one long session decides everything. */
export const LEAST_SESSIONS = 10;
/** A rare event must have happened in this many sessions before its spread can be judged. */
const LEAST_WITH_ANY = 5;
/** Each interval is one of 99%, so that six of them together raise a false alarm about once in twenty times. */
const NORMAL_QUANTILE = 2.576;

/** One session with its sub-agents and forks: how much it had of a measure, and over how many requests. */
export interface Sample extends Pick<Assignment, "group" | "share"> {
  amount: number;
  requests: number;
}

export interface Rates {
  /** The amount for each request. Unset for a group with no session. */
  watched?: number;
  cut?: number;
  /** The cut group's rate less the watched one's. Unset while there are too few sessions. */
  difference?: { estimate: number; low: number; high: number };
  verdict: "lower" | "higher" | "no clear difference" | "too few sessions to tell";
}

/** Weighing a session by the chance of its group keeps the groups alike where the share was changed on the way. */
const weigh = ({ group, share }: Sample) => 1 / (group === "watch" ? share : 1 - share);

function summarise(samples: Sample[]) {
  const [amount, requests] = [
    sum(samples, (one) => weigh(one) * one.amount),
    sum(samples, (one) => weigh(one) * one.requests),
  ];
  const rate = amount / requests;
  // The jackknife: how far the rate moves when each session in turn is left out.
  const moves = samples.map(
    (one) => (amount - weigh(one) * one.amount) / (requests - weigh(one) * one.requests) - rate,
  );
  return { rate: samples.length ? rate : undefined, variance: sum(moves, (move) => move ** 2) };
}

/** How far the lots alone would move the difference. A small group often lacks the rare long session that the other has. */
function varianceOfLots(samples: Sample[]): number {
  const requests = sum(samples, (one) => one.requests);
  const rate = sum(samples, ({ amount }) => amount) / requests;
  return sum(samples, (one) => (one.amount - rate * one.requests) ** 2 / (one.share * (1 - one.share))) / requests ** 2;
}

/** Student's quantile, by the Cornish-Fisher series, which is within 0.02 from nine degrees of freedom on. */
function studentQuantile(freedom: number): number {
  const z = NORMAL_QUANTILE;
  return z + (z ** 3 + z) / (4 * freedom) + (5 * z ** 5 + 16 * z ** 3 + 3 * z) / (96 * freedom ** 2);
}

/** Sets two groups' rates side by side. The session is the unit, as the requests of one session are alike. */
export function compareRates(samples: Sample[]): Rates {
  const inGroup = (wanted: Sample["group"]) => samples.filter(({ group }) => group === wanted);
  const [watched, cut] = [summarise(inGroup("watch")), summarise(inGroup("cut"))];
  const rates = { watched: watched.rate, cut: cut.rate };
  const fewest = Math.min(inGroup("watch").length, inGroup("cut").length);
  if (fewest < LEAST_SESSIONS || samples.filter(({ amount }) => amount).length < LEAST_WITH_ANY)
    return { ...rates, verdict: "too few sessions to tell" };
  const estimate = (cut.rate ?? 0) - (watched.rate ?? 0);
  const variance = Math.max(watched.variance + cut.variance, varianceOfLots(samples));
  const margin = studentQuantile(fewest - 1) * Math.sqrt(variance);
  const [low, high] = [estimate - margin, estimate + margin];
  const verdict = high < 0 ? "lower" : low > 0 ? "higher" : "no clear difference";
  return { ...rates, difference: { estimate, low, high }, verdict };
}
