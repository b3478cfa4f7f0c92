import { randomUUID } from "node:crypto";
import { once } from "node:events";
import type { AddressInfo } from "node:net";
import { getRequestListener } from "@hono/node-server";
import type { Config } from "../../base/config/schema.ts";
import { errorCode, errorMessage, LeantailError } from "../../base/errors.ts";
import { isLoopback } from "../../base/network/is-loopback.ts";
import { onceInAWhile } from "../../base/once-in-a-while.ts";
import { combineHabits } from "../../core/transcript/conventions.ts";
import { createEmit } from "../../engine/events/create-emit.ts";
import { DEFAULT_TENANT } from "../../store/open-store.ts";
import { applyRetention } from "../../store/retention.ts";
import { newToken } from "./access.ts";
import { createApp } from "./app.ts";
import { CutNotices } from "./cut-notices.ts";
import { createLocalRunner, type JobRunner, type RunProxyJob } from "./jobs.ts";
import { KeepAlive } from "./keep-alive.ts";
import { createMetrics } from "./metrics.ts";
import type { Handed, ProxyOptions } from "./options.ts";
import { ProxyServer } from "./proxy-server.ts";
import { RunConversations } from "./run-conversations.ts";
import { createWorkerPool } from "./workers/worker-pool.ts";

export type RunningProxy = Awaited<ReturnType<typeof listen>>;

export async function listen(options: ProxyOptions, handed: Handed) {
  const { store, config, log, wasHandedOut, host = "127.0.0.1", port = 0 } = options;
  const { moreJobs, traits } = handed;
  const [instance, metrics] = [randomUUID(), createMetrics()];
  const ownerToken = options.ownerTokenOf?.(instance) ?? newToken();
  const activity = { lastCallAt: options.lastCallAt ?? 0 };
  const keepAlive = new KeepAlive({ config, log });
  const tell = onceInAWhile(log);
  const warn = (message: string) => {
    metrics.countWarning();
    tell(message);
  };
  const emit = createEmit(metrics.countEvent, tell);
  const forJobs = { config, log, warn, emit };
  const runner: JobRunner =
    typeof store === "string"
      ? createWorkerPool({ ...forJobs, store })
      : createLocalRunner({ ...forJobs, stores: store, moreJobs, conventions: combineHabits(traits) });
  const access = { requireToken: Boolean(options.requireToken) || !isLoopback(host), ownerToken, wasHandedOut, config };
  const parts = { instance, access, runner, metrics, keepAlive, activity, warn: tell, emit };
  const app = createApp({ ...options, ...handed, ...parts, notices: new CutNotices(), runs: new RunConversations() });
  const listener = getRequestListener(app.fetch, { overrideGlobalObjects: false });
  const server = new ProxyServer(listener);
  try {
    await once(options.listener ? server.listen(options.listener) : server.listen(port, host), "listening");
  } catch (error) {
    const why = errorCode(error) === "EADDRINUSE" ? "it is in use; pick another with --port" : errorMessage(error);
    throw new LeantailError("invalid_input", `cannot listen on ${host} port ${port}: ${why}`, { cause: error });
  }
  const runJob: RunProxyJob = (...job) => runner.jobsFor(DEFAULT_TENANT, 0)(...job);
  const stores = { expire: (retention: Config["retention"]) => runJob("expire", retention) };
  const sweeps = { stores, config, warn: log, log, onForgotten: runner.clearMemory };
  const stopRetention = typeof store === "string" ? applyRetention(sweeps) : undefined;
  return {
    url: `http://${host.includes(":") ? `[${host}]` : host}:${(server.address() as AddressInfo).port}`,
    /** Tells this proxy from whatever listens on its port later. */
    instance,
    ownerToken,
    server,
    /** When it last relayed a request. 0 until it has. */
    lastCallAt: () => activity.lastCallAt,
    /** Runs a job for the default tenant. */
    runJob,
    /** Waits for running replies, unless told to end them `now`. */
    async close({ now = false } = {}) {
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
