import type { ModelProfile } from "../../base/config/models.ts";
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

/** How many pings are sent while a session is idle for so long, and how long after its call the last one is. */
export function countPings(model: ModelProfile, minutes: number, idleMs: number) {
  const { intervalMs, most } = planPings(model, minutes);
  const count = most && Math.max(0, Math.min(most, Math.floor(idleMs / intervalMs)));
  return { count, lastAfterMs: count * intervalMs };
}

/** What follows each call: how many pings, and the time of the last if the next call still finds the cache warm by it. */
export function listPings(recording: PreparedRecording, config: Config, minutes: number) {
  return recording.calls.map((call, index) => {
    const model = profileFor(recording, config, call);
    // Nobody comes back after the last call, and its pings are paid for all the same.
    const idleMs = (recording.calls[index + 1]?.at ?? Infinity) - call.at;
    const { count, lastAfterMs } = countPings(model, minutes, idleMs);
    const helps = count > 0 && idleMs > model.cacheTtlMs && idleMs <= lastAfterMs + model.cacheTtlMs;
    return { count, pingedAt: helps ? call.at + lastAfterMs : undefined };
  });
}
