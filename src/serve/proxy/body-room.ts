import type { Lease } from "../relay/context.ts";

/** A body this small never waits, so that large ones cannot hold up ordinary sessions. */
const SMALL_BYTES = 2 ** 20;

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
  lease(signal: AbortSignal): Lease & { release(): void } {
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
