import type { Config } from "../config/schema.ts";
import { planPings } from "../policy/keep-alive.ts";
import { sum } from "../util/lists.ts";
import { type Score, tariffFor } from "./play.ts";
import type { PreparedRecording } from "./prepare-recording.ts";

/** The lengths of keep-alive that a replay compares, in minutes. */
export const LENGTHS = [0, 10, 20, 30, 45];

/** The input bill under one length, with its pings. */
export interface KeptAlive extends Pick<Score, "bill" | "dollars"> {
  minutes: number;
  pings: number;
}

/** What follows each call: how many pings, and the time of the last if the next call still finds the cache warm by it. */
export function listPings(recording: PreparedRecording, config: Config, minutes: number) {
  return recording.calls.map((call, index) => {
    const tariff = tariffFor(recording, config, call);
    const { intervalMs, most } = planPings(tariff, minutes);
    // Nobody comes back after the last call, and its pings are paid for all the same.
    const idleMs = (recording.calls[index + 1]?.at ?? Infinity) - call.at;
    const count = most && Math.max(0, Math.min(most, Math.floor(idleMs / intervalMs)));
    const helps = count > 0 && idleMs > tariff.cacheTtlMs && idleMs <= count * intervalMs + tariff.cacheTtlMs;
    return { count, tariff, pingedAt: helps ? call.at + count * intervalMs : undefined };
  });
}

export type Pings = ReturnType<typeof listPings>;

/** A score with its pings added. Each reads its call's prompt from the cache. */
export function withPings(score: Score, promptTokens: number[], pings: Pings): Score {
  const costs = pings.map(({ count, tariff }, index) => {
    const tokens = promptTokens[index] ?? 0;
    const units = count * tokens * tariff.cacheRead;
    return { units, dollars: units * tariff.price(tokens) };
  });
  return {
    ...score,
    bill: score.bill + sum(costs, ({ units }) => units),
    dollars: score.dollars + sum(costs, ({ dollars }) => dollars),
  };
}
