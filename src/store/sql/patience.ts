import { setTimeout as sleep } from "node:timers/promises";

const PATIENCE_MS = 2000;
const LONGEST_PAUSE_MS = 25;

/**
 * Tries work again while its fault may pass, for two seconds, without blocking the event loop. Once it has given up, it
 * waits no more until some work succeeds, so a database that stays away delays only the first request.
 */
export function patience(mayPass: (error: unknown) => boolean): <T>(work: () => T | Promise<T>) => Promise<T> {
  let spent = false;
  return async (work) => {
    // Most waits are for a short write by another thread, so the first pauses are short too.
    for (let [waited, pause] = [0, 1]; ; waited += pause, pause = Math.min(pause * 2, LONGEST_PAUSE_MS)) {
      try {
        const result = await work();
        spent = false;
        return result;
      } catch (error) {
        if (!mayPass(error)) throw error;
        spent ||= waited >= PATIENCE_MS;
        if (spent) throw error;
      }
      await sleep(pause);
    }
  };
}
