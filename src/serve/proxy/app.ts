import type { HttpBindings } from "@hono/node-server";
import { Hono, type MiddlewareHandler } from "hono";
import { bodyLimit } from "hono/body-limit";
import { HttpError } from "../../base/errors.ts";
import { asObject, asString } from "../../base/json.ts";
import { toolsUnder } from "../../engine/recall/tools.ts";
import { DEFAULT_TENANT } from "../../store/open-store.ts";
import { errorResponse } from "../relay/errors.ts";
import { INSTALLED, RUN_ID, TOKEN_PREFIX } from "../relay/route.ts";
import { identifyTenant, refuseWebPages, tenantOfToken, tokenIn } from "./access.ts";
import { composeRelay } from "./compose-relay.ts";
import type { ProxyParts } from "./options.ts";
import { readiness } from "./readiness.ts";

const MCP_BYTES = 2 ** 20;

export function createApp(proxy: ProxyParts) {
  const { runner, access, metrics, notices, keepAlive, runs, activity, instance } = proxy;
  const ownerOnly: MiddlewareHandler = ({ req }, next) => {
    if (tenantOfToken(access, tokenIn(req.raw)) !== DEFAULT_TENANT)
      throw new HttpError(403, "this is for the owner alone");
    return next();
  };
  const dashboard = proxy.dashboard((request) => {
    refuseWebPages(access, request, { ownOnly: true });
    const token = tokenIn(request, { bearer: true }) ?? "";
    // A page can take reading a whole session, so it goes with the largest requests.
    return { token, runJob: runner.jobsFor(tenantOfToken(access, token), Infinity) as never };
  });
  const tooLarge = () => Promise.reject(new HttpError(413, "an MCP request is larger than 1 MB"));
  const relay = composeRelay(proxy);
  const isReady = readiness(() => runner.jobsFor(DEFAULT_TENANT, 0)("openStore", undefined));
  return new Hono<{ Bindings: HttpBindings }>({
    getPath: ({ url }) => new URL(url).pathname.replace(TOKEN_PREFIX, "") || "/",
  })
    .use(async ({ req }, next) => {
      refuseWebPages(access, req.raw);
      await next();
    })
    .get("/healthz", (c) => {
      const challenge = c.req.query("challenge");
      return c.json({ status: "ok", instance, ...(challenge && proxy.answerChallenge?.(challenge)) });
    })
    .get("/readyz", async (c) =>
      (await isReady()) ? c.json({ status: "ready" }) : c.json({ status: "no store yet" }, 503),
    )
    .get("/metrics", ({ req }) => {
      identifyTenant(access, req.raw, { bearer: true });
      return metrics.respond();
    })
    .post("/forgotten", ownerOnly, async (c) => {
      keepAlive.clear();
      await runner.clearMemory();
      return c.body(null, 204);
    })
    .get("/upstream", ownerOnly, (c) => c.json({ upstream: proxy.upstream }))
    .get("/activity", ownerOnly, (c) => c.json(activity))
    .post("/signs/notices", ownerOnly, (c) => c.json({ lines: notices.take(c.req.query("session") ?? "") }))
    .get("/signs/status", ownerOnly, async (c) => {
      const asked = { sessionId: c.req.query("session") ?? "", watch: proxy.watch, folder: proxy.runsIn };
      return c.json({ line: await runner.jobsFor(DEFAULT_TENANT, 0)("statusLine", asked) });
    })
    .post("/aws-variables", ownerOnly, bodyLimit({ maxSize: MCP_BYTES, onError: tooLarge }), async (c) => {
      proxy.agentOnAws?.onVariables?.(c.req.query("session") ?? "", await c.req.json());
      return c.json({});
    })
    .post("/network", ownerOnly, bodyLimit({ maxSize: MCP_BYTES, onError: tooLarge }), async (c) => {
      proxy.networks?.onReport?.(asObject(await c.req.json()), c.req.query("session"));
      return c.json({});
    })
    .post("/recall", ownerOnly, bodyLimit({ maxSize: MCP_BYTES, onError: tooLarge }), async (c) => {
      const { name, input, meta } = asObject(await c.req.json());
      const call = { name: asString(name), input, caller: runs.findCaller(INSTALLED, asObject(meta), proxy.traits) };
      return c.json(await runner.jobsFor(DEFAULT_TENANT, 0)("callToolInSession", call));
    })
    .get("/", (c) => c.redirect(`${new URL(c.req.url).pathname.replace(/\/$/, "")}/dashboard/`))
    .get("/dashboard", (c) => c.redirect("dashboard/"))
    .route("/dashboard/", dashboard)
    .on(
      "ALL",
      [`/r/:run{${RUN_ID}}/mcp`, `/r/:run{${RUN_ID}}/conversation/mcp`],
      bodyLimit({ maxSize: MCP_BYTES, onError: tooLarge }),
      async ({ req }) => {
        const runJob = runner.jobsFor(identifyTenant(access, req.raw, { bearer: true }), 0);
        const { answerMcp } = await import("../mcp/http.ts");
        return answerMcp(req.raw, toolsUnder(proxy.config(), { folder: proxy.runsIn }), ({ meta, ...call }) => {
          const run = req.param("run") ?? "";
          const caller = req.path.endsWith("/conversation/mcp") ? runs.findCaller(run, meta, proxy.traits) : null;
          return runJob("callToolInRun", { ...call, run, caller });
        });
      },
    )
    .all("*", ({ req, env }) => relay(req.raw, env))
    .onError((error, { req }) => errorResponse(proxy.log, req.raw, error));
}
