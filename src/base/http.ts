import { setImmediate } from "node:timers/promises";
import type { Dispatcher } from "undici";

let client: Promise<typeof import("./network/dispatcher.ts")> | undefined;

/** An HTTP request that takes the company's proxy and trusts its authorities. It has no time limit: a model may think for as long as it likes. */
export async function send(
  url: URL,
  options: Pick<Dispatcher.RequestOptions, "method" | "headers" | "body" | "signal">,
): Promise<Dispatcher.ResponseData> {
  // Loaded on first use, as most programs that use the library never send anything.
  client ??= import("./network/dispatcher.ts");
  const dispatcher = (await client).dispatcherFor(url);
  // The server may have closed an idle connection while this thread was busy. Node notices that within one whole turn
  // of the event loop, which two immediates span.
  await setImmediate();
  await setImmediate();
  const target = { origin: url.origin, path: url.pathname + url.search };
  return dispatcher.request({ ...options, ...target, headersTimeout: 0, bodyTimeout: 0 });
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
