import { AsyncLocalStorage } from "node:async_hooks";
import { parentPort, workerData } from "node:worker_threads";
import type { Config } from "../../../base/config/schema.ts";
import { asObject } from "../../../base/json.ts";
import { withNetwork } from "../../../base/network/network.ts";
import type { Conventions } from "../../../core/transcript/conventions.ts";
import type { Emit } from "../../../engine/events/events.ts";
import { storesAt } from "../../../store/open-store.ts";
import { asHttpError } from "../../relay/errors.ts";
import { createLocalRunner, type MoreJobs } from "../jobs.ts";
import type { FromWorker, JobMessage, ToWorker } from "./messages.ts";

const send = (message: FromWorker, moved: ArrayBuffer[] = []) => parentPort?.postMessage(message, moved);
const log = (message: string) => send({ type: "log", message });
const warn = (message: string) => send({ type: "warn", message });
const runningJob = new AsyncLocalStorage<number>();
const emit: Emit = (event) => send({ type: "event", id: runningJob.getStore(), event });

/** The program of a worker thread. It opens the store for itself, and runs the jobs that it is sent. */
export function serveJobs(handed: { moreJobs: MoreJobs; conventions: Conventions }): void {
  let config: Config;
  const stores = storesAt(workerData, warn, emit);
  const runner = createLocalRunner({ stores, config: () => config, log, warn, emit, ...handed });
  const running = new Map<number, AbortController>();

  async function runJob({ id, tenant, name, input, body }: JobMessage): Promise<void> {
    const controller = new AbortController();
    running.set(id, controller);
    try {
      const options = { body: body && [body], signal: controller.signal, onStream: () => send({ type: "stream", id }) };
      const result: unknown = await runner.jobsFor(tenant, 0)(name as never, input as never, options);
      const view = asObject(result).body;
      send({ type: "done", id, result }, view instanceof Uint8Array ? [view.buffer as ArrayBuffer] : []);
    } catch (error) {
      const { status, message } = asHttpError(error);
      send({ type: "failed", id, status, message });
    } finally {
      running.delete(id);
    }
  }

  parentPort?.on("message", async (message: ToWorker) => {
    if (message.type === "abort") running.get(message.id)?.abort();
    else if (message.type === "close") await stores.close().finally(() => process.exit());
    else {
      config = message.config ?? config;
      await withNetwork(message.network, () => runningJob.run(message.id, runJob, message));
    }
  });
}
