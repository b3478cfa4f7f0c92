import { unescape as unescapeQuery } from "node:querystring";
import { Readable } from "node:stream";
import { errorCode, errorMessage, HttpError } from "../../base/errors.ts";
import { send } from "../../base/http.ts";

// These describe one connection, or are addressed to leantail.
const NOT_FORWARDED =
  /^(host|connection|keep-alive|proxy-.*|te|trailer|transfer-encoding|upgrade|http2-settings|expect|x-leantail-.*)$/;

export interface UpstreamReply {
  status: number;
  headers: Headers;
  body: Readable;
}

/** A client's request. A web `Request` is one. */
export interface ClientRequest {
  method: string;
  url: string;
  headers: Headers;
  body: AsyncIterable<Uint8Array> | null;
  signal: AbortSignal;
}

/** A client's request on its way out. A header that is undefined is left out. */
interface Outgoing {
  url: URL;
  request: ClientRequest;
  headers?: Record<string, string | undefined>;
  body: Uint8Array | Readable | null;
}

export type Send = (outgoing: Required<Outgoing>) => Promise<UpstreamReply>;

/** Where a request goes, and what takes it there. */
export interface Upstream {
  findUrl(request: ClientRequest): Promise<URL>;
  send: Send;
  /** `send` signs the request for AWS, in place of any signature that it came with. */
  signs?: boolean;
}

/** Sends the client's request on, with its credentials and its other headers, and with `headers` over those. */
export function forward(outgoing: Outgoing, sendOn: Send = overHttp): Promise<UpstreamReply> {
  const { url, request, headers } = outgoing;
  const passed = Object.fromEntries([...request.headers].filter(([name]) => !NOT_FORWARDED.test(name)));
  const login =
    url.username && `Basic ${Buffer.from(unescapeQuery(`${url.username}:${url.password}`)).toString("base64")}`;
  return sendOn({ ...outgoing, headers: { ...(login && { authorization: login }), ...passed, ...headers } });
}

export async function overHttp({ url, request, ...outgoing }: Outgoing): Promise<UpstreamReply> {
  if (url.host === new URL(request.url).host)
    throw new HttpError(508, `the upstream ${url.origin} is this proxy itself`);
  try {
    const reply = await send(url, { ...outgoing, method: request.method, signal: request.signal });
    // A fault in a body is met where the body is read. One that nobody reads any more must not end the process.
    reply.body.on("error", () => {});
    const pairs = Object.entries(reply.headers)
      .filter(([name]) => !NOT_FORWARDED.test(name))
      .flatMap(([name, value = []]) => [value].flat().map((one): [string, string] => [name, one]));
    return { status: reply.statusCode, headers: new Headers(pairs), body: reply.body };
  } catch (error) {
    request.signal.throwIfAborted();
    const isUntrusted = /SELF_SIGNED|^UNABLE_TO_(GET_ISSUER|VERIFY)/.test(errorCode(error));
    const remedy = isUntrusted ? "; name the file of its authority in NODE_EXTRA_CA_CERTS" : "";
    throw new HttpError(502, `cannot reach ${url.origin}: ${errorMessage(error) || errorCode(error)}${remedy}`);
  }
}

/** Inside the client's own process, a request goes through its `fetch`, to the URL that it has. */
export const throughFetch = (fetcher: typeof fetch): Upstream => ({
  findUrl: async ({ url }) => new URL(url),
  async send({ url, request: { method, signal }, headers: given, body }) {
    const sent = Object.entries(given).filter((entry): entry is [string, string] => entry[1] !== undefined);
    const response = await fetcher(url.href, { method, headers: sent, body, signal, duplex: "half" });
    // It has decoded the body already.
    const headers = new Headers(response.headers);
    for (const name of ["content-encoding", "content-length"]) headers.delete(name);
    return { status: response.status, headers, body: Readable.from(response.body ?? [], { objectMode: false }) };
  },
});
