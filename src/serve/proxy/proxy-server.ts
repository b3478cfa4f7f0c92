import { Server } from "node:http";
import { createServer as createHttp2Server, type ServerHttp2Session } from "node:http2";
import type { Socket } from "node:net";
import { Duplex, PassThrough } from "node:stream";
import type { getRequestListener } from "@hono/node-server";
import { errorCode } from "../../base/errors.ts";

/** How long a client has to close its side of a session that has ended. One that is suspended never does. */
const LINGER_MS = 1000;

/** An HTTP/1.1 server that also takes a client that opens with HTTP/2, as AWS's SDK for Bedrock does by default. */
export class ProxyServer extends Server {
  readonly #http2;
  readonly #sessions = new Set<ServerHttp2Session>();

  constructor(listener: ReturnType<typeof getRequestListener>) {
    // An agent reuses its connection after a long tool call, and would meet a reset if we had just closed it.
    super({ requestTimeout: 0, keepAliveTimeout: 0 }, listener);
    this.#http2 = createHttp2Server((request, response) => {
      // HTTP/2 forbids some statuses and headers that an upstream may send, and the listener then rejects.
      listener(request, response).catch((error) => response.destroy(error));
    }).on("session", (session) => {
      this.#sessions.add(session.once("close", () => this.#sessions.delete(session)));
    });
  }

  // A listener for this event would also switch off Node's answers to all other malformed requests.
  override emit(event: string, ...args: unknown[]): boolean {
    if (event !== "clientError" || errorCode(args[0]) !== "HPE_PAUSED_H2_UPGRADE") return super.emit(event, ...args);
    const [{ rawPacket }, socket] = args as [{ rawPacket: Buffer }, Socket];
    socket.once("finish", () => setTimeout(() => socket.destroy(), LINGER_MS).unref());
    const readable = new PassThrough();
    readable.write(rawPacket);
    socket.removeAllListeners("data").pipe(readable);
    return this.#http2.emit("connection", Duplex.from({ readable, writable: socket }));
  }

  /** A session of HTTP/2 ends once its running replies have. */
  override closeIdleConnections(): void {
    super.closeIdleConnections();
    for (const session of this.#sessions) session.close();
  }
}
