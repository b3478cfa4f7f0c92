import { sum } from "../../base/lists.ts";
import { countPings } from "../replay/keep-alive.ts";
import { type PaidCall, priceOfMiss, SERVER_PART, surcharge } from "./spending.ts";

// Each of these prices a session's calls again with one thing changed, and gives the dollars saved. A loss is negative.

/** The tools stand first in a prompt, so a call read them from the cache if it read that much. */
export function withoutServer(calls: PaidCall[], server: string): number {
  return sum(calls, (call) => {
    const tokens = call.held.get(SERVER_PART + server) ?? 0;
    const read = Math.min(tokens, call.cost.cacheReadTokens);
    return (read * call.model.cacheRead + (tokens - read) * priceOfMiss(call)) * call.price;
  });
}

/** Whether a cache that lasted so long would have served what the call missed. */
const isSpared = ({ miss }: PaidCall, lifetimeMs: number) =>
  miss?.cause === "pause" && miss.isSamePrompt && miss.idleMs <= lifetimeMs;

/** Every write costs more, and fewer pauses lose the cache. */
export function withLongerCache(calls: PaidCall[]): number {
  return sum(calls, (call) => {
    const { kind, model, cost, price, miss } = call;
    const { longCache } = model;
    if (kind !== "turn" || !model.needsCacheMarks || !longCache || model.cacheTtlMs >= longCache.ttlMs) return 0;
    const spared = isSpared(call, longCache.ttlMs) ? Math.min(miss?.tokens ?? 0, cost.cacheWriteTokens) : 0;
    const uncached = cost.promptTokens - cost.cacheReadTokens - cost.cacheWriteTokens;
    const [read, written] = [cost.cacheReadTokens + spared, cost.cacheWriteTokens - spared];
    return (cost.inputUnits - (uncached + read * model.cacheRead + written * longCache.write)) * price;
  });
}

/** Every ping is paid for, also where nobody came back. */
export function withPings(calls: PaidCall[], minutes: number): number {
  const turns = calls.filter(({ kind, isWatched }) => kind === "turn" && !isWatched);
  return sum(turns.entries(), ([index, { at, model, cost, price }]) => {
    const next = turns[index + 1];
    const { count, lastAfterMs } = countPings(model, minutes, (next?.at ?? Infinity) - at);
    const spared = next && count && isSpared(next, lastAfterMs + model.cacheTtlMs) ? surcharge(next) : 0;
    return spared - count * cost.promptTokens * model.cacheRead * price;
  });
}
