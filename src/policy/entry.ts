import type { z } from "zod";
import { classOf, PAYLOAD_CLASSES } from "../transcript/payload-class.ts";
import { estimateTokens } from "../transcript/tokens.ts";
import { isRecallTool } from "../transcript/tool-kinds.ts";
import { type Original, originalsOf, type ToolCall } from "../transcript/transcript.ts";
import { groupBy, sum } from "../util/lists.ts";
import { clip } from "../util/text.ts";
import type { Layout } from "./layout.ts";
import type { Decision } from "./make-cut.ts";
import type { Situation } from "./situation.ts";
import type { ViewStats } from "./stats.ts";
import type { entrySchema, layersSchema, removalSchema } from "./stored-schemas.ts";

/** About what the definitions of the two recall tools take. */
export const RECALL_TOOLS_TOKENS = 300;

/** A prompt is its system prompt and tools, its payloads by class, a summary, and the rest: words, calls and thinking. */
export const LAYERS = ["fixed", "conversation", "summary", ...PAYLOAD_CLASSES] as const;
export type Layer = (typeof LAYERS)[number];
export type Layers = z.infer<typeof layersSchema>;

/** What a cut took out of the view, of one class and one tool. */
export type Removal = z.infer<typeof removalSchema>;

/** The figures of one view, in calibrated tokens. This shape is stored. */
export type Entry = z.infer<typeof entrySchema>;

export const totalOf = (layers: Layers): number => sum(Object.values(layers), (tokens) => tokens);

const isPayload = ({ part }: Original) => part.kind === "result" || part.kind === "argument" || part.kind === "media";
const isRecall = ({ part }: ToolCall) => isRecallTool(part.tool);

function sizeIn({ edited }: Layout, original: Original): number {
  const edit = edited.get(original);
  return edit ? estimateTokens(edit.text) : original.tokens;
}

export function entryOf(situation: Situation, { layout, record, made }: Decision, stats: ViewStats): Entry {
  const { transcript, ancestor, model, tools } = situation;
  const scale = (tokens: number) => Math.round(tokens * record.calibration);
  const layersOf = (total: number, originals: Original[], size: (original: Original) => number, summary = 0) => {
    const layers: Layers = { fixed: stats.tokensFixed, ...(summary && { summary: scale(summary) }) };
    for (const [name, payloads] of groupBy(originals.filter(isPayload), classOf))
      layers[name] = scale(sum(payloads, size));
    return { ...layers, conversation: Math.max(0, total - totalOf(layers)) };
  };
  const before = ancestor?.record;
  const added = transcript.messages.slice((ancestor?.index ?? -1) + 1);
  // A history that began elsewhere may have had a `session_search` of its own.
  const recalls = tools ? transcript.calls.filter(isRecall) : [];
  const fresh = ancestor ? recalls.filter(({ message }) => message.index > ancestor.index) : [];
  const newest = fresh.length ? transcript.calls.filter(({ message }) => message.turn === transcript.newestTurn) : [];
  const offered = tools && transcript.conversation.toolNames.includes(tools.recall) ? RECALL_TOOLS_TOKENS : 0;
  const recalled = sum(
    recalls,
    ({ part, results }) => estimateTokens(part.text) + sum(results, ({ tokens }) => tokens),
  );
  const sameCache = before?.model === record.model && before.preamble === record.preamble && !situation.rewritten;

  return {
    model: record.model,
    whole: layersOf(stats.tokensBefore, originalsOf(transcript.messages), ({ tokens }) => tokens),
    sent: layersOf(
      stats.tokensAfter,
      originalsOf(layout.kept),
      (original) => sizeIn(layout, original),
      estimateTokens(layout.compaction?.summary ?? ""),
    ),
    threshold: stats.budgets.thresholdTokens,
    added: scale(sum(added, ({ tokens, thinkingTokens }) => tokens + thinkingTokens)),
    warm: (sameCache && record.at - before.at <= model.cacheTtlMs) || undefined,
    afterCut: made || before?.unsent ? true : undefined,
    cacheWrite: transcript.conversation.cache?.write,
    recallTokens: scale(offered + recalled) || undefined,
    recalls: fresh.length || undefined,
    recallRound: (newest.length > 0 && newest.every(isRecall)) || undefined,
    delay: stats.tokensEvicted ? stats.compressionDelay : undefined,
    cut: made && {
      kind: made.kind,
      reason: made.reason,
      tokensUncut: stats.tokensUncut,
      removed: removalsOf(situation.layout, layout, scale),
    },
  };
}

function removalsOf(before: Layout, after: Layout, scale: (tokens: number) => number): Removal[] {
  const kept = new Set(after.kept);
  const removals = new Map<string, Removal>();
  for (const original of originalsOf(before.kept)) {
    const stays = kept.has(original.message);
    const tokens = scale(sizeIn(before, original) - (stays ? sizeIn(after, original) : 0));
    if (tokens <= 0) continue;
    const layer = isPayload(original) ? classOf(original) : "conversation";
    const tool = isPayload(original) && original.call ? clip(original.call.part.tool, 130) : undefined;
    const removal = removals.get(`${layer} ${tool}`) ?? { layer, tool, evicted: 0, summarised: 0 };
    removal[stays ? "evicted" : "summarised"] += tokens;
    removals.set(`${layer} ${tool}`, removal);
  }
  return [...removals.values()];
}
