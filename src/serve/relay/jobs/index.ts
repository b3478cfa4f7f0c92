import type { Engine } from "../../../engine/engine.ts";
import { billPing, preparePing } from "./ping.ts";
import { prepare } from "./prepare.ts";
import { answerRecall, saveRounds } from "./recall.ts";
import { observeReply } from "./reveal-model.ts";

/**
 * All that the relay asks of the engine. A job takes and gives plain data, and keeps nothing for the next one. So it can
 * run on another thread, and be run again if that thread dies.
 */
export const RELAY_JOBS = {
  prepare,
  answerRecall,
  saveRounds,
  preparePing,
  billPing,
  observe: observeReply,
  index: ({ store }: Engine, sessionId: string) => store.indexWaiting(sessionId),
};

export interface JobOptions {
  signal?: AbortSignal;
  /** The client's body. It is kept apart from the input so that it can be moved between threads, and not copied. */
  body?: Uint8Array[];
  /** Told as soon as a request is known to ask for a stream. */
  onStream?(): void;
}

type JobTable<E = never> = Record<string, (engine: E, input: never, options: JobOptions) => Promise<unknown>>;

export type RunJob<Jobs extends JobTable = typeof RELAY_JOBS> = <Name extends keyof Jobs & string>(
  name: Name,
  input: Parameters<Jobs[Name]>[1],
  options?: JobOptions,
) => ReturnType<Jobs[Name]>;

/** Runs jobs on the caller's own thread. */
export const runHere = <E, Jobs extends JobTable<E>>(jobs: Jobs, engine: E): RunJob<Jobs> =>
  ((name, input, options = {}) => jobs[name]?.(engine, input as never, options)) as RunJob<Jobs>;
