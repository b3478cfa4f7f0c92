import type { LeantailEvent } from "./events.ts";

/** The counters that events feed, in `/metrics` and in OpenTelemetry alike. No label holds anything that a client sent. */
export const COUNTERS = {
  cuts: { help: "Cuts that were made.", labels: ["kind", "reason"] },
  reminders: { help: "Reminders that were added.", labels: [] },
  recalls: { help: "Calls to the recall tools that were answered.", labels: [] },
  repairs: { help: "Views that a provider refused, and that were sent again mended.", labels: ["of"] },
  fallbacks: { help: "Faults after which a call went on with less.", labels: ["to", "cause"] },
  store_errors: { help: "Reads and writes that the store failed.", labels: ["operation"] },
  history_tokens: { help: "Estimated tokens in the requests, as the clients sent them.", labels: [] },
  view_tokens: { help: "Estimated tokens in the views that went in their place.", labels: [] },
  evicted_tokens: { help: "Estimated tokens that placeholders kept out of those views.", labels: ["class"] },
  billed_tokens: { help: "Tokens that the provider reported.", labels: ["type"] },
};

export const ADDED_LATENCY = {
  help: "How long a request waited for its view.",
  seconds: [0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30],
};

type Count = [name: keyof typeof COUNTERS, amount: number, labels?: Record<string, string>];

export function countsOf(event: LeantailEvent): Count[] {
  switch (event.type) {
    case "view":
      return [
        ["history_tokens", event.tokensBefore],
        ["view_tokens", event.tokensAfter],
        ...Object.entries(event.byClass)
          .filter(([, tokens]) => tokens > 0)
          .map(([name, tokens]): Count => ["evicted_tokens", tokens, { class: name }]),
      ];
    case "cut":
      return [["cuts", 1, { kind: event.kind, reason: event.reason }]];
    case "reminder":
      return [["reminders", 1]];
    case "recall":
      return [["recalls", 1]];
    case "repair":
      return [["repairs", 1, { of: event.of }]];
    case "fallback":
      return [["fallbacks", 1, { to: event.to, cause: event.cause }]];
    case "store_error":
      return [["store_errors", 1, { operation: event.operation }]];
    case "usage":
      return [
        ["billed_tokens", event.promptTokens - event.cacheReadTokens - event.cacheWriteTokens, { type: "uncached" }],
        ["billed_tokens", event.cacheReadTokens, { type: "cache_read" }],
        ["billed_tokens", event.cacheWriteTokens, { type: "cache_write" }],
        ["billed_tokens", event.outputTokens, { type: "output" }],
      ];
  }
}
