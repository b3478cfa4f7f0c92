import type { Engine } from "../engine.ts";
import type { Metrics } from "./metrics.ts";

export const PING_MS = 15_000;

/** What every part of the proxy works with. */
export interface ProxyContext {
  /** The engine, with the settings as they stand now. */
  engine(): Engine;
  log(message: string): void;
  /** False where `log` is for warnings alone. */
  logCuts?: boolean;
  metrics?: Metrics;
  /** Where every request goes, whatever the settings say. */
  upstream?: string;
  /** An agent's own base URLs, by name. A request picks among them, and can never name a host. */
  via?: ReadonlyMap<string, string>;
  /** Set inside the client's own process: a request then goes through this, to the URL that it has. */
  fetch?: typeof fetch;
  /** How long a stream may wait on leantail before it is opened and pinged. */
  pingMs: number;
}

/** A fault that the proxy itself answers, in the format's error shape. */
export class ProxyError extends Error {
  readonly status: number;

  constructor(status: number, message: string) {
    super(`leantail: ${message}`);
    this.status = status;
  }
}
