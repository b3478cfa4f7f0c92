import { Counter, collectDefaultMetrics, Registry } from "prom-client";
import type { Usage } from "../../formats/codec.ts";
import type { Step } from "../relay/context.ts";
import type { Route } from "../relay/route.ts";

export type Metrics = ReturnType<typeof createMetrics>;

/** What one process has done since it started. No label holds anything that a client sent. */
export function createMetrics() {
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
  function countUsage({ promptTokens, cacheReadTokens, cacheWriteTokens, outputTokens }: Usage) {
    billed.inc({ type: "uncached" }, promptTokens - cacheReadTokens - cacheWriteTokens);
    billed.inc({ type: "cache_read" }, cacheReadTokens);
    billed.inc({ type: "cache_write" }, cacheWriteTokens);
    billed.inc({ type: "output" }, outputTokens);
  }
  const step: Step = {
    onView(_, { view }) {
      const { cut, reason, tokensBefore, tokensAfter, byClass } = view.stats;
      if (reason) cuts.inc({ kind: cut, reason });
      history.inc(tokensBefore);
      views.inc(tokensAfter);
      for (const [name, tokens] of Object.entries(byClass)) if (tokens > 0) evicted.inc({ class: name }, tokens);
    },
    onUsage: (_call, _prepared, { usage }) => countUsage(usage),
    onRecall: () => recalls.inc(),
  };
  return {
    step,
    countUsage,
    countRequest: ({ format, kind }: Route, status: number) => requests.inc({ format, kind, status }),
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
