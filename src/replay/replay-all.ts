import { availableParallelism } from "node:os";
import { Tinypool } from "tinypool";
import { cannotRead, type LogSource } from "../logs/read-log.ts";
import type { Outcome, Task } from "./worker.ts";

const MOST_THREADS = 8;

/** Plays logs on every core. The outcomes are in the order of the sources. */
export async function replayAll(
  options: Omit<Task, "source"> & { sources: LogSource[]; onDone(): void },
): Promise<Outcome[]> {
  const { sources, onDone, ...task } = options;
  if (!sources.length) return [];
  const threads = Math.min(MOST_THREADS, availableParallelism(), sources.length);
  const pool = new Tinypool({
    filename: new URL("./replay-worker.js", import.meta.url).href,
    minThreads: threads,
    maxThreads: threads,
    // Most allocations in a replay are short-lived, and a large young generation makes them cheaper to collect.
    resourceLimits: { maxYoungGenerationSizeMb: 192 },
  });
  // If a thread dies, for example out of memory, only the log that it was playing fails.
  const play = (source: LogSource): Promise<Outcome> =>
    pool
      .run({ ...task, source } satisfies Task)
      .catch((error: unknown) => ({ source, sessions: [], warnings: [], fault: cannotRead(source, error).message }))
      .finally(onDone);
  try {
    return await Promise.all(sources.map(play));
  } finally {
    await pool.destroy();
  }
}
