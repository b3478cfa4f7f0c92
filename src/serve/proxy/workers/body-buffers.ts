import type { EventEmitter } from "node:events";
import type { Step } from "../../relay/context.ts";

/** Each kind of body has buffers of its own, so that many small ones leave a large one its buffer. */
const LARGEST_OF_EACH_KIND = [2 ** 20, 2 ** 25];
const ROOM_TO_GROW = 1.5;

const createSpares = () => LARGEST_OF_EACH_KIND.map(() => [new SharedArrayBuffer(0), new SharedArrayBuffer(0)]);

/**
 * Takes in bodies. Fresh memory for each large one would have V8 collect the whole heap every other call, which takes
 * longer than all the rest. So each chunk is moved, as it comes, to one of a few buffers that the workers can read.
 */
export class BodyBuffers {
  #spares = createSpares();
  /** What is moved to a closed port is freed at once. */
  readonly #nowhere = new MessageChannel().port1;

  constructor() {
    this.#nowhere.close();
  }

  /** Lends a buffer, if one is spare, until the reply has closed and no job reads the body. */
  stepFor(size: number, reply: EventEmitter): Step {
    const spare = this.#spares[LARGEST_OF_EACH_KIND.findIndex((largest) => size <= largest)] ?? [];
    const lent = size && spare.pop();
    if (!lent) return {};
    const memory = size <= lent.byteLength ? lent : new SharedArrayBuffer(Math.ceil(size * ROOM_TO_GROW));
    let [filled, users, body] = [0, 1, [] as Uint8Array[]];
    const leave = () => {
      if (--users) return;
      body.length = 0;
      spare.push(memory);
    };
    const enter = () => {
      if (!users) throw new Error("the reply has closed");
      users++;
    };
    reply.once("close", leave);
    return {
      keep: (chunk) => {
        enter();
        // In shared memory `set` copies word by word, and `fill` in one go.
        const kept = Buffer.from(memory, filled, chunk.length).fill(chunk);
        filled += chunk.length;
        if (chunk.length === chunk.buffer.byteLength) this.#nowhere.postMessage(null, [chunk.buffer as ArrayBuffer]);
        leave();
        return kept;
      },
      async prepare(call, next) {
        enter();
        body = call.body;
        body.splice(0, body.length, Buffer.from(memory, 0, filled));
        return next().finally(leave);
      },
    };
  }

  /** A buffer that is lent does not come back. */
  clear(): void {
    for (const memory of this.#spares.flat()) new Uint8Array(memory).fill(0);
    this.#spares = createSpares();
  }
}
