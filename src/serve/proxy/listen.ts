import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo, Server } from "node:net";
import { getRequestListener } from "@hono/node-server";
import { errorCode, errorMessage, LeantailError } from "../../base/errors.ts";
import { isLoopback } from "../../base/http.ts";
import { onceInAWhile } from "../../base/once-in-a-while.ts";
import { formatCount } from "../../base/text.ts";
import { DEFAULT_TENANT, type Stores } from "../../store/open-store.ts";
import { applyRetention } from "../../store/retention.ts";
import { PING_MS, type RelayContext } from "../relay/context.ts";
import { ReportedModels } from "../relay/reported-models.ts";
import { type Access, newToken } from "./access.ts";
import { type AppOptions, createApp } from "./app.ts";
import { CutNotices } from "./cut-notices.ts";
import { createLocalRunner, type JobRunner, type MoreJobs, type RunProxyJob } from "./jobs.ts";
import { KeepAlive } from "./keep-alive.ts";
import { ListedWindows } from "./listed-windows.ts";
import { createMetrics } from "./metrics.ts";
import { createWorkerPool } from "./workers/worker-pool.ts";

export interface ProxyOptions
  extends Pick<RelayContext, "config" | "log" | "upstream" | "via" | "describeAgent" | "watch" | "withoutMcp">,
    Pick<Access, "wasHandedOut">,
    Partial<Pick<AppOptions, "relays" | "agentOnAws">> {
  /** A location is opened by worker threads, and has retention applied. A store that is open already is used on this thread. */
  store: string | Stores;
  host?: string;
  /** By default, any that is free. */
  port?: number;
  /** A socket that listens already, to use in place of a port. */
  listener?: Server;
  /** Off loopback it always does. */
  requireToken?: boolean;
  pingMs?: number;
  /** When the proxy that this one replaces last relayed a request. */
  lastCallAt?: number;
}

export interface RunningProxy {
  url: string;
  /** Tells this proxy from whatever listens on its port later. */
  instance: string;
  ownerToken: string;
  server: Server;
  /** When it last relayed a request. 0 until it has. */
  lastCallAt(): number;
  /** Runs a job for the default tenant. */
  runJob: RunProxyJob;
  /** Waits for running replies, unless told to end them `now`. */
  close(options?: { now?: boolean }): Promise<void>;
}

export async function listen(
  options: ProxyOptions,
  {
    traits,
    dashboard,
    moreJobs,
  }: { moreJobs: MoreJobs } & Pick<RelayContext, "traits"> & Pick<AppOptions, "dashboard">,
): Promise<RunningProxy> {
  const { store, config, log, upstream, via, host = "127.0.0.1", port = 0, pingMs = PING_MS } = options;
  const [instance, ownerToken, metrics] = [randomUUID(), newToken(), createMetrics()];
  const activity = { lastCallAt: options.lastCallAt ?? 0 };
  const notices = new CutNotices();
  const keepAlive = new KeepAlive({ config, log, onUsage: metrics.countUsage });
  const tell = onceInAWhile(log);
  const warn = (message: string) => {
    metrics.countWarning();
    tell(message);
  };
  const runner: JobRunner =
    typeof store === "string"
      ? createWorkerPool({ store, config, log, warn })
      : createLocalRunner({ stores: store, config, log, warn, moreJobs });
  const onView: RelayContext["onView"] = ({ sessionId, stats }, { parent }) => {
    metrics.countView(stats);
    // The reply to a `compress` has told the user already.
    if (stats.reason !== "compress") notices.add({ sessionId, parent }, stats);
    const { cut, reason, tokensUncut, tokensAfter } = stats;
    if (cut !== "none")
      log(`${sessionId}: ${cut} (${reason}), ${formatCount(tokensUncut)} → ${formatCount(tokensAfter)} tokens`);
  };
  const app = createApp({
    context: {
      traits,
      config,
      log,
      warn: tell,
      onView,
      onUsage: metrics.countUsage,
      onRecall: metrics.countRecall,
      windows: new ListedWindows(),
      reportedModels: new ReportedModels(),
      upstream,
      via,
      pingMs,
      describeAgent: options.describeAgent,
      watch: options.watch,
      withoutMcp: options.withoutMcp,
    },
    runner,
    access: {
      requireToken: Boolean(options.requireToken) || !isLoopback(host),
      ownerToken,
      wasHandedOut: options.wasHandedOut,
      config,
    },
    agentOnAws: options.agentOnAws,
    metrics,
    notices,
    keepAlive,
    activity,
    instance,
    relays: options.relays ?? true,
    dashboard,
  });
  const listener = getRequestListener(app.fetch, { overrideGlobalObjects: false });
  // An agent reuses its connection after a long tool call, and would meet a reset if we had just closed it.
  const server = createServer({ requestTimeout: 0, keepAliveTimeout: 0 }, listener);
  try {
    await once(options.listener ? server.listen(options.listener) : server.listen(port, host), "listening");
  } catch (error) {
    const why = errorCode(error) === "EADDRINUSE" ? "it is in use; pick another with --port" : errorMessage(error);
    throw new LeantailError("invalid_input", `cannot listen on ${host} port ${port}: ${why}`, { cause: error });
  }
  const runJob: RunProxyJob = (...job) => runner.jobsFor(DEFAULT_TENANT, 0)(...job);
  const stopRetention =
    typeof store === "string"
      ? applyRetention({
          stores: { expire: (retention) => runJob("expire", retention) },
          config,
          warn: log,
          log,
          onForgotten: runner.clearMemory,
        })
      : undefined;
  return {
    url: `http://${host.includes(":") ? `[${host}]` : host}:${(server.address() as AddressInfo).port}`,
    instance,
    ownerToken,
    server,
    lastCallAt: () => activity.lastCallAt,
    runJob,
    async close({ now } = {}) {
      const closed = once(server.close(), "close");
      const sweep = setInterval(() => (now ? server.closeAllConnections() : server.closeIdleConnections()), 20);
      await closed;
      clearInterval(sweep);
      keepAlive.clear();
      await stopRetention?.();
      await runner.close();
    },
  };
}
