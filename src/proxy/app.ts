import { Hono } from "hono";
import { bodyLimit } from "hono/body-limit";
import { createDashboard } from "../dashboard/routes.ts";
import type { Engine } from "../engine/engine.ts";
import { answerMcp } from "../mcp/http.ts";
import type { RelayContext } from "../relay/context.ts";
import { errorResponse } from "../relay/errors.ts";
import { relay } from "../relay/relay.ts";
import { toResponse } from "../relay/reply.ts";
import { RUN_ID, routeOf, TOKEN_PREFIX } from "../relay/route.ts";
import { HttpError } from "../util/errors.ts";
import { type Access, refuseWebPages, tenantOf, tenantOfToken, tokenIn } from "./access.ts";
import type { Metrics } from "./metrics.ts";

const MCP_BYTES = 2 ** 20;

export interface AppOptions {
  /** What serves a tenant. */
  proxyOf(tenant: string): RelayContext & { engine(): Engine };
  access: Access;
  metrics: Metrics;
  log(message: string): void;
  instance: string;
  /** False where it only shows the store, and relays nothing. */
  relays: boolean;
  /** What the dashboard says above its figures. */
  notice?: string;
}

export function createApp({ proxyOf, access, metrics, log, instance, relays, notice }: AppOptions): Hono {
  const dashboard = createDashboard({
    notice,
    admit(request) {
      refuseWebPages(access, request, { ownOnly: true });
      const token = tokenIn(request, { bearer: true }) ?? "";
      return { token, engine: proxyOf(tenantOfToken(access, token)).engine() };
    },
  });
  const tooLarge = () => Promise.reject(new HttpError(413, "an MCP request is larger than 1 MB"));
  return new Hono({ getPath: ({ url }) => new URL(url).pathname.replace(TOKEN_PREFIX, "") || "/" })
    .use(async ({ req }, next) => {
      refuseWebPages(access, req.raw);
      await next();
    })
    .get("/healthz", (c) => c.json({ status: "ok", instance }))
    .get("/metrics", ({ req }) => {
      tenantOf(access, req.raw, { bearer: true });
      return metrics.respond();
    })
    .get("/", (c) => c.redirect(`${new URL(c.req.url).pathname.replace(/\/$/, "")}/dashboard/`))
    .get("/dashboard", (c) => c.redirect("dashboard/"))
    .route("/dashboard/", dashboard)
    .all(`/r/:run{${RUN_ID}}/mcp`, bodyLimit({ maxSize: MCP_BYTES, onError: tooLarge }), ({ req }) => {
      const { store } = proxyOf(tenantOf(access, req.raw, { bearer: true })).engine();
      return answerMcp({ store, run: req.param("run"), request: req.raw, onCall: metrics.countRecall });
    })
    .all("*", async (c, next) => {
      await next();
      metrics.countRequest(routeOf(c.req.raw), c.res.status);
    })
    .all("*", ({ req }) => {
      if (!relays) throw new HttpError(404, 'this is only a dashboard; "leantail serve" starts the proxy');
      return relay(proxyOf(tenantOf(access, req.raw)), req.raw).then(toResponse);
    })
    .onError((error, { req }) => errorResponse(log, req.raw, error));
}
