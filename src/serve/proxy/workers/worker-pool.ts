import type { Config } from "../../../base/config/schema.ts";
import { createTurns } from "../../../base/turns.ts";
import { DEFAULT_TENANT } from "../../../store/open-store.ts";
import type { JobOptions } from "../../relay/jobs/index.ts";
import type { JobRunner, Reports, RunProxyJob } from "../jobs.ts";
import { BodyBuffers } from "./body-buffers.ts";
import { type Job, WorkerDied, WorkerThread } from "./worker-thread.ts";

/**
 * Each worker takes the requests up to a size in bytes. So a request waits only behind others of about its own size, and
 * a conversation keeps going to the worker that remembers it.
 */
const LARGEST_FOR_EACH_WORKER = [2 ** 20, 2 ** 22, Infinity];

/**
 * Runs jobs in worker threads. A worker starts when it is first needed, and again after it has died.
 * `tinypool` does not fit here: it aborts a job by ending its thread, with all that the thread remembers, it has no way
 * for a running job to say that a stream is wanted, and it waits for ever on a thread that exits without an error.
 */
export function createWorkerPool({
  store,
  config,
  ...reports
}: Reports & { store: string; config(): Config }): JobRunner {
  // A database in memory belongs to one connection.
  const sizes = store === ":memory:" ? [Infinity] : LARGEST_FOR_EACH_WORKER;
  const workers = new Map<number, WorkerThread>();
  const unfinished = new Set<Promise<unknown>>();
  const inTurn = createTurns();
  const bodyBuffers = new BodyBuffers();
  let closed = false;

  function runOnce(size: number, job: Job): Promise<unknown> {
    if (closed) return Promise.reject(new Error("the proxy is stopping"));
    const known = workers.get(size);
    const worker = known?.isAlive ? known : new WorkerThread(store, reports);
    workers.set(size, worker);
    return worker.run(job);
  }
  function run(size: number, job: Job): Promise<unknown> {
    const result = runOnce(size, job).catch((error: unknown) => {
      if (!(error instanceof WorkerDied)) throw error;
      // The dead worker's jobs are tried again one by one, so the one that killed it cannot take the others with it twice.
      return inTurn("retry", () => runOnce(size, job));
    });
    const settled: Promise<unknown> = Promise.allSettled([result]).then(() => unfinished.delete(settled));
    unfinished.add(settled);
    return result;
  }
  return {
    bodyBuffers,
    jobsFor(tenant, bytes) {
      const [size, settings] = [sizes.find((largest) => bytes <= largest) ?? Infinity, config()];
      return ((name: string, input: unknown, options?: JobOptions) =>
        run(size, { ...options, tenant, name, input, config: settings })) as RunProxyJob;
    },
    async clearMemory() {
      bodyBuffers.clear();
      const job = { tenant: DEFAULT_TENANT, name: "clearMemory", input: undefined, config: config() };
      await Promise.all(Array.from(workers.keys(), (size) => run(size, job)));
    },
    async close() {
      // The usage of the last reply may still be on its way to the store.
      await Promise.all(unfinished);
      closed = true;
      await Promise.all(Array.from(workers.values(), (worker) => worker.close()));
    },
  };
}
