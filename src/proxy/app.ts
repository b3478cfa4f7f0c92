import { Hono } from "hono";
import { answerMcp } from "../mcp/http.ts";
import { isLoopback } from "../util/http.ts";
import { errorResponse, handle } from "./handle.ts";
import { type ProxyContext, ProxyError } from "./proxy.ts";
import { RUN_ID } from "./route.ts";

export function createApp(proxy: ProxyContext, { instance, loopback }: { instance: string; loopback: boolean }): Hono {
  return new Hono()
    .use(async ({ req }, next) => {
      refuseWebPages(req.raw, loopback);
      await next();
    })
    .get("/healthz", (c) => c.json({ status: "ok", instance }))
    .all(`/r/:run{${RUN_ID}}/mcp`, ({ req }) =>
      answerMcp({ store: proxy.engine().store, run: req.param("run"), request: req.raw }),
    )
    .all("*", ({ req }) => handle(proxy, req.raw))
    .onError((error, { req }) => errorResponse(proxy, req.raw, error));
}

/** A page in the user's browser can call this port, and can point a name of its own at it. */
function refuseWebPages({ url, headers }: Request, loopback: boolean): void {
  const { hostname } = new URL(url);
  if (loopback && !isLoopback(hostname))
    throw new ProxyError(403, `this proxy does not answer to the name ${hostname}`);
  const origin = headers.get("origin") ?? "";
  const page = /^https?:/.test(origin) && !(URL.canParse(origin) && isLoopback(new URL(origin).hostname));
  if (page || origin === "null") throw new ProxyError(403, "this proxy takes no requests from web pages");
}
