import { finalResult } from "../../transcript/background.ts";
import { remember } from "../../transcript/notes.ts";
import type { ToolCall } from "../../transcript/transcript.ts";
import type { SummarySource } from "../source.ts";
import { planLine } from "./events.ts";
import { digestFiles } from "./file-lines.ts";
import type { Line } from "./line.ts";
import type { Found } from "./share-findings.ts";
import { tellCall } from "./tell-call.ts";

const NOTHING_FOUND: Found = { findings: [], isWorkaround: false };

/** The digest of a span's calls: what was changed, what was run and how it went, and what was done outside. */
export function digestCalls(calls: ToolCall[], source: SummarySource, found: Map<ToolCall, Found>): Line[] {
  const lines = calls.flatMap((call) => {
    const result = finalResult(call, source.transcript, source.messages.length);
    if (!result || call.isRecall || source.framedText().get(result)?.refusal) return [];
    if (call.kind) return call.kind === "plan" ? planLine(call, source) : [];
    return callLine(call, { result, source, ...(found.get(call) ?? NOTHING_FOUND) }) ?? [];
  });
  return [...digestFiles(calls, source), ...lines];
}

// A label shows the arguments in the client's order, which no hash covers.
const callLine = remember(tellCall, ({ part, message }, { result, source, findings, isWorkaround }) => [
  message.number,
  result.message.number,
  result.notes,
  source.root,
  source.relevance,
  isWorkaround,
  ...findings,
  ...Object.keys(part.input),
  ...Object.values(part.input).filter((value) => typeof value === "object"),
]);
