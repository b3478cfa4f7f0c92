import { joinBytes } from "../../../base/bytes.ts";
import { sum } from "../../../base/lists.ts";

const MOST_KEPT_BYTES = 32 * 2 ** 20;
const ROOM_TO_GROW = 1.5;

/**
 * Carries a request's body to a worker. To get fresh memory for a large body takes longer than to read it, so one shared
 * buffer is used again and again. A body that comes while it is in use gets memory of its own.
 */
export class BodyBuffer {
  #shared = new SharedArrayBuffer(0);
  #inUse = false;

  /** `moved` is the memory to transfer with the body. `release` is called once the worker has no more use for it. */
  fill(chunks: Uint8Array[]): { body: Uint8Array; moved: ArrayBuffer[]; release?(): void } {
    const size = sum(chunks, ({ length }) => length);
    if (this.#inUse || size > MOST_KEPT_BYTES) {
      const body = joinBytes(chunks);
      return { body, moved: [body.buffer as ArrayBuffer] };
    }
    if (size > this.#shared.byteLength)
      this.#shared = new SharedArrayBuffer(Math.min(MOST_KEPT_BYTES, Math.ceil(size * ROOM_TO_GROW)));
    this.#inUse = true;
    const body = joinBytes(chunks, Buffer.from(this.#shared, 0, size));
    return { body, moved: [], release: () => (this.#inUse = false) };
  }

  /** A job that is still reading keeps the old buffer. */
  clear(): void {
    if (!this.#inUse) new Uint8Array(this.#shared).fill(0);
    this.#shared = new SharedArrayBuffer(0);
  }
}
