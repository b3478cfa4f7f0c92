import { once } from "node:events";

/** Waits for SIGINT or SIGTERM, then removes its listeners so that a second signal ends the process as usual. */
export async function stopSignal(): Promise<void> {
  const listening = new AbortController();
  await Promise.any(["SIGINT", "SIGTERM"].map((name) => once(process, name, { signal: listening.signal })));
  listening.abort();
}
