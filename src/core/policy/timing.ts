import { priceFactor } from "../../base/config/prices.ts";
import { clamp, sum } from "../../base/lists.ts";
import { messagesOfTurn } from "../transcript/transcript.ts";
import { budgetsFor } from "./budgets.ts";
import { idleSince } from "./cache-habits.ts";
import { tokensStillCached } from "./cached-opening.ts";
import { estimateCompacted } from "./compact.ts";
import { estimateSaving } from "./evict.ts";
import { chooseMediaToShed, isOverMediaBudget } from "./media-budget.ts";
import type { Correction } from "./record.ts";
import { remindersKeptByCut, tokensInReminders } from "./reminders.ts";
import type { RequestState } from "./request-state.ts";
import { stalePayloads } from "./stale-payloads.ts";
import { chooseTail } from "./tail.ts";
import { describeSettings } from "./view-settings.ts";

export const CUT_REASONS = [
  "compress",
  "settings",
  "history",
  "refused",
  "overflow",
  "threshold",
  "idle",
  "model",
  "cold",
  "always",
  "price",
  "agent",
  "media",
  "oversize",
  "off",
  "pin",
] as const;
export type CutReason = (typeof CUT_REASONS)[number];

/** After a cut that could not get under the threshold, the next must promise to free this share of the view. */
const WORTHWHILE_SHARE = 0.25;
/** Compaction loses more than eviction does, so it must leave at most this share of what eviction would. */
export const COMPACTION_MARGIN = 0.9;
/** A cut on a cold cache is free, but it still hides text, so it must free this share of the history. */
const COLD_SHARE = 1 / 8;
// The rent must reach this multiple of a cut's cost. Waiting costs little, as a pause often makes the cut free, and it forgets less.
// On a binding model a cut also throws reasoning away, which hurts least when the user has just spoken.
const PATIENCE = { usual: 2.4, userJustSpoke: 1 };

/** Whether to cut now and why, and the rent paid so far if not. */
export function whenToCut(
  state: RequestState,
  asked: { compress?: object; correction?: Correction },
): { reason?: CutReason; rent: number } {
  const { transcript, config, model, limits, layout, record, ancestor, isRetry, userJustSpoke } = state;
  const before = ancestor?.record;
  const wait = { rent: record.rent };
  const because = (reason: CutReason) => ({ ...wait, reason });

  if (asked.compress) return because("compress");
  if (asked.correction?.window) return because("refused");
  if (asked.correction?.bound || asked.correction?.needsThinking || (record.cut && !state.cut))
    return because("history");
  if (asked.correction?.sizeLimits) return because("oversize");
  // Where the last cut could not get under the budget, only media that can be evicted is worth another.
  if (isOverMediaBudget(state, layout) && (!record.stuck || chooseMediaToShed(state, layout, false).length))
    return because("media");
  const overflows = layout.tokens > limits.window;
  if (record.bound && transcript.conversation.manualThinking && !userJustSpoke && !overflows) return wait;
  const isOff = state.mode === "off";
  if (!isOff && record.settings !== describeSettings(state).settings) return because("settings");
  // Where the last cut could not fit the window even without the newest turn, another would do no better.
  const newest = sum(messagesOfTurn(transcript, transcript.newestTurn), ({ tokens }) => tokens);
  if (overflows && !(record.stuck && before?.model === record.model && layout.tokens - newest > limits.window))
    return because("overflow");
  if (state.controls !== record.controls) return because(isOff ? "off" : "pin");
  const sameModel = before?.model === record.model;
  if (isOff) return wait;
  if (isRetry && sameModel) return wait;

  const { tokens: after, kind } = estimateAfterCut(state);
  const dead = layout.tokens - after;
  if (layout.tokens >= limits.threshold && (!record.stuck || dead >= layout.tokens * WORTHWHILE_SHARE)) {
    const fixed = transcript.preamble.tokens * record.calibration;
    const ofSettings = budgetsFor(record.model, config, record.window, fixed).thresholdTokens;
    return because(state.budgets.thresholdTokens < ofSettings ? "agent" : "threshold");
  }
  const idleMs = before ? record.at - before.at : 0;
  const { idle_compact_after_seconds: idleLimit } = config.compression;
  if (config.compression.enabled && idleLimit && idleMs >= idleLimit * 1000) return because("idle");
  if (before && !sameModel) return because("model");
  if (dead <= 0) return wait;
  if (!before) return because("cold");
  const history = layout.tokens - transcript.preamble.tokens;
  const freesEnough = dead >= history * COLD_SHARE;
  const expired = idleSince(before, record.at) > model.cacheTtlMs;
  const cold = state.diverged || before.preamble !== record.preamble || expired;
  if (cold && freesEnough) return because("cold");
  if (config.eviction.timing === "always") return because("always");
  // A client that rewrites its history may be about to take out what little is dead.
  if (record.rewrites && !freesEnough) return wait;
  // With no cache a cut costs no money, but on a binding model it still costs the reasoning so far.
  if (model.cacheRead >= model.cacheWrite && record.bound && !userJustSpoke && !freesEnough) return wait;

  // A client that rewrites may also lose much of the cache on every call. Dead tokens then cost more, and a cut has less to lose.
  const uncached = record.rewrites ? (state.uncachedTokens ?? 0) / record.calibration : 0;
  const cachedShare = clamp(1 - uncached / history, 0, 1);
  // Where the price rises with the prompt's size, dead tokens can raise that of all the others.
  const factorAt = (tokens: number) => priceFactor(model, tokens * record.calibration);
  const deadWeight = layout.tokens * factorAt(layout.tokens) - after * factorAt(after);
  const rent = record.rent + deadWeight * (cachedShare * model.cacheRead + (1 - cachedShare) * model.cacheWrite);
  // The newest turn, and whatever the client has just shortened, are written with or without a cut.
  const toCacheAgain = after - transcript.preamble.tokens - tokensStillCached(state, kind) - newest - state.lostTokens;
  const cost = toCacheAgain * cachedShare * (model.cacheWrite - model.cacheRead) * factorAt(after);
  const patience = record.bound && userJustSpoke ? PATIENCE.userJustSpoke : PATIENCE.usual;
  return { rent, reason: rent >= cost * patience ? "price" : undefined };
}

function estimateAfterCut(state: RequestState): { tokens: number; kind: "evict" | "compact" } {
  const { layout, limits, config } = state;
  const dropped = tokensInReminders(layout.reminders) - tokensInReminders(remindersKeptByCut(state));
  const evicted = layout.tokens - dropped - estimateSaving(state, stalePayloads(state, layout));
  const overThreshold = layout.tokens >= limits.threshold;
  if (!config.compression.enabled || !(overThreshold || evicted > limits.early))
    return { tokens: evicted, kind: "evict" };
  const tail = chooseTail(state, overThreshold ? "threshold" : "early");
  const compacted = tail ? estimateCompacted(state, tail) : Infinity;
  return compacted < evicted * COMPACTION_MARGIN
    ? { tokens: compacted, kind: "compact" }
    : { tokens: evicted, kind: "evict" };
}
