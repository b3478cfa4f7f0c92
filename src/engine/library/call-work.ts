import { setImmediate as breathe } from "node:timers/promises";
import type { LibraryEngine } from "../open-engine.ts";

export type WaitUntil = (work: Promise<unknown>) => void;
export type CallWork = ReturnType<typeof callWork>;

/**
 * The work that one call starts beside its answer. A platform may freeze a process once it has replied, so each piece is
 * handed to the app's `waitUntil`, or else `end` waits for it. A call takes on retention too, when that is due.
 */
export function callWork({ store, unindexed, takeSweep, waitUntil }: LibraryEngine) {
  const kept: Promise<unknown>[] = [];

  function add<T>(work: Promise<T>): Promise<T> {
    const settled = work.catch(() => {});
    try {
      if (waitUntil) waitUntil(settled);
      else kept.push(settled);
    } catch {
      // Some platforms refuse work outside a request.
      kept.push(settled);
    }
    return work;
  }
  /** The request goes out first. If this fails, the next search does the indexing. */
  function index(sessionId: string) {
    unindexed.delete(sessionId);
    add(breathe().then(() => store.indexWaiting(sessionId)));
  }
  async function end() {
    while (kept.length) await Promise.all(kept.splice(0));
  }

  const sweep = takeSweep();
  if (sweep) add(sweep);
  return {
    add,
    index,
    indexIfWaiting: (sessionId: string) => void (unindexed.has(sessionId) && index(sessionId)),
    end,
    /** For a `catch`: ends the call, and throws the fault again. */
    fail: (error: unknown) => end().then(() => Promise.reject(error)),
  };
}
