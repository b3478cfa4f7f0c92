import { availableParallelism } from "node:os";
import { setFlagsFromString } from "node:v8";
import { Tinypool } from "tinypool";
import { countCopiedCalls } from "../../agents/logs/forks.ts";
import { cannotRead, type LogSource } from "../../agents/logs/read-log.ts";
import type { Outcome, Task } from "./worker.ts";

const MOST_THREADS = 8;

/** Plays logs on every core. The outcomes are in the order of the sources. */
export async function replayAll(
  options: Omit<Task, "source" | "copiedCalls"> & { sources: LogSource[]; onDone(): void },
): Promise<Outcome[]> {
  const { sources, onDone, ...task } = options;
  if (!sources.length) return [];
  const threads = Math.min(MOST_THREADS, availableParallelism(), sources.length);
  // Every core is busy, and each thread optimises the same code for itself, which left alone takes a third of the time.
  setFlagsFromString("--no-turbo-inlining");
  if (process.versions.node.startsWith("20.")) setFlagsFromString("--interrupt-budget=500000");
  const pool = new Tinypool({
    filename: new URL("./replay-worker.js", import.meta.url).href,
    minThreads: threads,
    maxThreads: threads,
    // Most allocations in a replay are short-lived, and a large young generation makes them cheaper to collect.
    resourceLimits: { maxYoungGenerationSizeMb: 192 },
  });
  // If a thread dies, for example out of memory, only the log that it was playing fails.
  const play = (source: LogSource, copiedCalls?: number[]): Promise<Outcome> =>
    pool
      .run({ ...task, source, copiedCalls } satisfies Task)
      .catch((error: unknown) => ({ source, sessions: [], warnings: [], fault: cannotRead(source, error).message }));
  try {
    const outcomes = await Promise.all(sources.map((source) => play(source).finally(onDone)));
    // Only now is it known which logs repeat the calls of others. Those few are played again, without the copies.
    const copied = countCopiedCalls(outcomes.flatMap(({ sessions }) => sessions));
    return await Promise.all(
      outcomes.map((outcome) => {
        const own = copied.splice(0, outcome.sessions.length);
        return own.some(Boolean) ? play(outcome.source, own) : outcome;
      }),
    );
  } finally {
    await pool.destroy();
  }
}
