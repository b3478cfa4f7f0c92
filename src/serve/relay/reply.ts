import type { Route } from "./route.ts";
import type { Piece } from "./stream/events.ts";

/** What a client is sent. The body is read only as fast as the client takes it. */
export interface Reply<Chunk = Uint8Array> {
  status: number;
  headers: Headers;
  body: AsyncIterable<Chunk> | Iterable<Chunk>;
}

/** A model's reply inside the relay. Where it is a stream, each piece comes with its events. */
export interface ModelReply extends Reply<Piece> {
  isStream: boolean;
}

export const streamHeaders = ({ framing }: Route): Headers =>
  new Headers({ "content-type": framing?.contentType ?? "text/event-stream", "cache-control": "no-cache" });

export async function* toBytes(body: ModelReply["body"]): AsyncGenerator<Uint8Array> {
  for await (const { bytes } of body) yield bytes;
}

export async function readWhole({ body }: ModelReply): Promise<Buffer> {
  const chunks: Uint8Array[] = [];
  for await (const { bytes } of body) chunks.push(bytes);
  return Buffer.concat(chunks);
}

/** As much of an error's body as came. Its status is what a client acts on, and must not be lost if the rest breaks off. */
export async function readError({ body }: ModelReply): Promise<{ bytes: Buffer; isWhole: boolean }> {
  const chunks: Uint8Array[] = [];
  try {
    for await (const { bytes } of body) chunks.push(bytes);
    return { bytes: Buffer.concat(chunks), isWhole: true };
  } catch {
    return { bytes: Buffer.concat(chunks), isWhole: false };
  }
}

export const withWholeBody = (reply: ModelReply, bytes: Uint8Array): ModelReply => ({
  ...reply,
  body: [{ bytes, events: [] }],
});

export function toResponse({ status, headers, body }: Reply): Response {
  const bodiless = status === 204 || status === 205 || status === 304;
  return new Response(bodiless ? null : ReadableStream.from(body), { status, headers });
}
