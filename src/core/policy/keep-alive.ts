import type { ModelProfile } from "../../base/config/models.ts";

/** A ping is sent this long before the cache would expire, or a fifth of a shorter lifetime. */
const MARGIN_MS = 60_000;

export interface PingPlan {
  lifetimeMs: number;
  intervalMs: number;
  /** How many are sent if nobody comes back. */
  most: number;
}

/** The pings that keep an idle session's cache warm for this many minutes, as far as they can still pay. */
export function planPings(
  {
    cacheRead,
    cacheWrite,
    cacheTtlMs,
    refusesPings,
  }: Pick<ModelProfile, "cacheRead" | "cacheWrite" | "cacheTtlMs" | "refusesPings">,
  minutes: number,
): PingPlan {
  const intervalMs = cacheTtlMs - Math.min(MARGIN_MS, cacheTtlMs / 5);
  const needed = Math.ceil((minutes * 60_000 - cacheTtlMs) / intervalMs);
  // Each ping costs one read, and together they prevent one write.
  const paying = Math.ceil((cacheWrite - cacheRead) / cacheRead) - 1;
  return {
    lifetimeMs: cacheTtlMs,
    intervalMs,
    most: refusesPings || !intervalMs ? 0 : Math.max(0, Math.min(needed, paying)) || 0,
  };
}
