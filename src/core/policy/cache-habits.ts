import { type ModelProfile, modelProfile } from "../../base/config/models.ts";
import type { Config } from "../../base/config/schema.ts";
import { clamp, sum } from "../../base/lists.ts";
import { estimateTokens } from "../transcript/tokens.ts";
import type { Transcript } from "../transcript/transcript.ts";
import { sharedFront, stablePieces } from "./front.ts";
import type { Decision } from "./make-cut.ts";
import type { Ancestor, RequestRecord } from "./record.ts";
import type { RequestState } from "./request-state.ts";

/** What a session has shown of how far a cache would serve it. This shape is stored. */
export type CacheHabits = NonNullable<RequestRecord["habits"]>;

/** How far into a prompt: to the end of the tools and the system prompt, of the newest reply, or of all of it. */
const DEPTHS = ["fixed", "reply", "end"] as const;
type Depth = (typeof DEPTHS)[number];

/** Providers cache no shorter prefix. */
export const LEAST_CACHED_TOKENS = 1024;
/** With each call, the earlier ones count for this share of what they did. */
const MEMORY = 0.9;
/** Hits must come this much more often than would just pay for the writes. */
const MARGIN = 1.5;
/** An account of the longer lifetime remembers no more than this many whole losses, or gains. */
const MOST_REMEMBERED = 3;

const NO_HABITS: CacheHabits = { calls: 0, hits: { fixed: 0, reply: 0, end: 0 } };

export const idleSince = ({ at, pingedAt = 0 }: RequestRecord, now: number): number => now - Math.max(at, pingedAt);

/** Counts how far this call would have found the one before it in a cache, and says how far leantail caches this one. */
export function trackHabits(options: {
  transcript: Transcript;
  config: Config;
  ancestor?: Ancestor;
  /** The client has changed an old message, or has left its last request's path. */
  changedHistory: boolean;
  mayMark: boolean;
  refusesMarks?: boolean;
  now: number;
}): CacheHabits {
  const { transcript, config, ancestor, changedHistory, mayMark, now } = options;
  const { conversation, messages, preamble } = transcript;
  const model = modelProfile(conversation.model, config, conversation.cache);
  const before = ancestor?.record.model === conversation.model ? ancestor.record : undefined;
  const habits = { ...NO_HABITS, ...before?.habits };
  if (ancestor && before && ancestor.index < messages.length - 1) {
    const fixed = before.preamble === preamble.hash && idleSince(before, now) <= model.cacheTtlMs;
    const reply = fixed && !changedHistory;
    // A request is found by its reply only where the client has since changed what followed that.
    const end = reply && messages[ancestor.index]?.role !== "assistant";
    const count = (earlier: number, isHit: boolean) => Number((earlier * MEMORY + Number(isHit)).toFixed(3));
    const { calls, hits } = habits;
    habits.calls = count(calls, true);
    habits.hits = { fixed: count(hits.fixed, fixed), reply: count(hits.reply, reply), end: count(hits.end, end) };
  }
  if (options.refusesMarks) habits.refused = true;
  // A cache that nobody here asked for shows that something further on sets marks, and leantail cannot count those.
  // Where writes go unreported, it takes one call that could have hit to tell.
  const mayHide = conversation.hidesCacheWrites && before?.observed && !before.habits?.hits.fixed;
  const isMarkedLater = isUnmarked(conversation) && (before?.observed?.cached || mayHide) && !habits.hasMarked;
  const isAllowed = mayMark && config.cache.marks && !conversation.held && !habits.refused && !isMarkedLater;
  habits.allowed = (isAllowed && model.marks !== undefined) || undefined;
  const pays = (depth: Depth) => writesPay(habits.hits[depth] / habits.calls, model);
  habits.depth = habits.allowed && transcript.tokens >= LEAST_CACHED_TOKENS ? DEPTHS.findLast(pays) : undefined;
  habits.hasMarked ||= habits.depth && true;
  return habits;
}

export const isUnmarked = ({ marks }: Transcript["conversation"]): boolean => marks === "none" || marks === "none seen";

const writesPay = (hitShare: number, { cacheRead, cacheWrite }: ModelProfile) =>
  hitShare * (cacheWrite - cacheRead) > (cacheWrite - 1) * MARGIN;

/**
 * Keeps two accounts of what the longer lifetime would have saved so far, less what its dearer writes would have cost:
 * one for the tools and the system prompt, and one for the summary's front.
 */
export function settleLongCache(state: RequestState, decision: Decision): Decision {
  const { transcript, config, ancestor, isRetry } = state;
  const { record, layout } = decision;
  const model = modelProfile(record.model, config, transcript.conversation.cache);
  const { longCache } = model;
  if (!record.habits || !longCache || longCache.ttlMs <= model.cacheTtlMs || isRetry) return decision;
  const before = ancestor?.record;
  const idleMs = before ? idleSince(before, record.at) : Infinity;
  const survives = before?.model === record.model && before.preamble === record.preamble && idleMs <= longCache.ttlMs;
  const [gain, premium] = [model.cacheWrite - model.cacheRead, longCache.write - model.cacheWrite];
  const settle = (balance: number, tokens: number, repeated: number) => {
    const kept = survives ? repeated : 0;
    const change = (idleMs > model.cacheTtlMs ? kept * gain : 0) - (tokens - kept) * premium;
    return Math.round(clamp(balance + change, -MOST_REMEMBERED * tokens * premium, MOST_REMEMBERED * tokens * gain));
  };
  const { fixed = 0, front = 0 } = record.habits.longGain ?? {};
  const pieces = stablePieces(layout.compaction);
  const repeated = pieces.slice(0, sharedFront(state.layout.compaction, layout.compaction));
  // Between cuts and pauses nothing is gained or lost.
  const isSettled = survives && idleMs <= model.cacheTtlMs && repeated.length === pieces.length;
  if (isSettled) return decision;
  const longGain = {
    fixed: settle(fixed, transcript.preamble.tokens, transcript.preamble.tokens),
    front: settle(front, sum(pieces, estimateTokens), sum(repeated, estimateTokens)),
  };
  return { ...decision, record: { ...record, habits: { ...record.habits, longGain } } };
}
