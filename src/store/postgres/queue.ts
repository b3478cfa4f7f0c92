import { errorCode } from "../../base/errors.ts";
import { Silence } from "./deadline.ts";

/** After the server has kept a request waiting in vain, others go on without it for this long. */
const REST_MS = 5000;
const LOCK_TIMEOUT = "55P03";

/**
 * Runs as much work at a time as there are connections, and the rest in order. The wait has no time limit, since a long
 * queue only shows that the server is busy. It ends early when the work ahead shows that the server is of no use.
 */
export function connectionQueue(connections: number): <T>(work: () => Promise<T>) => Promise<T> {
  const waiting: (() => void)[] = [];
  let free = connections;
  let resting = { until: 0, error: undefined as unknown };
  let lockTimeouts = { count: 0, error: undefined as unknown };

  function throwIfResting() {
    if (Date.now() < resting.until) throw resting.error;
  }
  async function runAndNoteFaults<T>(work: () => Promise<T>): Promise<T> {
    try {
      return await work();
    } catch (error) {
      if (error instanceof Silence) resting = { until: Date.now() + REST_MS, error };
      if (errorCode(error) === LOCK_TIMEOUT) lockTimeouts = { count: lockTimeouts.count + 1, error };
      throw error;
    }
  }

  return async (work) => {
    throwIfResting();
    const lockTimeoutsBefore = lockTimeouts.count;
    if (free) free--;
    else await new Promise<void>((resolve) => waiting.push(resolve));
    try {
      throwIfResting();
      // A lock that is never released would otherwise cost each group in the queue a timeout of its own.
      if (lockTimeouts.count - lockTimeoutsBefore >= connections) throw lockTimeouts.error;
      return await runAndNoteFaults(work);
    } finally {
      const next = waiting.shift();
      if (next) next();
      else free++;
    }
  };
}
