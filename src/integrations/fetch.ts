import { type LeantailOptions, lazyEngine } from "../engine/open-engine.ts";
import { PING_MS, type RelayContext } from "../relay/context.ts";
import { errorResponse } from "../relay/errors.ts";
import { RELAY_JOBS, runHere } from "../relay/jobs/index.ts";
import { relay } from "../relay/relay.ts";
import { toResponse } from "../relay/reply.ts";
import { matchRoute } from "../relay/route.ts";
import { HttpError, LeantailError } from "../util/errors.ts";

export interface LeantailFetchOptions extends LeantailOptions {
  /** What sends the requests. The default is the global `fetch`. */
  fetch?: typeof fetch;
}

/**
 * The proxy, in this process: a `fetch` to hand to the Anthropic or the OpenAI SDK.
 *
 * @example
 * const client = new Anthropic({ fetch: leantailFetch() });
 */
export function leantailFetch(options: LeantailFetchOptions = {}): typeof fetch & { close(): Promise<void> } {
  const engine = lazyEngine(options);
  const send = options.fetch ?? fetch;
  const leanFetch: typeof fetch = async (input, init) => {
    // A Request takes the body with it, so the route is told from one that has none.
    const { url, method } = input instanceof Request ? input : { url: input, method: "GET" };
    if (matchRoute(new Request(url, { method: init?.method ?? method })).kind === "other") return send(input, init);

    const context: RelayContext = {
      jobsFor: () => runHere(RELAY_JOBS, engine),
      config: () => engine.config,
      log: engine.warn,
      warn: engine.warn,
      // What else the caller passed, such as a dispatcher, holds for every round.
      fetch: (to, ours) => send(to, { ...init, ...ours }),
      pingMs: PING_MS,
    };
    const request = new Request(input, init);
    return relay(context, request).then(toResponse, (error: unknown) => {
      if (error instanceof HttpError || error instanceof LeantailError)
        return errorResponse(context.log, request, error);
      throw error;
    });
  };
  return Object.assign(leanFetch, { close: engine.close });
}
