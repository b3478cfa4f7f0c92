import { sum } from "../../base/lists.ts";
import { anchorsIn, findAnchors, pickAnchors, ShownAnchors } from "../transcript/anchors.ts";
import { attachmentsIn } from "../transcript/attachments.ts";
import { classifyPayload } from "../transcript/payload-class.ts";
import { estimateTokens } from "../transcript/tokens.ts";
import type { Original } from "../transcript/transcript.ts";
import { choosePassages } from "../working-set/working-set.ts";
import type { Edit } from "./cut.ts";
import { canRecall } from "./held-attachments.ts";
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
  anchorScores: Map<string, number>;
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
  return {
    message: message.index,
    slot: message.originals.indexOf(original),
    hash,
    payloadClass: classifyPayload(original),
    text,
  };
}

/** Whether this is an attachment that only the user could bring back. */
const isLost = (state: RequestState, original: Original) =>
  !canRecall(state, original) && attachmentsIn(state.transcript).some((one) => one.original === original);

/** The view with placeholders in place of these payloads. The working set stays, whole or as excerpts, within `budget`. */
export function evict(
  inputs: CutInputs,
  layout: Layout,
  payloads: Payload[],
  budget = inputs.limits.workingSet,
): Layout {
  const { times, record, anchorScores, tools, working } = inputs;
  const stale = new Set(payloads.map(({ originals }) => originals[0]));
  const inUse = choosePassages(
    working.passages().filter(({ original }) => stale.has(original)),
    budget,
  );
  const described = payloads
    .map((payload) => {
      const [first] = payload.originals;
      const passages = inUse.get(first) ?? [];
      const at = times[first.message.index] ?? record.at;
      const framed = inputs.framedText().get(first);
      const lost = isLost(inputs, first);
      return {
        payload,
        keepsPart: passages.length > 0 || framed !== undefined,
        text: describePayload({ payload, passages, framed, lost, at, calibration: record.calibration, tools }),
      };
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
  const standIns = [...described, ...layout.edited.values()].map(({ text }) => text);
  shown.add(findAnchors([layout.compaction?.summary, ...standIns].join("\n")).keys());

  // Newest first, so that an anchor goes with the latest payload that held it.
  const edits = described.reverse().flatMap(({ payload, keepsPart, text }) => {
    const names = pickAnchors({
      candidates: payload.originals.flatMap((original) => [...anchorsIn(original).keys()]),
      score: (anchor) => anchorScores.get(anchor) ?? 0,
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
  const { times, record, tools } = inputs;
  const edits = media.map((original) => {
    const payload: Payload = { originals: [original], tokens: original.tokens };
    const at = times[original.message.index] ?? record.at;
    const lost = isLost(inputs, original);
    return createEdit(
      original,
      describePayload({ payload, passages: [], lost, at, calibration: record.calibration, tools }),
    );
  });
  return layOutNewCut(inputs, { compaction: layout.compaction, edits: [...layout.edits, ...edits] });
}
