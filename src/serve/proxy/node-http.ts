import type { ServerResponse } from "node:http";
import { pipeline } from "node:stream/promises";
import type { HttpBindings } from "@hono/node-server";
import { errorMessage } from "../../base/errors.ts";
import type { Reply } from "../relay/reply.ts";
import type { ClientRequest } from "../relay/upstream.ts";

// Relayed calls use Node's own streams. To wrap them in a web Request and Response would add milliseconds to each.

export function readClientRequest(
  { method, url, headers }: Request,
  { incoming, outgoing }: HttpBindings,
): ClientRequest {
  const controller = new AbortController();
  // In HTTP/2 a reply that the client drops counts as finished, though it was never ended.
  outgoing.on("close", () => (outgoing.writableEnded && outgoing.writableFinished) || controller.abort());
  // A body that is refused half way must leave the connection open for the refusal.
  const body = method === "GET" || method === "HEAD" ? null : incoming.iterator({ destroyOnReturn: false });
  return { method, url, headers, body, signal: controller.signal };
}

export async function writeReply(
  { status, headers, body }: Reply,
  outgoing: ServerResponse,
  log: (message: string) => void,
): Promise<void> {
  async function* logFault() {
    try {
      yield* body;
    } catch (error) {
      if (outgoing.socket && !outgoing.destroyed) log(`a reply broke off: ${errorMessage(error)}`);
      throw error;
    }
  }
  outgoing.writeHead(status, [...headers].flat()).flushHeaders();
  // Either side's fault ends the other, which is all that can be done once the status has gone out.
  await pipeline(logFault, outgoing).catch(() => {});
}
