import { Counter, collectDefaultMetrics, Registry } from "prom-client";
import type { ViewStats } from "../../core/policy/stats.ts";
import type { Usage } from "../../formats/codec.ts";
import type { Route } from "../relay/route.ts";

/** What one process has done since it started. No label holds anything that a client sent. */
export interface Metrics {
  countRequest(route: Route, status: number): void;
  countView(stats: ViewStats): void;
  countUsage(usage: Usage): void;
  countRecall(): void;
  countWarning(): void;
  respond(): Promise<Response>;
}

export function createMetrics(): Metrics {
  const registry = new Registry();
  const counter = (name: string, help: string, ...labelNames: string[]) =>
    new Counter({ name: `leantail_${name}_total`, help, labelNames, registers: [registry] });
  const requests = counter("requests", "Requests that were meant for a provider.", "format", "kind", "status");
  const cuts = counter("cuts", "Cuts that were made.", "kind", "reason");
  const history = counter("history_tokens", "Estimated tokens in the requests, as the clients sent them.");
  const views = counter("view_tokens", "Estimated tokens in the views that went in their place.");
  const evicted = counter("evicted_tokens", "Estimated tokens that placeholders kept out of those views.", "class");
  const billed = counter("billed_tokens", "Tokens that the provider reported.", "type");
  const recalls = counter("recalls", "Calls to the recall tools that this proxy answered.");
  const warnings = counter("warnings", "Faults that failed no request, such as a store out of reach.");
  let scraped = false;
  return {
    countRequest: ({ format, kind }, status) => requests.inc({ format, kind, status }),
    countView({ cut, reason, tokensBefore, tokensAfter, byClass }) {
      if (reason) cuts.inc({ kind: cut, reason });
      history.inc(tokensBefore);
      views.inc(tokensAfter);
      for (const [name, tokens] of Object.entries(byClass)) if (tokens > 0) evicted.inc({ class: name }, tokens);
    },
    countUsage({ promptTokens, cacheReadTokens, cacheWriteTokens, outputTokens }) {
      billed.inc({ type: "uncached" }, promptTokens - cacheReadTokens - cacheWriteTokens);
      billed.inc({ type: "cache_read" }, cacheReadTokens);
      billed.inc({ type: "cache_write" }, cacheWriteTokens);
      billed.inc({ type: "output" }, outputTokens);
    },
    countRecall: () => recalls.inc(),
    countWarning: () => warnings.inc(),
    async respond() {
      // Watching the process costs a little, so it starts with the first scrape.
      if (!scraped) collectDefaultMetrics({ register: registry });
      scraped = true;
      return new Response(await registry.metrics(), { headers: { "content-type": registry.contentType } });
    },
  };
}
