import { Decompress } from "fzstd";
import { type Limit, refusePast } from "./limits.ts";

// Node 20 has no zstd.

export const ZSTD_MAGIC = Buffer.from("28b52ffd", "hex");

/**
 * The memory needed to unpack a zstd frame, read from its header: the window size, or the size of the whole content if
 * the frame is a single segment.
 */
function readWindowSize([descriptor = 0, ...rest]: Uint8Array): number {
  if (!(descriptor & 0x20)) return 2 ** (10 + ((rest[0] ?? 0) >> 3));
  const start = [0, 1, 2, 4][descriptor & 3] ?? 0;
  return rest.slice(start, start + 2 ** (descriptor >> 6)).reduceRight((size, byte) => size * 256 + byte, 0);
}

/**
 * Returns a function that unpacks zstd data, piece by piece. The decoder emits all of a piece's output in one
 * synchronous call, so `limit` is enforced by throwing from inside its callback.
 */
export function unzstd(limit: Limit, onChunk: (chunk: Uint8Array) => void): (packed: Buffer, final: boolean) => void {
  let size = 0;
  const decoder = new Decompress((chunk) => {
    size += chunk.length;
    refusePast(limit, size);
    onChunk(chunk);
  });
  let begun = false;
  return (packed, final) => {
    if (!begun) refusePast(limit, readWindowSize(packed.subarray(ZSTD_MAGIC.length, 18)));
    begun = true;
    decoder.push(packed, final);
  };
}
