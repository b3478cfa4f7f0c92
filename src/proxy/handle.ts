import { codecFor } from "../formats/index.ts";
import { compressCommandOf } from "../transcript/compress-command.ts";
import { LeantailError, messageOf } from "../util/errors.ts";
import { LIMITS, LimitError } from "../util/limits.ts";
import { readRequestBody, respond, streamOf } from "./bodies.ts";
import { compressReply, EVENT_STREAM } from "./compress-reply.ts";
import { endsWithin, lateStream } from "./late-stream.ts";
import { type ModelCall, prepare, readCall, viewOf } from "./prepare.ts";
import { type ProxyContext, ProxyError } from "./proxy.ts";
import { withRecall } from "./recall/offer.ts";
import { exchangeWithRecall } from "./recall/splice.ts";
import { routeOf } from "./route.ts";
import { forward, upstreamUrl } from "./upstream.ts";

/** Answers a request that is meant for a provider. A model route gets a view, and all else goes on as it came. */
export async function handle(proxy: ProxyContext, request: Request): Promise<Response> {
  // Codex and pi try a WebSocket first, and this status sends them to HTTP at once.
  if (request.headers.get("upgrade")?.toLowerCase() === "websocket") return new Response(null, { status: 426 });
  const route = routeOf(request);
  const url = proxy.fetch ? new URL(request.url) : upstreamUrl(proxy, route, request.headers);
  const read = route.kind === "other" ? undefined : await readRequestBody(request);
  const call = read && readCall({ proxy, route, request, url, bytes: read.bytes }, read.text);
  if (call) return answer(await withRecall(call));
  const reply = await forward({ proxy, url, request, body: read?.bytes ?? streamOf(request) });
  return respond(reply, reply.body);
}

async function answer(call: ModelCall): Promise<Response> {
  const { proxy, route } = call;
  const { conversation } = call.transcript;
  const { replies } = codecFor(route.format);
  const streamed = call.body.stream === true;
  // A reply of our own would break a chain of replies that the provider holds.
  const compress = call.side || conversation.held ? undefined : compressCommandOf(conversation);
  const ours = compress ? viewOf(call, { compress }) : prepare(call);
  const reply = ours.then((made) =>
    "stats" in made
      ? compressReply({ stats: made.stats, conversation, replies, streamed })
      : exchangeWithRecall(call, made),
  );
  // Only a summary model takes this long. The client then loses the upstream's status, which beats its idle timer firing.
  const slow = streamed && !(await endsWithin(Promise.race([ours, reply]), proxy.pingMs));
  if (!slow) return reply;
  return respond({ status: 200, headers: new Headers(EVENT_STREAM) }, lateStream(reply, replies, proxy.pingMs));
}

/** The proxy's own fault, in the error shape of the route's format. */
export function errorResponse(log: ProxyContext["log"], request: Request, error: unknown): Response {
  const { status, message } = error instanceof ProxyError ? error : new ProxyError(statusOf(error), messageOf(error));
  if (!request.signal.aborted) log(`answered ${status}: ${message.replace("leantail: ", "")}`);
  return Response.json(codecFor(routeOf(request).format).replies.errorBody({ status, message }), { status });
}

function statusOf(error: unknown): number {
  if (error instanceof LimitError) return error.limit === LIMITS.body ? 413 : 400;
  if (!(error instanceof LeantailError)) return 500;
  return { invalid_input: 400, not_found: 404, invalid_config: 500, store_unavailable: 503 }[error.code];
}
