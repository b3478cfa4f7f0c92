import { clamp, sum } from "../../base/lists.ts";
import { buildSummary } from "../summary/build-summary.ts";
import { type Original, sumTalk } from "../transcript/transcript.ts";
import { isFrontCached } from "./cached-opening.ts";
import { carry } from "./carried.ts";
import { listWords } from "./carry-cut.ts";
import type { Compaction } from "./cut.ts";
import { type CutInputs, evict } from "./evict.ts";
import { readPieces, storePieces } from "./front.ts";
import { chooseAttachmentsToShed } from "./held-attachments.ts";
import { type Layout, tokensInOpening } from "./layout.ts";
import { chooseMediaToShed, isOverMediaBudget } from "./media-budget.ts";
import { layOutNewCut, type RequestState } from "./request-state.ts";
import { stalePayloads } from "./stale-payloads.ts";
import { roomForSummary } from "./summary-room.ts";
import type { Tail } from "./tail.ts";
import { toolPolicy } from "./tool-policy.ts";

const SUMMARY_TOKENS = { least: 17_500, most: 32_000 };
/** An early summary has this much beside the working set's budget. A long conversation may take from that too. */
const EARLY_TOKENS = { summary: 16_000, conversation: 17_500 };
/** However near the client's own limit is, the summary has room for most of a long conversation. */
const LEAST_UNDER_CLIENT = 15_000;
/** A lean compaction that is asked for, or forced, aims to leave the whole view under this. */
const TARGET_TOKENS = 55_500;
/** Such a compaction keeps a far longer tail than an early one, and that tail holds most of the files and names in use. */
const BESIDE_A_LONG_TAIL = { workingSetShare: 0.35, anchorTokens: 2000 };
const ANCHOR_TOKENS = 7000;
/** What a summary usually says of one call, and keeps of all that was read and written of the files in use. */
const USUAL = { tokensForACall: 30, shareOfFiles: 0.5 };
/** Talk with no calls has no work to digest, and no call that would need an exact name. */
const PLAIN_TALK_TOKENS = { conversation: 15_000, anchors: 2000 };

function summaryBudget(state: RequestState, tail: Tail): number {
  const { transcript, limits, record, config } = state;
  const fixed = transcript.preamble.tokens + tail.tokens;
  const spare = config.compression.tail_mode === "lean" ? TARGET_TOKENS - fixed * record.calibration : Infinity;
  const wanted = tail.early
    ? EARLY_TOKENS.summary / record.calibration + limits.workingSet
    : clamp(spare, SUMMARY_TOKENS.least, SUMMARY_TOKENS.most) / record.calibration;
  const underClient = Math.max(limits.compacted - tail.tokens, LEAST_UNDER_CLIENT / record.calibration);
  return Math.min(wanted, underClient, roomForSummary(state, tail).summary);
}

const sizeOf = ({ tokens }: Original) => tokens;

/** About how large a summary would be, by what there is to tell and by the last one. */
function estimateSummary(state: RequestState, tail: Tail): number {
  const { transcript, working, limits } = state;
  const { compaction } = state.layout;
  const inUse = transcript.calls.filter((call) => call.message.index < tail.tailStart && working.includes(call));
  const files = sum(inUse, (call) => sum(call.arguments, sizeOf) + sum(call.results, sizeOf)) * USUAL.shareOfFiles;
  const talk = sumTalk(transcript.messages) + transcript.calls.length * USUAL.tokensForACall;
  const likely = Math.min(talk, EARLY_TOKENS.conversation) + Math.min(files, limits.workingSet) + ANCHOR_TOKENS;
  return Math.min(
    summaryBudget(state, tail),
    tail.early ? likely : Infinity,
    compaction?.summary ? tokensInOpening({ compaction }) : Infinity,
  );
}

/** About how large a view compacted to this tail would be. It is cheap enough to ask on every call. */
export function estimateCompacted(state: RequestState, tail: Tail): number {
  const kept = tokensInOpening({ pinned: state.layout.pinned }) + tail.tokens + sum(tail.attachments, sizeOf);
  return state.transcript.preamble.tokens + kept + estimateSummary(state, tail);
}

/**
 * A summary of the originals before the tail, their held attachments, and the tail verbatim. It opens with
 * the front of the summary `before` it, where that is still cached and true.
 */
export function compact(inputs: CutInputs, tail: Tail, before: Compaction | undefined): Layout {
  const { transcript, config, limits } = inputs;
  const { tailStart, survivors } = tail;
  const early = transcript.calls.some(({ isRecall }) => !isRecall)
    ? { conversation: EARLY_TOKENS.conversation, anchors: ANCHOR_TOKENS }
    : PLAIN_TALK_TOKENS;
  const {
    summary,
    front,
    repeated,
    quotes: traced,
  } = buildSummary({
    ...inputs,
    tailStart,
    survivors,
    workingBudget: limits.workingSet * (tail.early ? 1 : BESIDE_A_LONG_TAIL.workingSetShare),
    anchorBudget: tail.early ? early.anchors : BESIDE_A_LONG_TAIL.anchorTokens,
    budget: summaryBudget(inputs, tail),
    conversationBudget: tail.early ? early.conversation / inputs.record.calibration : Infinity,
    errorBudget: roomForSummary(inputs, tail).errors,
    // Whoever asks for a summary wants the best one now, whatever the cache holds.
    earlierFront: inputs.reason === "compress" ? undefined : isFrontCached(inputs) ? readPieces(before) : [],
    policyFor: (call) => toolPolicy(call, config),
  });
  const quotes = before?.quotes?.filter(([at]) => at < (front[repeated - 1]?.endsAt ?? 0)) ?? [];
  for (const { at, length, start, end, original } of traced) {
    const { index, originals } = original.message;
    quotes.push([at, length, start, end, index, originals.indexOf(original)]);
  }
  const kept = [...survivors.map((index) => transcript.messages[index]), ...transcript.messages.slice(tailStart)];
  const citing = kept.some((message) => message?.source.cites) && { withoutCitations: kept.length };
  const words = listWords(transcript.messages.slice(0, tailStart));
  const carrying = (attachments: Original[]) => {
    const compaction = {
      summary,
      ...storePieces(front),
      tailStart,
      survivors,
      words,
      ...citing,
      ...carry(attachments),
      quotes,
    };
    const layout = layOutNewCut(inputs, { compaction, edits: [] });
    const survivorPayloads = stalePayloads(inputs, layout).filter(
      ({ originals: [first] }) => first.message.index < tailStart && !layout.carried.has(first),
    );
    return evict(inputs, layout, survivorPayloads, 0);
  };
  const whole = carrying(tail.attachments);
  const forcedOut = findForcedOut(inputs, whole);
  return forcedOut.size ? carrying(tail.attachments.filter((original) => !forcedOut.has(original))) : whole;
}

/** What the limits leave no room for. A new summary can leave out even a document that may have no placeholder. */
function findForcedOut(inputs: CutInputs, layout: Layout): Set<Original> {
  if (!layout.carried.size) return new Set();
  const mayLeave = (original: Original) => !original.part.fixed || layout.carried.has(original);
  return new Set([
    ...chooseAttachmentsToShed(inputs, layout, inputs.reason === "refused"),
    ...(isOverMediaBudget(inputs, layout) ? chooseMediaToShed(inputs, layout, false, mayLeave) : []),
  ]);
}
