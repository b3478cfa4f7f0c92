import { sum } from "../../base/lists.ts";
import { PAYLOAD_CLASSES, type PayloadClass } from "../transcript/payload-class.ts";
import type { Budgets } from "./budgets.ts";
import { tokensSavedBy } from "./layout.ts";
import type { Decision } from "./make-cut.ts";
import { tokensInReminders } from "./reminders.ts";
import type { RequestState } from "./request-state.ts";
import type { CutReason } from "./timing.ts";

/** Sizes are estimates, calibrated by the usage that `observe` was given. */
export interface ViewStats {
  /** The whole request. */
  tokensBefore: number;
  /** The view without this call's cut. It is `tokensAfter` where the call made none. */
  tokensUncut: number;
  tokensAfter: number;
  /** The system prompt and the tools, which no cut touches. */
  tokensFixed: number;
  /** What the placeholders in this view save, net of their own size. */
  tokensEvicted: number;
  /** `tokensEvicted`, by payload class. */
  byClass: Record<PayloadClass, number>;
  /** What the reminders in this view take. `tokensAfter` includes it. */
  tokensReminded: number;
  /** The cut that this call made. A call that repeats an earlier cut has `"none"`. */
  cut: "none" | "evict" | "compact";
  reason?: CutReason;
  /** How far eviction has put off the threshold: in tokens, and in turns at the session's pace. */
  compressionDelay: { tokens: number; turns: number };
  /** Reported tokens for each estimated one. */
  calibration: number;
  budgets: Budgets;
  /** Set where leantail does not cut this session. */
  mode?: "watch" | "off";
  /** In watch mode, what it would have done. */
  watched?: Pick<ViewStats, "cut" | "reason" | "tokensUncut" | "tokensAfter">;
}

export function computeViewStats(
  { transcript, budgets, mode, layout: inherited }: RequestState,
  { layout, record, made, added }: Decision,
): ViewStats {
  const scale = (tokens: number) => Math.round(tokens * record.calibration);
  const byClass = Object.fromEntries(PAYLOAD_CLASSES.map((name) => [name, 0])) as Record<PayloadClass, number>;
  let saved = 0;
  for (const [original, edit] of layout.edited) {
    const saving = tokensSavedBy(original, edit);
    byClass[edit.payloadClass] += scale(saving);
    saved += saving;
  }
  const tokensEvicted = sum(PAYLOAD_CLASSES, (name) => byClass[name]);
  const pace = (transcript.tokens - transcript.preamble.tokens) / Math.max(1, transcript.newestTurn);
  const tokensAfter = scale(layout.tokens + saved) - tokensEvicted;
  return {
    tokensBefore: scale(transcript.tokens),
    tokensUncut: made ? scale(inherited.tokens + tokensInReminders(added)) : tokensAfter,
    tokensAfter,
    tokensFixed: scale(transcript.preamble.tokens),
    tokensEvicted,
    byClass,
    tokensReminded: scale(tokensInReminders(layout.reminders)),
    cut: made?.kind ?? "none",
    ...(made && { reason: made.reason }),
    compressionDelay: { tokens: tokensEvicted, turns: saved && Math.round((10 * saved) / pace) / 10 },
    calibration: record.calibration,
    budgets,
    ...(mode !== "cut" && { mode: mode === "watch" ? mode : "off" }),
  };
}
