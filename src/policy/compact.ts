import { buildSummary } from "../summary/build-summary.ts";
import { estimateTokens } from "../transcript/tokens.ts";
import { clamp } from "../util/lists.ts";
import { listWords } from "./carry-cut.ts";
import { type CutInputs, evict } from "./evict.ts";
import type { Layout } from "./layout.ts";
import { layOutNewCut, type RequestState } from "./request-state.ts";
import { stalePayloads } from "./stale-payloads.ts";
import type { Tail } from "./tail.ts";
import { toolPolicy } from "./tool-policy.ts";

const SUMMARY_TOKENS = { least: 19_000, most: 32_000 };
/** An early summary has this much beside the working set's budget. A long conversation may take from that too. */
const EARLY_TOKENS = { summary: 18_000, conversation: 19_000 };
/** However near the client's own limit is, the summary has room for most of a long conversation. */
const LEAST_UNDER_CLIENT = 15_000;
/** A lean compaction that is asked for, or forced, aims to leave the whole view under this. */
const TARGET_TOKENS = 59_500;

function summaryBudget({ transcript, limits, record, config }: RequestState, tail: Tail): number {
  const fixed = transcript.preamble.tokens + tail.tokens;
  const spare = config.compression.tail_mode === "lean" ? TARGET_TOKENS - fixed * record.calibration : Infinity;
  const wanted = tail.early
    ? EARLY_TOKENS.summary / record.calibration + limits.workingSet
    : clamp(spare, SUMMARY_TOKENS.least, SUMMARY_TOKENS.most) / record.calibration;
  // The view must end well under the threshold, or the next turn would compact again. A newest turn too big for any
  // tail takes nothing from the summary, which has to outlast it.
  const underClient = Math.max(limits.compacted - tail.tokens, LEAST_UNDER_CLIENT / record.calibration);
  return Math.min(wanted, underClient, (limits.room - Math.min(tail.tokens, limits.tailCeiling)) / 2);
}

/** About how large a view compacted to this tail would be. It is cheap enough to ask on every call. */
export function estimateCompacted(state: RequestState, tail: Tail): number {
  const budget = summaryBudget(state, tail);
  const last = state.layout.compaction?.summary;
  return state.transcript.preamble.tokens + tail.tokens + Math.min(budget, last ? estimateTokens(last) : budget);
}

/** A summary of the originals before the tail, and the tail verbatim. Earlier cuts play no part. */
export function compact(inputs: CutInputs, tail: Tail): Layout {
  const { transcript, config, limits, times, focus, anchorScores, tools, narrative, working, framedText } = inputs;
  const { tailStart, survivors } = tail;
  const summary = buildSummary({
    transcript,
    tailStart,
    survivors,
    times,
    focus,
    anchorScores,
    tools,
    narrative,
    working,
    framedText,
    workingBudget: limits.workingSet,
    budget: summaryBudget(inputs, tail),
    conversationBudget: tail.early ? EARLY_TOKENS.conversation / inputs.record.calibration : Infinity,
    errorBudget: Math.min(limits.tail / 2, limits.room / 8),
    policyFor: (tool) => toolPolicy(tool, config),
  });
  const kept = [...survivors.map((index) => transcript.messages[index]), ...transcript.messages.slice(tailStart)];
  const citing = kept.some((message) => message?.source.cites) && { withoutCitations: kept.length };
  const words = listWords(transcript.messages.slice(0, tailStart));
  const layout = layOutNewCut(inputs, { compaction: { summary, tailStart, survivors, words, ...citing }, edits: [] });
  const survivorPayloads = stalePayloads(inputs, layout).filter(
    ({ originals }) => originals[0].message.index < tailStart,
  );
  return evict(inputs, layout, survivorPayloads, 0);
}
