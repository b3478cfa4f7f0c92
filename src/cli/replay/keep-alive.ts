import type { Config } from "../../base/config/schema.ts";
import { planPings } from "../../core/policy/keep-alive.ts";
import { profileFor, type Totals } from "./play.ts";
import type { PreparedRecording } from "./prepare-recording.ts";

/** The lengths of keep-alive that a replay compares, in minutes. */
export const LENGTHS = [0, 10, 20, 30, 45];

/** The input bill under one length, with its pings. */
export interface KeptAlive extends Pick<Totals, "bill" | "dollars"> {
  minutes: number;
  pings: number;
}

/** What follows each call: how many pings, and the time of the last if the next call still finds the cache warm by it. */
export function listPings(recording: PreparedRecording, config: Config, minutes: number) {
  return recording.calls.map((call, index) => {
    const model = profileFor(recording, config, call);
    const { intervalMs, most } = planPings(model, minutes);
    // Nobody comes back after the last call, and its pings are paid for all the same.
    const idleMs = (recording.calls[index + 1]?.at ?? Infinity) - call.at;
    const count = most && Math.max(0, Math.min(most, Math.floor(idleMs / intervalMs)));
    const helps = count > 0 && idleMs > model.cacheTtlMs && idleMs <= count * intervalMs + model.cacheTtlMs;
    return { count, pingedAt: helps ? call.at + count * intervalMs : undefined };
  });
}
