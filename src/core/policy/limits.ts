import type { Config } from "../../base/config/schema.ts";
import { sumTalk, type Transcript } from "../transcript/transcript.ts";
import { type Budgets, shareForReply } from "./budgets.ts";
import { type SizeLimits, USUAL_BYTES, usualImages, WIRE_BYTES_PER_TOKEN } from "./media-budget.ts";

/**
 * With `compression.early`, a cut that would leave more than this also compacts. A summary of work drops payloads, and
 * keeps more of their names than placeholders do. One of plain talk can only drop words, so it comes later.
 * A history of both lies between.
 */
const EARLY_TOKENS = { work: 28_000, talk: 55_000 };
/** An early compaction keeps the protected messages, and this much tail. Its working set holds what a longer tail would. */
const EARLY_TAIL_TOKENS = 3000;
/** Some servers insist on the whole output limit. It may then take this share of the window. */
const RESERVED_SHARE = 0.95;
/** The length of reply that is allowed for where a request sets no limit. */
const UNSTATED_REPLY = 4096;
/** Before a newest result is clipped, the reply gives up this much of its share. */
const REPLY_YIELDS = 1 / 2;
/** The shares of the room that a lean tail may take, without and with protected messages. The rest of a compacted view is summary. */
const TAIL_SHARE = { usual: 0.2, ceiling: 0.3 };
const MB = 2 ** 20;
const LEAST_ROOM = 8000;
/**
 * An agent's own compaction leaves very little. To cost no more than that, ours may leave only this share of the room
 * under the agent's limit.
 */
const COMPACTED_SHARE = 1 / 4;
/**
 * An answer of a recall tool may take this share of what the window leaves for the history. From `ample` tokens on, the
 * tools' own sizes are the smaller in any script.
 */
const ANSWER = { share: 1 / 5, least: 400, ample: 20_000 };

/** The budgets as they apply to one request, in estimated tokens, so that they compare with a transcript's sizes. */
export interface Limits {
  /** Past this the provider refuses the request, or has too little room to reply. */
  window: number;
  threshold: number;
  early: number;
  /** What a compacted history may take, beside the system prompt and the tools. */
  room: number;
  /** The most that a compaction may leave of that, where the client would compact by itself. */
  compacted: number;
  tail: number;
  earlyTail: number;
  tailCeiling: number;
  /** What newest results keep where they overflow the window. */
  clipped: number;
  workingSet: number;
  /** The most that a search's answer or a recalled page may take. Unset where the window has room for any. */
  answer?: number;
  /** These are in bytes and images. */
  size: SizeLimits & { bytes: number; images: number };
}

export function roomForReply(
  maxOutputTokens: number,
  contextLength: number,
  reservesOutput?: boolean,
  share = shareForReply(contextLength, 0),
): number {
  if (!maxOutputTokens) return Math.min(UNSTATED_REPLY, share);
  return Math.min(maxOutputTokens, reservesOutput ? contextLength * RESERVED_SHARE : share);
}

function earlyTokens({ messages, tokens, preamble }: Transcript, { eviction }: Config): number {
  // Whoever has switched eviction off wants payloads kept.
  if (!eviction.enabled) return EARLY_TOKENS.talk;
  const shareOfTalk = sumTalk(messages) / Math.max(1, tokens - preamble.tokens);
  return EARLY_TOKENS.work + (EARLY_TOKENS.talk - EARLY_TOKENS.work) * shareOfTalk;
}

export function limitsFor(options: {
  transcript: Transcript;
  config: Config;
  budgets: Budgets;
  calibration: number;
  sizeLimits?: SizeLimits;
  /** The threshold that keeps the view under the size at which the client compacts. */
  clientThreshold: number;
  reservesOutput?: boolean;
}): Limits {
  const { transcript, config, budgets, calibration, sizeLimits, clientThreshold } = options;
  const { model, mostBytes = USUAL_BYTES } = transcript.conversation;
  const { view_mb, view_images, image_mb } = config.limits;
  const {
    bytes = view_mb ? view_mb * MB : mostBytes,
    images = view_images ?? usualImages(config.models[model]?.same_as ?? model, budgets.contextLength),
    imageBytes = image_mb && image_mb * MB,
  } = sizeLimits ?? {};
  const fixed = transcript.preamble.tokens;
  const { contextLength } = budgets;
  const besideReply = (share: number) => {
    const reply = roomForReply(transcript.conversation.maxOutputTokens, contextLength, options.reservesOutput, share);
    return Math.min((contextLength - reply) / calibration, bytes / WIRE_BYTES_PER_TOKEN);
  };
  const replyShare = shareForReply(contextLength, fixed * calibration);
  const window = besideReply(replyShare * (1 - REPLY_YIELDS));
  const threshold = Math.min(besideReply(replyShare), budgets.thresholdTokens / calibration);
  // A system prompt alone can reach a threshold that the user set. The history then gets some of the window that is left.
  const room = Math.max(threshold - fixed, Math.min(LEAST_ROOM, (window - fixed) / 2), 0);
  const lean = config.compression.tail_mode === "lean";
  const compacted = lean ? Math.max(clientThreshold / calibration - fixed, 0) * COMPACTED_SHARE : Infinity;
  const tailWithin = (share: number) =>
    Math.min(budgets.tailTokens / calibration, room * (lean ? share : 0.8), compacted / 5);
  const tail = tailWithin(TAIL_SHARE.usual);
  const answer = Math.max(ANSWER.least, Math.floor((window - fixed) * ANSWER.share));
  return {
    answer: answer < ANSWER.ample ? answer : undefined,
    window,
    threshold,
    early: lean && config.compression.early ? earlyTokens(transcript, config) / calibration : Infinity,
    room,
    compacted,
    size: { ...sizeLimits, bytes, images, imageBytes },
    workingSet: Math.min(config.eviction.working_set_tokens / calibration, room / 4),
    tail,
    clipped: tailWithin(1 / 2),
    earlyTail: Math.min(tail, EARLY_TAIL_TOKENS / calibration),
    tailCeiling: Math.min(budgets.tailCeiling / calibration, room * (lean ? TAIL_SHARE.ceiling : 0.8), compacted / 2),
  };
}
