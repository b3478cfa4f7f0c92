// The API finds an app's SDK only if its own minor version is not the newer one. So the build takes in an old one.
import { type Attributes, createNoopMeter, type Meter, metrics, SpanStatusCode, trace } from "@opentelemetry/api";
import { oncePerObject } from "../../base/once-per-value.ts";
import type { LeantailEvent } from "./events.ts";
import { ADDED_LATENCY, COUNTERS, countsOf } from "./measures.ts";

const SCOPE = "leantail";

// The model's call has no span here, and no `gen_ai.client.*` metric: the app's own instrumentation counts it already.

type EventOf<Type> = Extract<LeantailEvent, { type: Type }>;

const describeTool = ({ tool, error }: EventOf<"recall">): Attributes => ({
  "gen_ai.tool.name": tool,
  "gen_ai.tool.type": "datastore",
  ...(error && { "error.type": error }),
});

function describeSpan(event: Exclude<LeantailEvent, EventOf<"usage">>): [name: string, attributes: Attributes] {
  switch (event.type) {
    case "view":
      return [
        `assemble ${event.model}`.trim(),
        {
          "gen_ai.operation.name": "assemble",
          "gen_ai.request.model": event.model || undefined,
          "gen_ai.conversation.compacted": event.hasSummary || undefined,
          "leantail.format": event.format,
          "leantail.tokens_before": event.tokensBefore,
          "leantail.tokens_after": event.tokensAfter,
        },
      ];
    case "recall":
      return [`execute_tool ${event.tool}`, { "gen_ai.operation.name": "execute_tool", ...describeTool(event) }];
    default: {
      const toKey = (field: string) => `${SCOPE}.${field.replace(/[A-Z]/g, "_$&").toLowerCase()}`;
      const own = Object.entries(event).filter(([field]) => !["type", "sessionId", "user"].includes(field));
      return [`${SCOPE}.${event.type}`, Object.fromEntries(own.map(([field, value]) => [toKey(field), value]))];
    }
  }
}

function recordSpan(event: LeantailEvent): void {
  if (event.type === "usage") return;
  const [[name, attributes], end] = [describeSpan(event), Date.now()];
  if ("sessionId" in event) attributes["gen_ai.conversation.id"] = event.sessionId;
  const span = trace.getTracer(SCOPE).startSpan(name, { attributes, startTime: end - ("ms" in event ? event.ms : 0) });
  if (event.type === "store_error") span.setAttribute("error.type", "store_unavailable");
  if (event.type === "store_error" || attributes["error.type"]) span.setStatus({ code: SpanStatusCode.ERROR });
  span.end(end);
}

const instrumentsOf = oncePerObject((meter: Meter) => {
  const timer = (name: string, description: string) =>
    meter.createHistogram(name, {
      description,
      unit: "s",
      advice: { explicitBucketBoundaries: ADDED_LATENCY.seconds },
    });
  const counters = Object.entries(COUNTERS).map(
    ([name, { help }]) => [name, meter.createCounter(`${SCOPE}.${name}`, { description: help })] as const,
  );
  return {
    counters: new Map(counters),
    addedLatency: timer(`${SCOPE}.added_latency`, ADDED_LATENCY.help),
    toolDuration: timer("gen_ai.execute_tool.duration", "The duration of a single tool execution."),
  };
});

function recordMetrics(event: LeantailEvent): void {
  // An app may start its SDK after leantail has loaded, and a meter from before then would never record.
  const meter = metrics.getMeter(SCOPE);
  if (meter === createNoopMeter()) return;
  const { counters, addedLatency, toolDuration } = instrumentsOf(meter);
  for (const [name, amount, labels] of countsOf(event)) counters.get(name)?.add(amount, labels);
  if (event.type === "view") addedLatency.record(event.ms / 1000);
  if (event.type === "recall") toolDuration.record(event.ms / 1000, describeTool(event));
}

export function tellOpenTelemetry(event: LeantailEvent): void {
  recordSpan(event);
  recordMetrics(event);
}
