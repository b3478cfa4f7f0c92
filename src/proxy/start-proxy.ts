import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { getRequestListener } from "@hono/node-server";
import type { Config } from "../config/schema.ts";
import { createNarrator } from "../narrative/narrator.ts";
import { PING_MS, type RelayContext } from "../relay/context.ts";
import { RELAY_JOBS, runHere } from "../relay/jobs/index.ts";
import { toResponse } from "../relay/reply.ts";
import type { Stores } from "../store/open-store.ts";
import { codeOf, LeantailError, messageOf } from "../util/errors.ts";
import { isLoopback } from "../util/http.ts";
import { onceInAWhile } from "../util/once-in-a-while.ts";
import { formatCount } from "../util/text.ts";
import { newToken } from "./access.ts";
import { type AppOptions, createApp } from "./app.ts";
import { createMetrics } from "./metrics.ts";

export interface ProxyOptions
  extends Pick<RelayContext, "log" | "upstream" | "via">,
    Partial<Pick<AppOptions, "relays" | "notice">> {
  stores: Stores;
  /** Asked on each request. */
  config(): Config;
  host?: string;
  /** By default, any that is free. */
  port?: number;
  /** Off loopback it always does. */
  requireToken?: boolean;
  pingMs?: number;
}

export interface RunningProxy {
  url: string;
  /** Tells this proxy from whatever listens on its port later. */
  instance: string;
  ownerToken: string;
  /** Waits for running replies, unless told to end them `now`. */
  close(options?: { now?: boolean }): Promise<void>;
}

export async function startProxy(options: ProxyOptions): Promise<RunningProxy> {
  const { stores, config, log, upstream, via, host = "127.0.0.1", port = 0, pingMs = PING_MS } = options;
  const [instance, ownerToken, metrics] = [randomUUID(), newToken(), createMetrics()];
  const tell = onceInAWhile(log);
  const warn = (message: string) => {
    metrics.countWarning();
    tell(message);
  };
  const narrator = createNarrator({ log });
  const app = createApp({
    proxyOf(tenant) {
      const engine = () => ({ store: stores.of(tenant), config: config(), warn, narrator });
      return {
        engine,
        jobsFor: () => runHere(RELAY_JOBS, engine),
        config,
        log,
        onView(sessionId, stats) {
          metrics.countView(stats);
          const { cut, reason, tokensUncut, tokensAfter } = stats;
          if (cut !== "none")
            log(`${sessionId}: ${cut} (${reason}), ${formatCount(tokensUncut)} → ${formatCount(tokensAfter)} tokens`);
        },
        onUsage: metrics.countUsage,
        onRecall: metrics.countRecall,
        upstream,
        via,
        pingMs,
      };
    },
    access: { requireToken: Boolean(options.requireToken) || !isLoopback(host), ownerToken, config },
    metrics,
    log,
    instance,
    relays: options.relays ?? true,
    notice: options.notice,
  });
  const listener = getRequestListener(
    async (request, { outgoing }) => {
      const response = await app.fetch(request);
      if (!response.body) return response;
      // Left to the adapter, a reply that breaks off would print a stack trace over the agent's screen.
      const body = untilFault(response.body, (error) => {
        if (!request.signal.aborted) log(`a reply broke off: ${messageOf(error)}`);
        outgoing.destroy();
      });
      return toResponse({ status: response.status, headers: response.headers, body });
    },
    { overrideGlobalObjects: false },
  );
  // An agent reuses its connection after a long tool call, and would meet a reset if we had just closed it.
  const server = createServer({ requestTimeout: 0, keepAliveTimeout: 0 }, listener);
  try {
    await once(server.listen(port, host), "listening");
  } catch (error) {
    const why = codeOf(error) === "EADDRINUSE" ? "it is in use; pick another with --port" : messageOf(error);
    throw new LeantailError("invalid_input", `cannot listen on ${host} port ${port}: ${why}`, { cause: error });
  }
  return {
    url: `http://${host.includes(":") ? `[${host}]` : host}:${(server.address() as AddressInfo).port}`,
    instance,
    ownerToken,
    async close({ now } = {}) {
      const closed = once(server.close(), "close");
      const sweep = setInterval(() => (now ? server.closeAllConnections() : server.closeIdleConnections()), 20);
      await closed;
      clearInterval(sweep);
    },
  };
}

async function* untilFault(
  body: AsyncIterable<Uint8Array>,
  onFault: (error: unknown) => void,
): AsyncGenerator<Uint8Array> {
  try {
    yield* body;
  } catch (error) {
    onFault(error);
  }
}
