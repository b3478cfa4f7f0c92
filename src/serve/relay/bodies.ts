import { pipeline, Transform } from "node:stream";
import { createBrotliDecompress, createUnzip } from "node:zlib";
import { errorMessage, HttpError } from "../../base/errors.ts";
import { LIMITS, type Limit, LimitError, refusePast } from "../../base/limits.ts";
import { unzstd } from "../../base/zstd.ts";
import type { Step } from "./context.ts";
import type { UpstreamReply } from "./upstream.ts";

function createZstdDecompress(limit: Limit): Transform {
  const push = unzstd(limit, (chunk) => stream.push(chunk));
  const feed = (chunk: Buffer, final: boolean, done: (error?: Error) => void) => {
    try {
      push(chunk, final);
      done();
    } catch (error) {
      done(error as Error);
    }
  };
  const stream = new Transform({
    transform: (chunk, _, done) => feed(chunk, false, done),
    flush: (done) => feed(Buffer.alloc(0), true, done),
  });
  return stream;
}

const DECODERS = new Map<string, (limit: Limit) => Transform>([
  ["gzip", () => createUnzip()],
  ["deflate", () => createUnzip()],
  ["br", () => createBrotliDecompress()],
  ["zstd", createZstdDecompress],
]);

const findDecoder = (encoding: string | null) => DECODERS.get(encoding?.trim().toLowerCase() ?? "");

export const isCompressed = (encoding: string | null): boolean => findDecoder(encoding) !== undefined;

export async function readChunks(
  body: AsyncIterable<Uint8Array> | null,
  limit: Limit,
  steps: Step[] = [],
): Promise<Uint8Array[]> {
  const chunks: Uint8Array[] = [];
  const keep = steps.find((step) => step.keep)?.keep;
  let size = 0;
  for await (const chunk of body ?? []) {
    size += chunk.length;
    refusePast(limit, size);
    for (const step of steps) if (step.onBytes) await step.onBytes(size);
    chunks.push(keep?.(chunk) ?? chunk);
  }
  return chunks;
}

/** A request's body without its content encoding. */
export async function decompress(chunks: Uint8Array[], encoding: string | null, limit: Limit): Promise<Uint8Array> {
  const body = chunks.length === 1 && chunks[0] ? chunks[0] : Buffer.concat(chunks);
  const decoder = findDecoder(encoding)?.(limit);
  try {
    return decoder ? Buffer.concat(await readChunks(decoder.end(body), limit)) : body;
  } catch (error) {
    if (error instanceof LimitError) throw error;
    throw new HttpError(400, `the body is not valid ${encoding}: ${errorMessage(error)}`);
  }
}

/** The reply with a body that can be read, and headers that match it. */
export function decoded(reply: UpstreamReply): UpstreamReply {
  const decoder = findDecoder(reply.headers.get("content-encoding"))?.(LIMITS.text);
  if (!decoder) return reply;
  const headers = new Headers(reply.headers);
  for (const name of ["content-encoding", "content-length"]) headers.delete(name);
  return { ...reply, headers, body: pipeline(reply.body, decoder, () => {}) };
}
