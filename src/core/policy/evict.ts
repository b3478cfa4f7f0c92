import { sum } from "../../base/lists.ts";
import { oncePerObject } from "../../base/once-per-value.ts";
import { traceQuotes } from "../summary/trace-quotes.ts";
import { anchorsIn, findAnchors, pickAnchors, ShownAnchors } from "../transcript/anchors.ts";
import { classifyPayload } from "../transcript/payload-class.ts";
import { scoreAnchors } from "../transcript/score-anchors.ts";
import { estimateTokens } from "../transcript/tokens.ts";
import type { Original } from "../transcript/transcript.ts";
import { choosePassages } from "../working-set/working-set.ts";
import type { Compaction, Edit } from "./cut.ts";
import { type Layout, originalsShown } from "./layout.ts";
import { describePayload } from "./placeholder.ts";
import { layOutNewCut, type RequestState } from "./request-state.ts";
import { hashCallOf } from "./shrunk-results.ts";
import type { Payload } from "./stale-payloads.ts";
import type { CutReason } from "./timing.ts";

const HEADING_TOKENS = 75;
const ANCHOR_SHARE = 0.07;
const MOST_ANCHOR_TOKENS = 400;
/** Where excerpts would take more than this share of a payload, it stays whole. */
const EXCERPT_SHARE = 0.7;

/** What making a cut needs beyond the state of the request. */
export interface CutInputs extends RequestState {
  reason: CutReason;
  /** When each message was first seen. */
  times: number[];
  focus?: string;
  /** What a summary model wrote about the messages before the tail. */
  narrative?: string;
}

const anchorBudget = ({ tokens }: Payload) => Math.min(MOST_ANCHOR_TOKENS, tokens * ANCHOR_SHARE);

/** About how many tokens evicting these payloads would free. It is cheap enough to ask on every call. */
export function estimateSaving({ working, limits }: RequestState, payloads: Payload[]): number {
  const saving = (payload: Payload) => Math.max(0, payload.tokens - HEADING_TOKENS - anchorBudget(payload));
  const inUse = payloads.filter(({ originals }) => working.includes(originals[0].call));
  return sum(payloads, saving) - Math.min(limits.workingSet, sum(inUse, saving));
}

export function createEdit(original: Original, text: string): Edit {
  const { message, hash } = original;
  // A placeholder's first line is its heading, and a line of names quotes nothing.
  const shown = text.replace(/^\[evicted: .*|\nnames: .*$/g, "");
  const quotes = original.part.kind === "media" ? [] : traceQuotes(text, [{ text: shown, from: [original] }]);
  return {
    message: message.index,
    slot: message.originals.indexOf(original),
    hash,
    payloadClass: classifyPayload(original),
    text,
    quotes: quotes.map(({ at, length, start, end }) => [at, length, start, end]),
  };
}

const anchorsInSummary = oncePerObject(({ summary }: Compaction) => [...findAnchors(summary).keys()]);
const anchorsInEdit = oncePerObject(({ text }: Edit) => [...findAnchors(text).keys()]);

/** The view with placeholders in place of these payloads. The working set stays, whole or as excerpts, within `budget`. */
export function evict(
  inputs: CutInputs,
  layout: Layout,
  payloads: Payload[],
  budget = inputs.limits.workingSet,
): Layout {
  if (!payloads.length) return layout;
  const stale = new Set(payloads.map(({ originals }) => originals[0]));
  const inUse = choosePassages(
    inputs.working.passages().filter(({ original }) => stale.has(original)),
    budget,
  );
  const described = payloads
    .map((payload) => {
      const [first] = payload.originals;
      const passages = inUse.get(first) ?? [];
      const framed = inputs.framedText().get(first);
      const keepsPart = passages.length > 0 || framed !== undefined;
      return { payload, keepsPart, text: describePayload(inputs, payload, { passages, framed }) };
    })
    .filter(({ payload, keepsPart, text }) =>
      keepsPart
        ? estimateTokens(text) < payload.tokens * EXCERPT_SHARE
        : estimateTokens(text) + anchorBudget(payload) < payload.tokens,
    );
  if (!described.length) return layout;

  const leaving = new Set(described.flatMap(({ payload }) => payload.originals));
  const shown = new ShownAnchors();
  for (const original of originalsShown(layout)) {
    if (!leaving.has(original) && !layout.edited.has(original)) shown.add(anchorsIn(original).keys());
  }
  if (layout.compaction) shown.add(anchorsInSummary(layout.compaction));
  for (const edit of layout.edited.values()) shown.add(anchorsInEdit(edit));
  shown.add(findAnchors(described.map(({ text }) => text).join("\n")).keys());

  const { score } = scoreAnchors(inputs.transcript);
  // Newest first, so that an anchor goes with the latest payload that held it.
  const edits = described.reverse().flatMap(({ payload, keepsPart, text }) => {
    const names = pickAnchors({
      candidates: payload.originals.flatMap((original) => [...anchorsIn(original).keys()]),
      score,
      shown,
      budget: anchorBudget(payload),
    });
    const placeholder = names.length ? `${text}\nnames: ${names.join(" ")}` : text;
    return payload.originals.map((original, index) => ({
      ...createEdit(original, index ? "" : placeholder),
      ...(keepsPart && { clipped: true }),
      ...(inputs.transcript.conversation.resultsShrink && { call: hashCallOf(original) }),
    }));
  });
  return layOutNewCut(inputs, { compaction: layout.compaction, edits: [...layout.edits, ...edits] });
}

/** The view with placeholders in place of this media, however few tokens it takes. */
export function evictMedia(inputs: CutInputs, layout: Layout, media: Original[]): Layout {
  if (!media.length) return layout;
  const edits = media.map((original) => createEdit(original, describePayload(inputs, { originals: [original] })));
  return layOutNewCut(inputs, { compaction: layout.compaction, edits: [...layout.edits, ...edits] });
}
