import { setImmediate } from "node:timers/promises";
import type { Dispatcher } from "undici";

let client: Promise<{ request: typeof import("undici").request; dispatcher: Dispatcher }> | undefined;

/** An HTTP request that honours `HTTPS_PROXY`, and has no time limit: a model may think for as long as it likes. */
export async function send(
  url: URL | string,
  options: Pick<Dispatcher.RequestOptions, "method" | "headers" | "body" | "signal">,
): Promise<Dispatcher.ResponseData> {
  // Loaded on first use, as most programs that use the library never send anything.
  client ??= import("undici").then(({ request, EnvHttpProxyAgent }) => ({
    request,
    dispatcher: new EnvHttpProxyAgent(),
  }));
  const { request, dispatcher } = await client;
  // The server may have closed an idle connection while this thread was busy. Node notices that within one whole turn
  // of the event loop, which two immediates span.
  await setImmediate();
  await setImmediate();
  return request(url, { ...options, dispatcher, headersTimeout: 0, bodyTimeout: 0 });
}

const ENDS_IN_VERSION = /\/v\d+(?:(?:alpha|beta)\d*)?(?:\/openai)?$/;

/** A base URL with a path added. A version that ends the base stands in place of the path's `/v1`, or of itself. Both keep their query. */
export function joinUrl(base: string, pathAndQuery: string): URL {
  const url = new URL(base);
  const [path = "", ...query] = pathAndQuery.split("?");
  const prefix = url.pathname.replace(/\/$/, "");
  const [version] = ENDS_IN_VERSION.exec(prefix) ?? [];
  const repeated = version && ["/v1", version].find((one) => path.startsWith(`${one}/`));
  url.pathname = prefix + path.slice(repeated?.length);
  url.search = [url.search.slice(1), query.join("?")].filter(Boolean).join("&");
  return url;
}

/** A base URL that ends in this path, in place of any `/v1` that it has. */
export const endingIn = (base: string, path: string): string => base.replace(/(\/v1)?\/?$/, path);

export const isLoopback = (hostname: string): boolean => /^(localhost|127(\.\d+){3}|\[?::1\]?)$/i.test(hostname);
