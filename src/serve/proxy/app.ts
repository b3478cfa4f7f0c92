import type { HttpBindings } from "@hono/node-server";
import { RESPONSE_ALREADY_SENT } from "@hono/node-server/utils/response";
import { Hono, type MiddlewareHandler } from "hono";
import { bodyLimit } from "hono/body-limit";
import { HttpError } from "../../base/errors.ts";
import { asObject, asString } from "../../base/json.ts";
import { bodyLimit as limitOnBodies } from "../../base/limits.ts";
import { DEFAULT_TENANT } from "../../store/open-store.ts";
import type { RelayContext } from "../relay/context.ts";
import { errorResponse } from "../relay/errors.ts";
import type { RunJob } from "../relay/jobs/index.ts";
import { relay } from "../relay/relay.ts";
import { INSTALLED, matchRoute, RUN_ID, TOKEN_PREFIX } from "../relay/route.ts";
import { type Access, hasTenantToken, identifyTenant, refuseWebPages, tenantOfToken, tokenIn } from "./access.ts";
import { BodyRoom } from "./body-room.ts";
import type { CutNotices } from "./cut-notices.ts";
import type { JobRunner, MoreJobs } from "./jobs.ts";
import type { KeepAlive } from "./keep-alive.ts";
import { type AgentOnAws, AwsLender } from "./lend-aws.ts";
import type { Metrics } from "./metrics.ts";
import { readClientRequest, writeReply } from "./node-http.ts";
import { RunConversations } from "./run-conversations.ts";

const MCP_BYTES = 2 ** 20;

export interface AppOptions {
  /** What the relay works with, less the jobs, which are each tenant's own. */
  context: Omit<RelayContext, "jobsFor">;
  runner: JobRunner;
  access: Access;
  agentOnAws?: AgentOnAws;
  metrics: Metrics;
  notices: CutNotices;
  keepAlive: KeepAlive;
  activity: { lastCallAt: number };
  instance: string;
  /** False where it only shows the store, and relays nothing. */
  relays: boolean;
  /** Makes the dashboard's routes. `admit` throws unless the request may read a tenant's text. */
  dashboard(admit: <Jobs extends MoreJobs>(request: Request) => { token: string; runJob: RunJob<Jobs> }): Hono;
}

export function createApp(options: AppOptions) {
  const { context, runner, access, metrics, notices, keepAlive, activity, instance, relays } = options;
  const ownerOnly: MiddlewareHandler = ({ req }, next) => {
    if (tenantOfToken(access, tokenIn(req.raw)) !== DEFAULT_TENANT)
      throw new HttpError(403, "this is for the owner alone");
    return next();
  };
  const dashboard = options.dashboard((request) => {
    refuseWebPages(access, request, { ownOnly: true });
    const token = tokenIn(request, { bearer: true }) ?? "";
    // A page can take reading a whole session, so it goes with the largest requests.
    return { token, runJob: runner.jobsFor(tenantOfToken(access, token), Infinity) as never };
  });
  const tooLarge = () => Promise.reject(new HttpError(413, "an MCP request is larger than 1 MB"));
  const room = new BodyRoom(() => limitOnBodies(context.config().limits).most);
  const aws = new AwsLender({ agent: options.agentOnAws, config: context.config, traits: context.traits });
  const runs = new RunConversations();
  return new Hono<{ Bindings: HttpBindings }>({
    getPath: ({ url }) => new URL(url).pathname.replace(TOKEN_PREFIX, "") || "/",
  })
    .use(async ({ req }, next) => {
      refuseWebPages(access, req.raw);
      await next();
    })
    .get("/healthz", (c) => c.json({ status: "ok", instance }))
    .get("/metrics", ({ req }) => {
      identifyTenant(access, req.raw, { bearer: true });
      return metrics.respond();
    })
    .post("/forgotten", ownerOnly, async (c) => {
      keepAlive.clear();
      await runner.clearMemory();
      return c.body(null, 204);
    })
    .get("/upstream", ownerOnly, (c) => c.json({ upstream: context.upstream }))
    .get("/activity", ownerOnly, (c) => c.json(activity))
    .post("/signs/notices", ownerOnly, (c) => c.json({ lines: notices.take(c.req.query("session") ?? "") }))
    .get("/signs/status", ownerOnly, async (c) => {
      const asked = { sessionId: c.req.query("session") ?? "", watch: context.watch };
      return c.json({ line: await runner.jobsFor(DEFAULT_TENANT, 0)("statusLine", asked) });
    })
    .post("/aws-variables", ownerOnly, bodyLimit({ maxSize: MCP_BYTES, onError: tooLarge }), async (c) => {
      options.agentOnAws?.onVariables?.(c.req.query("session") ?? "", await c.req.json());
      return c.json({});
    })
    .post("/recall", ownerOnly, bodyLimit({ maxSize: MCP_BYTES, onError: tooLarge }), async (c) => {
      const { name, input, meta } = asObject(await c.req.json());
      metrics.countRecall();
      const call = { name: asString(name), input, caller: runs.findCaller(INSTALLED, asObject(meta), context.traits) };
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
        return answerMcp(req.raw, ({ meta, ...call }) => {
          metrics.countRecall();
          const run = req.param("run") ?? "";
          const caller = req.path.endsWith("/conversation/mcp") ? runs.findCaller(run, meta, context.traits) : null;
          return runJob("callToolInRun", { ...call, run, caller });
        });
      },
    )
    .all("*", async ({ req, env }) => {
      const request = readClientRequest(req.raw, env);
      const lease = room.lease(request.signal);
      env.outgoing.once("close", lease.release);
      const answer = async () => {
        if (!relays) throw new HttpError(404, 'this is only a dashboard; "leantail serve" starts the proxy');
        const tenant = identifyTenant(access, req.raw);
        activity.lastCallAt = Date.now();
        return relay(
          {
            ...context,
            ...aws.lendTo(request, hasTenantToken(access, req.raw) ? tenant : undefined),
            isOwner: Boolean(tokenIn(req.raw) || access.wasHandedOut?.(matchRoute(request))),
            lease,
            runs,
            onAccepted: (view) => keepAlive.hold(tenant, view),
            jobsFor: (bytes) => runner.jobsFor(tenant, bytes),
          },
          request,
        );
      };
      const reply = await answer().catch((error: unknown) => errorResponse(context.log, request, error));
      metrics.countRequest(matchRoute(request), reply.status);
      if (reply instanceof Response) return reply;
      await writeReply(reply, env.outgoing, context.log);
      return RESPONSE_ALREADY_SENT;
    })
    .onError((error, { req }) => errorResponse(context.log, req.raw, error));
}
