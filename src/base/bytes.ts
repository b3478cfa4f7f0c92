import { sum } from "./lists.ts";

/** Like `Buffer.concat`, but the result has its memory to itself, so it can be handed to another thread with no copy. */
export function joinBytes(chunks: Uint8Array[], into?: Buffer): Uint8Array {
  const joined = into ?? Buffer.allocUnsafeSlow(sum(chunks, ({ length }) => length));
  let offset = 0;
  for (const chunk of chunks) {
    // In shared memory `set` copies word by word, and `fill` in one go.
    if (!into) joined.set(chunk, offset);
    else if (chunk.length) joined.fill(chunk, offset, offset + chunk.length);
    offset += chunk.length;
  }
  return joined;
}
