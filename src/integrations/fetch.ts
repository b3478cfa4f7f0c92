import { type LeantailOptions, lazyEngine } from "../open-engine.ts";
import { errorResponse, handle } from "../proxy/handle.ts";
import { PING_MS, type ProxyContext, ProxyError } from "../proxy/proxy.ts";
import { routeOf } from "../proxy/route.ts";
import { LeantailError } from "../util/errors.ts";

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
    if (routeOf(new Request(url, { method: init?.method ?? method })).kind === "other") return send(input, init);

    const proxy: ProxyContext = {
      engine: () => engine,
      log: engine.warn,
      // A cut is no warning.
      logCuts: false,
      // What else the caller passed, such as a dispatcher, holds for every round.
      fetch: (to, ours) => send(to, { ...init, ...ours }),
      pingMs: PING_MS,
    };
    const request = new Request(input, init);
    return handle(proxy, request).catch((error: unknown) => {
      if (error instanceof ProxyError || error instanceof LeantailError)
        return errorResponse(proxy.log, request, error);
      throw error;
    });
  };
  return Object.assign(leanFetch, { close: engine.close });
}
