import { HttpError } from "../../base/errors.ts";
import { bodyLimit } from "../../base/limits.ts";
import { clamp, sum } from "../../base/lists.ts";
import { isCompressed } from "../relay/bodies.ts";
import type { Step } from "../relay/context.ts";
import { LACKS } from "../relay/jobs/prepare.ts";

/** A body this small never waits, so that large ones cannot hold up ordinary sessions. */
const SMALL_BYTES = 2 ** 20;
/** JSON usually shrinks by less than this. A body that has shrunk by more gets more room, step by step. */
const USUAL_COMPRESSION = 8;

/** Room is set aside this far ahead of the bytes that have come. So nearly every body is let in whole, or waits whole. */
const BYTES_AHEAD = 32 * 2 ** 20;

/** A request's share of the memory that bodies may take. */
interface Lease {
  /** Waits until the request may hold this many bytes in all. */
  growTo(bytes: number): Promise<void>;
  release(): void;
}

/** Keeps a body within its lease. That follows the bytes that have come, as those that were `announced` may never. */
export const within = (lease: Lease, announced: number): Step => ({
  onBytes: (bytes) => lease.growTo(bytes > SMALL_BYTES ? clamp(announced, bytes, bytes + BYTES_AHEAD) : bytes),
  async prepare(call, next) {
    const { context, facts, body } = call;
    const { most } = bodyLimit(context.config().limits);
    const factor = isCompressed(facts.contentEncoding) ? USUAL_COMPRESSION : 1;
    const atFirst = facts.room ?? sum(body, ({ length }) => length) * factor;
    for (let room = atFirst; ; room = Math.max(room * 4, SMALL_BYTES)) {
      facts.room = Math.min(room, most);
      call.runJob = context.jobsFor(facts.room);
      await lease.growTo(facts.room);
      try {
        return await next();
      } catch (error) {
        if (!(error instanceof HttpError && error.status === LACKS.room)) throw error;
      }
    }
  },
});

interface Holder {
  bytes: number;
  waiting?: { bytes: number; admit(): void };
}

/**
 * The memory that the bodies in flight share. A body that does not fit waits its turn. The one that came first never
 * waits, or several that are each half read could wait for one another for ever.
 */
export class BodyRoom {
  readonly #capacity: () => number;
  /** In the order in which they came. */
  readonly #holders = new Set<Holder>();

  constructor(capacity: () => number) {
    this.#capacity = capacity;
  }

  /** `signal` ends any wait. The lease must be released once its request is over. */
  lease(signal: AbortSignal): Lease {
    const holder: Holder = { bytes: 0 };
    return {
      growTo: async (bytes) => {
        if (bytes <= Math.max(SMALL_BYTES, holder.bytes)) return;
        signal.throwIfAborted();
        await new Promise<void>((resolve, reject) => {
          const abort = () => reject(signal.reason);
          signal.addEventListener("abort", abort);
          const admit = () => resolve(signal.removeEventListener("abort", abort));
          holder.waiting = { bytes, admit };
          this.#holders.add(holder);
          this.#admitWaiting();
        });
      },
      release: () => {
        if (this.#holders.delete(holder)) this.#admitWaiting();
      },
    };
  }

  #admitWaiting(): void {
    const [first] = this.#holders;
    let free = this.#capacity();
    for (const { bytes } of this.#holders) free -= bytes;
    for (const holder of this.#holders) {
      if (!holder.waiting) continue;
      const { bytes, admit } = holder.waiting;
      if (holder !== first && bytes - holder.bytes > free) return;
      free -= bytes - holder.bytes;
      Object.assign(holder, { bytes, waiting: undefined });
      admit();
    }
  }
}
