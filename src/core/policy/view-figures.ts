import type * as z from "zod";
import { sum } from "../../base/lists.ts";
import { resumingFold, resumingList } from "../../base/resuming-fold.ts";
import { clip } from "../../base/text.ts";
import { classifyPayload, PAYLOAD_CLASSES, type PayloadClass } from "../transcript/payload-class.ts";
import { estimateTokens } from "../transcript/tokens.ts";
import { type Original, originalsIn, type ToolCall, type TranscriptMessage } from "../transcript/transcript.ts";
import { idleSince } from "./cache-habits.ts";
import { stablePieces } from "./front.ts";
import { type Layout, originalsShown, tokensInOpening } from "./layout.ts";
import type { Decision } from "./make-cut.ts";
import { longReach } from "./plan-marks.ts";
import { tokensInReminders } from "./reminders.ts";
import type { RequestState } from "./request-state.ts";
import { isSteppingAside } from "./rewrites.ts";
import { sizeIn } from "./size-in.ts";
import type { ViewStats } from "./stats.ts";
import type { layersSchema, removalSchema, viewFiguresSchema } from "./stored-schemas.ts";

/** About what the definitions of the two recall tools take. */
export const RECALL_TOOLS_TOKENS = 300;

/** A prompt is its system prompt and tools, its payloads by class, a summary, reminders, and the rest: words, calls and thinking. */
export const LAYERS = ["fixed", "conversation", "summary", "reminders", ...PAYLOAD_CLASSES] as const;
export type Layer = (typeof LAYERS)[number];
export type Layers = z.infer<typeof layersSchema>;

/** What a cut took out of the view, of one class and one tool. */
export type Removal = z.infer<typeof removalSchema>;

/** The figures of one view, in calibrated tokens. This shape is stored. */
export type ViewFigures = z.infer<typeof viewFiguresSchema>;

export const sumLayers = (layers: Layers): number => sum(Object.values(layers), (tokens) => tokens);

const isPayload = ({ part }: Original) => part.kind === "result" || part.kind === "argument" || part.kind === "media";

const countTurns = (messages: TranscriptMessage[]) => new Set(messages.map(({ turn }) => turn)).size;

type ByClass = Map<PayloadClass, number>;

function sumByClass(originals: Original[], size: (original: Original) => number, before?: ByClass): ByClass {
  const totals = new Map(before);
  for (const original of originals) {
    if (!isPayload(original)) continue;
    const name = classifyPayload(original);
    totals.set(name, (totals.get(name) ?? 0) + size(original));
  }
  return totals;
}

const wholeByClass = resumingFold(new Map(), (before: ByClass, messages: TranscriptMessage[]) =>
  sumByClass(originalsIn(messages), ({ tokens }) => tokens, before),
);

const isRecall = (call: ToolCall) => call.isRecall;
const listRecalls = resumingList((calls: ToolCall[]) => calls.filter(isRecall));

/** What leantail's own marks change in the bill, and so in what going direct would have cost. */
function measureMarks(state: RequestState, decision: Decision): Partial<ViewFigures> {
  const { transcript, ancestor, model } = state;
  const { record, layout } = decision;
  const { marks } = transcript.conversation;
  const reach = longReach(state, decision);
  const front = reach === "front" ? sum(stablePieces(layout.compaction), estimateTokens) : 0;
  const makesCache = record.habits?.allowed && record.habits.hasMarked && model.needsCacheMarks && marks;
  const outlived = reach && ancestor && idleSince(ancestor.record, record.at) > model.cacheTtlMs;
  return {
    directCache: makesCache ? (marks === "fixed" ? marks : "none") : undefined,
    longTokens: reach && Math.round((transcript.preamble.tokens + front) * record.calibration),
    outlived: outlived || undefined,
  };
}

