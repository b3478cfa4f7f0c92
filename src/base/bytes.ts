import { sum } from "./lists.ts";

/** Like `Buffer.concat`, but the result has its memory to itself, so it can be handed to another thread with no copy. */
export function joinBytes(chunks: Uint8Array[]): Buffer {
  const joined = Buffer.allocUnsafeSlow(sum(chunks, ({ length }) => length));
  let offset = 0;
  for (const chunk of chunks) {
    joined.set(chunk, offset);
    offset += chunk.length;
  }
  return joined;
}
