import { LRUCache } from "lru-cache";

const QUIET_MS = 3_600_000;

/** Passes on each distinct message at most once an hour. */
export function onceInAWhile(tell: (message: string) => void): (message: string) => void {
  const told = new LRUCache<string, true>({ max: 1000, ttl: QUIET_MS });
  return (message) => {
    if (told.has(message)) return;
    told.set(message, true);
    tell(message);
  };
}
