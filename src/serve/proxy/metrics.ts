import { Counter, collectDefaultMetrics, Gauge, Histogram, Registry } from "prom-client";
import type { LeantailEvent } from "../../engine/events/events.ts";
import { ADDED_LATENCY, COUNTERS, countsOf } from "../../engine/events/measures.ts";
import type { Route } from "../relay/route.ts";

export type Metrics = ReturnType<typeof createMetrics>;

/** What one process has done since it started. No label holds anything that a client sent. */
export function createMetrics() {
  const registry = new Registry();
  const registers = [registry];
  const counter = (name: string, help: string, labelNames: string[] = []) =>
    new Counter({ name: `leantail_${name}_total`, help, labelNames, registers });
  const requests = counter("requests", "Requests that were meant for a provider.", ["format", "kind", "status"]);
  const warnings = counter("warnings", "Faults that failed no request, such as a store out of reach.");
  const counters = new Map(
    Object.entries(COUNTERS).map(([name, { help, labels }]) => [name, counter(name, help, labels)]),
  );
  const { help, seconds: buckets } = ADDED_LATENCY;
  const addedLatency = new Histogram({ name: "leantail_added_latency_seconds", help, buckets, registers });
  const cacheHits = new Gauge({
    name: "leantail_cache_hit_ratio",
    help: "The share of all reported prompt tokens that the provider read from its cache.",
    registers,
  });
  let [prompt, cached, scraped] = [0, 0, false];
  return {
    countEvent(event: LeantailEvent) {
      for (const [name, amount, labels = {}] of countsOf(event)) counters.get(name)?.inc(labels, amount);
      if (event.type === "view") addedLatency.observe(event.ms / 1000);
      if (event.type !== "usage") return;
      prompt += event.promptTokens;
      cached += event.cacheReadTokens;
      cacheHits.set(cached / prompt);
    },
    countRequest: ({ format, kind }: Route, status: number) => requests.inc({ format, kind, status }),
    countWarning: () => warnings.inc(),
    async respond() {
      // Watching the process costs a little, so it starts with the first scrape.
      if (!scraped) collectDefaultMetrics({ register: registry });
      scraped = true;
      return new Response(await registry.metrics(), { headers: { "content-type": registry.contentType } });
    },
  };
}
