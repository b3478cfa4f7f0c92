import { pipeline, Transform } from "node:stream";
import { createBrotliDecompress, createUnzip } from "node:zlib";
import { errorMessage, HttpError } from "../util/errors.ts";
import { LIMITS, LimitError, refusePast } from "../util/limits.ts";
import { unzstd } from "../util/zstd.ts";
import type { UpstreamReply } from "./upstream.ts";

function createZstdDecompress(): Transform {
  const push = unzstd(LIMITS.body, (chunk) => stream.push(chunk));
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

const DECODERS = new Map<string, () => Transform>([
  ["gzip", createUnzip],
  ["deflate", createUnzip],
  ["br", createBrotliDecompress],
  ["zstd", createZstdDecompress],
]);

const decoderFor = (encoding: string | null) => DECODERS.get(encoding?.trim().toLowerCase() ?? "")?.();

export async function readChunks(body: AsyncIterable<Uint8Array> | null): Promise<Uint8Array[]> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of body ?? []) {
    size += chunk.length;
    refusePast(LIMITS.body, size);
    chunks.push(chunk);
  }
  return chunks;
}

/** A request's body without its content encoding. */
export async function decompress(chunks: Uint8Array[], encoding: string | null): Promise<Uint8Array> {
  const body = chunks.length === 1 && chunks[0] ? chunks[0] : Buffer.concat(chunks);
  const decoder = decoderFor(encoding);
  try {
    return decoder ? Buffer.concat(await readChunks(decoder.end(body))) : body;
  } catch (error) {
    if (error instanceof LimitError) throw error;
    throw new HttpError(400, `the body is not valid ${encoding}: ${errorMessage(error)}`);
  }
}

/** The reply with a body that can be read, and headers that match it. */
export function decoded(reply: UpstreamReply): UpstreamReply {
  const decoder = decoderFor(reply.headers.get("content-encoding"));
  if (!decoder) return reply;
  const headers = new Headers(reply.headers);
  for (const name of ["content-encoding", "content-length"]) headers.delete(name);
  return { ...reply, headers, body: pipeline(reply.body, decoder, () => {}) };
}
