import { Readable } from "node:stream";
import { endsWithin } from "../../base/ends-within.ts";
import { bodyLimit, refusePast } from "../../base/limits.ts";
import { sum } from "../../base/lists.ts";
import { wireCodecFor } from "../../formats/index.ts";
import { isSigned } from "../../formats/providers/credentials.ts";
import { readChunks } from "./bodies.ts";
import type { ModelCall, RelayContext } from "./context.ts";
import { exchange, sendAsItCame } from "./exchange.ts";
import { identify } from "./identify.ts";
import { joinRounds } from "./join-rounds.ts";
import { describeCompress, ownReply } from "./own-reply.ts";
import { prepareView } from "./prepare-view.ts";
import { type ModelReply, type Reply, streamHeaders, toBytes } from "./reply.ts";
import { matchRoute, routeForBody } from "./route.ts";
import { hasFrames, toFrames } from "./stream/frames.ts";
import { lateStream } from "./stream/late-stream.ts";
import { type ClientRequest, forward } from "./upstream.ts";

/** Answers a request that is meant for a provider. A model route gets a view, and all else goes on as it came. */
export async function relay(
  context: RelayContext,
  request: ClientRequest,
  route = matchRoute(request),
): Promise<Reply> {
  const [{ upstream, steps, wiring }, { headers }] = [context, request];
  // Codex and pi try a WebSocket first, and this status sends them to HTTP at once.
  if (headers.get("upgrade")?.toLowerCase() === "websocket") return { status: 426, headers: new Headers(), body: [] };
  const url = await upstream.findUrl(request);
  const staysSigned = !upstream.signs && isSigned(request);
  if (route.kind !== "other" && staysSigned)
    context.warn(
      "a request that is signed for AWS goes on as it came, as any edit would void its signature; use a Bedrock API key, or have the client skip signing and the proxy sign (docs/clouds.md)",
    );
  if (route.kind === "other" || staysSigned)
    return forward(
      { url, request, body: request.body && Readable.from(request.body, { objectMode: false }) },
      upstream.send,
    );

  const limit = bodyLimit(context.config().limits);
  refusePast(limit, Number(headers.get("content-length")) || 0);
  const body = await readChunks(request.body, limit, steps);
  route = routeForBody(route, body);
  const [facts, runJob] = [
    identify(wiring, { route, request, url }),
    context.jobsFor(sum(body, ({ length }) => length)),
  ];
  const reply = await answer({ context, route, request, url, body, facts, runJob });
  const framing = reply.isStream && hasFrames(reply.headers) && route.framing;
  return { ...reply, body: framing ? toFrames(reply.body, framing) : toBytes(reply.body) };
}

async function answer(call: ModelCall): Promise<ModelReply> {
  const { context, route } = call;
  const { replies } = wireCodecFor(route.format);
  let streamed = false;
  const preparing = prepareView(call, { onStream: () => (streamed = true) });
  const reply = preparing.then(async (prepared) => {
    if (!prepared) return sendAsItCame(call);
    if (prepared.kind === "compress") return ownReply(prepared, describeCompress(prepared), route);
    if (prepared.notice) return ownReply(prepared, prepared.notice, route);
    return joinRounds(call, prepared, await exchange(call, prepared));
  });
  // A summary model can take this long. An opened stream cannot carry the upstream's status, but the client does not time out.
  while (!(await endsWithin(Promise.race([preparing, reply]), context.pingMs))) {
    if (streamed)
      return {
        status: 200,
        headers: streamHeaders(route),
        body: lateStream(reply, replies, context.pingMs),
        isStream: true,
      };
  }
  return reply;
}
