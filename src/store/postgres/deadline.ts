const TICK_MS = 250;

/** The server has kept us waiting past a deadline. */
export class Silence extends Error {}

/**
 * Calls `expire` once this thread has listened for `ms` in vain. It counts the ticks of a short timer, and not the
 * clock: while the thread is busy it cannot read the server's answer, so a stall of any length counts as one tick.
 */
export function deadline(ms: number, expire: () => void): { restart(): void; cancel(): void } {
  let waited = 0;
  const timer = setInterval(() => {
    waited += TICK_MS;
    if (waited < ms) return;
    clearInterval(timer);
    expire();
  }, TICK_MS);
  return {
    restart() {
      waited = 0;
    },
    cancel: () => clearInterval(timer),
  };
}
