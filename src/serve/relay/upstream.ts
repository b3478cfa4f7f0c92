import { unescape as unescapeQuery } from "node:querystring";
import { Readable } from "node:stream";
import { errorCode, errorMessage, HttpError } from "../../base/errors.ts";
import { joinUrl, send } from "../../base/http.ts";
import { wireCodecFor } from "../../formats/index.ts";
import { CLOUDS } from "../../formats/providers/clouds.ts";
import { checkDestination, checkSigningFor } from "./check-destination.ts";
import type { ClientRequest, RelayContext } from "./context.ts";
import type { Route } from "./route.ts";

// These describe one connection, or are addressed to leantail.
const NOT_FORWARDED =
  /^(host|connection|keep-alive|proxy-.*|te|trailer|transfer-encoding|upgrade|expect|x-leantail-.*)$/;

export interface UpstreamReply {
  status: number;
  headers: Headers;
  body: Readable;
}

interface Outgoing {
  headers: Record<string, string | undefined>;
  body: Uint8Array | Readable | null;
}

export async function upstreamUrl(context: RelayContext, route: Route, headers: Headers): Promise<URL> {
  const { path, via } = route;
  const own = via && context.via?.get(via);
  if (via && !own) throw new HttpError(404, "this proxy has no upstream of that name");
  // The user has said that all of this client's requests go there, whatever they are.
  const named = own || context.upstream;
  if (named) return joinUrl(named, path);
  const provider = await findProvider(context, route, headers);
  const url = joinUrl(provider.base, provider.path);
  // A request that is signed here loses its own key.
  if (!context.signer) checkDestination(url, route, headers);
  return url;
}

async function findProvider({ config, awsRegion }: RelayContext, { format, path, cloud }: Route, headers: Headers) {
  const { upstreams } = config();
  const ofFormat = upstreams[format];
  if (!cloud) return ofFormat ? { base: ofFormat, path } : wireCodecFor(format).endpoint.defaultUpstream(path, headers);
  const { title, base: usualBase, sharesUpstream } = CLOUDS[cloud];
  const base = upstreams[cloud] ?? (sharesUpstream ? ofFormat : usualBase?.(path, await awsRegion?.()));
  if (base) return { base, path };
  throw new HttpError(
    400,
    `this request is for ${title}, so it was not sent on; set upstreams.${cloud} to its base URL`,
  );
}

/** Sends the client's request on, with its credentials. A header that `headers` sets to undefined is left out. */
export async function forward(options: {
  context: Pick<RelayContext, "fetch" | "signer">;
  url: URL;
  request: ClientRequest;
  body: Uint8Array | Readable | null;
  headers?: Record<string, string | undefined>;
}): Promise<UpstreamReply> {
  const { context, url, request, body } = options;
  if (!context.fetch && url.host === new URL(request.url).host)
    throw new HttpError(508, `the upstream ${url.origin} is this proxy itself`);
  const passed = Object.fromEntries([...request.headers].filter(([name]) => !NOT_FORWARDED.test(name)));
  const login =
    url.username && `Basic ${Buffer.from(unescapeQuery(`${url.username}:${url.password}`)).toString("base64")}`;
  const headers = { ...(login && { authorization: login }), ...passed, ...options.headers };
  if (context.fetch)
    return fetchReply(context.fetch, url, { method: request.method, headers, body, signal: request.signal });
  const { signer } = context;
  if (!signer || !(body instanceof Uint8Array)) return sendOn(url, request, { headers, body });
  checkSigningFor(url);
  const sendSigned = async () => sendOn(url, request, { headers: await signer.sign({ url, headers, body }), body });
  const reply = await sendSigned();
  if (!(await signer.renewsAfter(reply))) return reply;
  reply.body.destroy();
  return sendSigned();
}

async function sendOn(url: URL, request: ClientRequest, outgoing: Outgoing): Promise<UpstreamReply> {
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
    throw new HttpError(502, `cannot reach ${url.origin}: ${errorMessage(error) || errorCode(error)}`);
  }
}

async function fetchReply(
  fetcher: typeof fetch,
  url: URL,
  init: Outgoing & Pick<ClientRequest, "method" | "signal">,
): Promise<UpstreamReply> {
  const sent = Object.entries(init.headers).filter((entry): entry is [string, string] => entry[1] !== undefined);
  const response = await fetcher(url.href, { ...init, headers: sent, duplex: "half" });
  // It has decoded the body already.
  const headers = new Headers(response.headers);
  for (const name of ["content-encoding", "content-length"]) headers.delete(name);
  return { status: response.status, headers, body: Readable.from(response.body ?? [], { objectMode: false }) };
}
