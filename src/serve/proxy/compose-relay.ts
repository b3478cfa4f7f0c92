import type { HttpBindings } from "@hono/node-server";
import { RESPONSE_ALREADY_SENT } from "@hono/node-server/utils/response";
import { HttpError } from "../../base/errors.ts";
import { bodyLimit } from "../../base/limits.ts";
import { withNetwork } from "../../base/network/network.ts";
import { formatCount } from "../../base/text.ts";
import { PING_MS, type RelayContext, type Step } from "../relay/context.ts";
import { errorResponse } from "../relay/errors.ts";
import { readSigns } from "../relay/identify.ts";
import { refusedMarks } from "../relay/refused-marks.ts";
import { relay } from "../relay/relay.ts";
import { reportedModels } from "../relay/reported-models.ts";
import { matchRoute } from "../relay/route.ts";
import { overHttp } from "../relay/upstream.ts";
import { hasTenantToken, identifyTenant, tokenIn } from "./access.ts";
import { BodyRoom, within } from "./body-room.ts";
import { upstreamUrl } from "./find-upstream.ts";
import { createAwsLender } from "./lend-aws.ts";
import { listedWindows } from "./listed-windows.ts";
import { readClientRequest, writeReply } from "./node-http.ts";
import type { ProxyParts } from "./options.ts";

const tellOfCuts = ({ notices, log }: ProxyParts): Step => ({
  onView({ facts }, { view: { sessionId, stats } }) {
    const { cut, reason, tokensUncut, tokensAfter } = stats;
    // The reply to a `compress` has told the user already.
    if (reason !== "compress") notices.add({ sessionId, parent: facts.caller.parent }, stats);
    if (cut !== "none")
      log(`${sessionId}: ${cut} (${reason}), ${formatCount(tokensUncut)} → ${formatCount(tokensAfter)} tokens`);
  },
});

/** Answers the requests that are meant for a provider: the relay, with the proxy's steps. */
export function composeRelay(proxy: ProxyParts): (raw: Request, env: HttpBindings) => Promise<Response> {
  const { config, log, warn, emit, access, runner, metrics, keepAlive, pingMs = PING_MS } = proxy;
  const room = new BodyRoom(() => bodyLimit(config().limits).most);
  const lendAws = createAwsLender(proxy);
  const shared = [reportedModels(), refusedMarks(), listedWindows(), tellOfCuts(proxy), proxy.runs.step];
  return async (raw, env) => {
    const request = readClientRequest(raw, env);
    const [route, lease] = [matchRoute(request), room.lease(request.signal)];
    env.outgoing.once("close", lease.release);
    const answer = async () => {
      if (proxy.relays === false)
        throw new HttpError(404, 'this is only a dashboard; "leantail serve" starts the proxy');
      const tenant = identifyTenant(access, raw);
      proxy.activity.lastCallAt = Date.now();
      const lent = lendAws(request, route, hasTenantToken(access, raw) ? tenant : undefined);
      const announced = Number(request.headers.get("content-length")) || 0;
      const context: RelayContext = {
        config,
        log,
        warn,
        emit,
        pingMs,
        jobsFor: (bytes) => runner.jobsFor(tenant, bytes),
        wiring: { ...proxy, isOwner: Boolean(tokenIn(raw) || access.wasHandedOut?.(route)) },
        upstream: {
          findUrl: ({ headers }) => upstreamUrl({ ...proxy, ...lent }, route, headers),
          send: overHttp,
          ...lent,
        },
        steps: [
          ...shared,
          keepAlive.stepFor(tenant),
          within(lease, announced),
          runner.bodyBuffers?.stepFor(announced, env.outgoing) ?? {},
        ],
      };
      // A network can hold a login and a client certificate, which no other caller is lent.
      const networks = access.wasHandedOut?.(route) ? proxy.networks : undefined;
      const network = networks?.find(route, readSigns(proxy.traits, request.headers).label);
      return withNetwork(network, () => relay(context, request, route));
    };
    const reply = await answer().catch((error: unknown) => errorResponse(log, request, error));
    metrics.countRequest(route, reply.status);
    if (reply instanceof Response) return reply;
    await writeReply(reply, env.outgoing, log);
    return RESPONSE_ALREADY_SENT;
  };
}