export function measureView(state: RequestState, decision: Decision, stats: ViewStats): ViewFigures {
  const { layout, record, made } = decision;
  const { transcript, ancestor, model, tools } = state;
  const scale = (tokens: number) => Math.round(tokens * record.calibration);
  const measureLayers = (total: number, byClass: ByClass, own: Layers = {}) => {
    const layers: Layers = { fixed: stats.tokensFixed, ...own };
    for (const [name, tokens] of byClass) layers[name] = scale(tokens);
    return { ...layers, conversation: Math.max(0, total - sumLayers(layers)) };
  };
  const before = ancestor?.record;
  const added = transcript.messages.slice((ancestor?.index ?? -1) + 1);
  const recalls = listRecalls(transcript.calls);
  const fresh = ancestor ? recalls.filter(({ message }) => message.index > ancestor.index) : [];
  const newest = fresh.length ? transcript.calls.filter(({ message }) => message.turn === transcript.newestTurn) : [];
  const offered = tools && transcript.conversation.toolNames.includes(tools.recall) ? RECALL_TOOLS_TOKENS : 0;
  const recalled = sum(
    recalls,
    ({ part, results }) => estimateTokens(part.text) + sum(results, ({ tokens }) => tokens),
  );
  const opening = tokensInOpening(layout);
  const isAlive =
    before?.model === record.model && before.preamble === record.preamble && record.at - before.at <= model.cacheTtlMs;
  const sizeOf = (messages: TranscriptMessage[]) =>
    scale(sum(messages, ({ tokens, thinkingTokens }) => tokens + thinkingTokens));

  return {
    model: record.model,
    whole: measureLayers(stats.tokensBefore, wholeByClass(transcript.messages)),
    sent: measureLayers(
      stats.tokensAfter,
      sumByClass(originalsShown(layout), (original) => sizeIn(layout, original)),
      { ...(opening && { summary: scale(opening) }), ...(stats.tokensReminded && { reminders: stats.tokensReminded }) },
    ),
    threshold: stats.budgets.thresholdTokens,
    selfHosted: model.isSelfHosted ? { window: stats.budgets.contextLength } : undefined,
    compactsAt: state.compactsAt,
    aside: isSteppingAside(record, layout) || undefined,
    watched: record.watched,
    turns: { whole: transcript.newestTurn + 1 - (transcript.messages[0]?.turn ?? 0), sent: countTurns(layout.kept) },
    added: sizeOf(added),
    warm: (isAlive && !state.diverged && !state.rewrote) || undefined,
    intact:
      isAlive && state.firstShortened !== undefined
        ? stats.tokensFixed + sizeOf(transcript.messages.slice(0, state.firstShortened))
        : undefined,
    keptWarm:
      before?.pingedAt && record.at - before.at > model.cacheTtlMs && record.at - before.pingedAt <= model.cacheTtlMs
        ? true
        : undefined,
    afterCut: made || before?.unsent ? true : undefined,
    cacheWrite: transcript.conversation.cache?.write,
    ...measureMarks(state, decision),
    recallTokens: scale(offered + recalled) || undefined,
    reminded: scale(tokensInReminders(decision.added)) || undefined,
    recalls: fresh.length || undefined,
    recallRound: (newest.length > 0 && newest.every(isRecall)) || undefined,
    delay: stats.tokensEvicted ? stats.compressionDelay : undefined,
    cut: made && {
      kind: made.kind,
      reason: made.reason,
      tokensUncut: stats.tokensUncut,
      removed: listRemovals(state.layout, layout, scale),
    },
  };
}

function listRemovals(before: Layout, after: Layout, scale: (tokens: number) => number): Removal[] {
  const kept = new Set(after.kept);
  const removals = new Map<string, Removal>();
  for (const original of originalsShown(before)) {
    const stays = kept.has(original.message) || after.carried.has(original);
    const tokens = scale(sizeIn(before, original) - (stays ? sizeIn(after, original) : 0));
    if (tokens <= 0) continue;
    const layer = isPayload(original) ? classifyPayload(original) : "conversation";
    const tool = isPayload(original) && original.call ? clip(original.call.part.tool, 130) : undefined;
    const removal = removals.get(`${layer} ${tool}`) ?? { layer, tool, evicted: 0, summarised: 0 };
    removal[stays ? "evicted" : "summarised"] += tokens;
    removals.set(`${layer} ${tool}`, removal);
  }
  return [...removals.values()];
}
