import type { Config } from "../../../base/config/schema.ts";
import type { Network } from "../../../base/network/network.ts";
import type { LeantailEvent } from "../../../engine/events/events.ts";

export interface JobMessage {
  type: "job";
  id: number;
  tenant: string;
  name: string;
  input: unknown;
  body?: Uint8Array;
  /** Set where the settings have changed since the job before. */
  config?: Config;
  /** For a summary model. */
  network?: Network;
}

export type ToWorker = JobMessage | { type: "abort"; id: number } | { type: "close" };

export type FromWorker =
  | { type: "done"; id: number; result: unknown }
  | { type: "failed"; id: number; status: number; message: string }
  | { type: "stream"; id: number }
  | { type: "event"; id: number | undefined; event: LeantailEvent }
  | { type: "log" | "warn"; message: string };
