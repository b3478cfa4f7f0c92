import { AsyncResource } from "node:async_hooks";
import { once } from "node:events";
import { Worker } from "node:worker_threads";
import { joinBytes } from "../../../base/bytes.ts";
import type { Config } from "../../../base/config/schema.ts";
import { errorMessage, HttpError } from "../../../base/errors.ts";
import { callersNetwork } from "../../../base/network/network.ts";
import type { JobOptions } from "../../relay/jobs/index.ts";
import type { Reports } from "../jobs.ts";
import type { FromWorker, ToWorker } from "./messages.ts";

export interface Job extends JobOptions {
  tenant: string;
  name: string;
  input: unknown;
  config: Config;
}

interface Waiting extends Pick<JobOptions, "onStream"> {
  resolve(result: unknown): void;
  reject(error: unknown): void;
  /** That of the job's own request, so that a span has the right parent. */
  scope: AsyncResource;
}

const NO_REQUEST = new AsyncResource("leantail.upkeep");

export class WorkerDied extends Error {}

/** One worker, from its start to its end, as the relaying thread sees it. */
export class WorkerThread {
  isAlive = true;
  readonly #worker: Worker;
  readonly #waiting = new Map<number, Waiting>();
  #config?: Config;
  #lastId = 0;

  constructor(store: string, reports: Reports) {
    let cause = "it exited";
    this.#worker = new Worker(new URL("./proxy-worker.js", import.meta.url), { workerData: store })
      .on("message", (message: FromWorker) => this.#receive(message, reports))
      .on("error", (error) => (cause = errorMessage(error)))
      .on("exit", () => {
        if (this.isAlive) reports.warn(`a worker thread died (${cause}); another takes over its work`);
        this.isAlive = false;
        for (const { reject } of this.#waiting.values()) reject(new WorkerDied(`its worker thread died: ${cause}`));
      });
  }

  async run({ tenant, name, input, config, body: chunks, signal, onStream }: Job): Promise<unknown> {
    signal?.throwIfAborted();
    const id = ++this.#lastId;
    // The client's own bytes stay here, for a second try or to go upstream as they came.
    const isShared = chunks?.length === 1 && chunks[0]?.buffer instanceof SharedArrayBuffer;
    const body = isShared ? chunks[0] : chunks && joinBytes(chunks);
    const moved = body && !isShared ? [body.buffer as ArrayBuffer] : [];
    const changed = config === this.#config ? undefined : config;
    this.#send({ type: "job", id, tenant, name, input, body, config: changed, network: callersNetwork() }, moved);
    this.#config = config;
    const abort = () => this.#send({ type: "abort", id });
    signal?.addEventListener("abort", abort);
    const scope = new AsyncResource("leantail.job");
    try {
      return await new Promise((resolve, reject) => this.#waiting.set(id, { resolve, reject, onStream, scope }));
    } finally {
      this.#waiting.delete(id);
      signal?.removeEventListener("abort", abort);
    }
  }

  async close(): Promise<void> {
    if (!this.isAlive) return;
    this.isAlive = false;
    this.#send({ type: "close" });
    await once(this.#worker, "exit").catch(() => {});
  }

  #send(message: ToWorker, moved?: ArrayBuffer[]): void {
    this.#worker.postMessage(message, moved);
  }

  #receive(message: FromWorker, reports: Reports): void {
    if (!("id" in message)) return void reports[message.type](message.message);
    const waiting = this.#waiting.get(message.id ?? 0);
    if (message.type === "event") (waiting?.scope ?? NO_REQUEST).runInAsyncScope(reports.emit, null, message.event);
    else if (message.type === "stream") waiting?.onStream?.();
    else if (message.type === "done") waiting?.resolve(message.result);
    else waiting?.reject(new HttpError(message.status, message.message));
  }
}
