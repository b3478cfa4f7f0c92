import { pipeline, Readable, Transform } from "node:stream";
import { createBrotliDecompress, createUnzip } from "node:zlib";
import { messageOf } from "../util/errors.ts";
import { LIMITS, LimitError, refusePast } from "../util/limits.ts";
import { unzstd } from "../util/zstd.ts";
import { ProxyError } from "./proxy.ts";
import type { Reply } from "./upstream.ts";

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

const decoderFor = (headers: Headers) => DECODERS.get(headers.get("content-encoding")?.trim().toLowerCase() ?? "")?.();

export async function readAll(body: AsyncIterable<Uint8Array> | null): Promise<Buffer> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of body ?? []) {
    size += chunk.length;
    refusePast(LIMITS.body, size);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

/** A request's bytes as they came, and the text that they hold. */
export async function readRequestBody({ headers, body }: Request): Promise<{ bytes: Buffer; text: string }> {
  refusePast(LIMITS.body, Number(headers.get("content-length")));
  const bytes = await readAll(body);
  const decoder = decoderFor(headers);
  try {
    return { bytes, text: new TextDecoder().decode(decoder ? await readAll(decoder.end(bytes)) : bytes) };
  } catch (error) {
    if (error instanceof LimitError) throw error;
    throw new ProxyError(400, `the body is not valid ${headers.get("content-encoding")}: ${messageOf(error)}`);
  }
}

/** The reply with a body that can be read, and headers that match it. */
export function decoded(reply: Reply): Reply {
  const decoder = decoderFor(reply.headers);
  if (!decoder) return reply;
  const headers = new Headers(reply.headers);
  for (const name of ["content-encoding", "content-length"]) headers.delete(name);
  return { ...reply, headers, body: pipeline(reply.body, decoder, () => {}) };
}

/** The body is read only as fast as the client takes it. */
export function respond({ status, headers }: Omit<Reply, "body">, body: AsyncIterable<Uint8Array>): Response {
  const bodiless = status === 204 || status === 205 || status === 304;
  return new Response(bodiless ? null : ReadableStream.from(body), { status, headers });
}

export const streamOf = ({ body }: Request): Readable | null => body && Readable.from(body, { objectMode: false });
