import type { Config } from "../config/schema.ts";
import type { Transcript } from "../transcript/transcript.ts";
import type { Budgets } from "./budgets.ts";
import { type SizeLimits, USUAL_BYTES, usualImages, WIRE_BYTES_PER_TOKEN } from "./media-budget.ts";

/** With `compression.early`, a cut that would leave more than this also compacts. */
const EARLY_TOKENS = 55_000;
/** An early compaction keeps the protected messages, and this much tail. Its working set holds what a longer tail would. */
const EARLY_TAIL_TOKENS = 4000;
const LEAST_ROOM = 8000;

/** The budgets as they apply to one request, in estimated tokens, so that they compare with a transcript's sizes. */
export interface Limits {
  /** Past this the provider refuses the request. */
  window: number;
  threshold: number;
  early: number;
  /** What a compacted history may take, beside the system prompt and the tools. */
  room: number;
  tail: number;
  earlyTail: number;
  tailCeiling: number;
  workingSet: number;
  /** These are in bytes and images. */
  size: SizeLimits & { bytes: number; images: number };
}

export function limitsFor(options: {
  transcript: Transcript;
  config: Config;
  budgets: Budgets;
  calibration: number;
  sizeLimits?: SizeLimits;
}): Limits {
  const { transcript, config, budgets, calibration, sizeLimits } = options;
  const { bytes = USUAL_BYTES, images = usualImages(transcript.conversation.model, budgets.contextLength) } =
    sizeLimits ?? {};
  const fixed = transcript.preamble.tokens;
  const reply = Math.min(transcript.conversation.maxOutputTokens, budgets.contextLength / 4);
  const window = Math.min((budgets.contextLength - reply) / calibration, bytes / WIRE_BYTES_PER_TOKEN);
  const threshold = Math.min(window, budgets.thresholdTokens / calibration);
  // A system prompt can reach the threshold alone. The history then gets some of the window that is left.
  const room = Math.max(threshold - fixed, Math.min(LEAST_ROOM, (window - fixed) / 2), 0);
  const lean = config.compression.tail_mode === "lean";
  const tail = Math.min(budgets.tailTokens / calibration, room * (lean ? 0.5 : 0.8));
  return {
    window,
    threshold,
    early: lean && config.compression.early ? EARLY_TOKENS / calibration : Infinity,
    room,
    size: { ...sizeLimits, bytes, images },
    workingSet: Math.min(config.eviction.working_set_tokens / calibration, room / 4),
    tail,
    earlyTail: Math.min(tail, EARLY_TAIL_TOKENS / calibration),
    tailCeiling: Math.min(budgets.tailCeiling / calibration, room * (lean ? 0.6 : 0.8)),
  };
}
