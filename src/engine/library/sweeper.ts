import { errorMessage, isUnavailable } from "../../base/errors.ts";
import { EVERY_MS, sweep } from "../../store/retention.ts";
import type { Expired } from "../../store/sql/expire.ts";
import type { Engine } from "../engine.ts";

/** A call may be waiting, so a sweep stops after this long, and leaves the rest to a later call. */
const LONGEST_MS = 500;
const REST_MS = 5000;

/** Retention with no timer: one sweep now, and another for the first call that comes an hour later. */
export function sweeper(
  expire: (isTimeUp: () => boolean) => Promise<Expired>,
  { config, warn, onForgotten }: Pick<Engine, "config" | "warn"> & { onForgotten(): void },
) {
  let dueAt: number;
  let isStopped = false;

  async function run() {
    dueAt = Number.POSITIVE_INFINITY;
    const until = Date.now() + LONGEST_MS;
    let wasCutShort = false;
    const stores = { expire: () => expire(() => (wasCutShort = Date.now() > until)) };
    await sweep({ stores, config: () => config, warn, onForgotten }).catch((error: unknown) => {
      // A store that is out of reach is reported by the call that needs it.
      if (!isUnavailable(error)) warn(`retention is put off: ${errorMessage(error)}`);
    });
    dueAt = Date.now() + (wasCutShort ? REST_MS : EVERY_MS);
  }
  let latest = run();
  let isTaken = false;

  return {
    take() {
      if (!isStopped && Date.now() >= dueAt) latest = run();
      else if (isTaken) return undefined;
      isTaken = true;
      return latest;
    },
    stop() {
      isStopped = true;
      return latest;
    },
  };
}
