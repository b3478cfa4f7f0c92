import { type ErrorCode, isUnavailable } from "../../base/errors.ts";
import type { CutReason } from "../../core/policy/timing.ts";
import type { PayloadClass } from "../../core/transcript/payload-class.ts";
import type { KnownRefusal } from "../../formats/codec.ts";
import type { MessageFormat } from "../../formats/index.ts";

// An event holds ids, figures and words from fixed lists. It has no error's message, as that can quote a session.

export interface Whose {
  /** The session's label, or its id where it has none. Unset where the session could not be told. */
  sessionId?: string;
  user?: string;
}

/** A request has got its view. Its cut, reminder and fallback are told first. */
interface ViewEvent extends Whose {
  type: "view";
  format: MessageFormat;
  model: string;
  /** How long the request waited for it. */
  ms: number;
  tokensBefore: number;
  tokensAfter: number;
  /** What its placeholders save. */
  byClass: Record<PayloadClass, number>;
  hasSummary: boolean;
}

interface CutEvent extends Whose {
  type: "cut";
  kind: "evict" | "compact";
  reason: CutReason;
  /** The view without this cut. */
  tokensUncut: number;
  tokensAfter: number;
}

interface ReminderEvent extends Whose {
  type: "reminder";
  excerpts: number;
  tokens: number;
}

/** A model's call to one of the recall tools has been answered. */
interface RecallEvent extends Whose {
  type: "recall";
  tool: "session_search" | "session_recall";
  ms: number;
  error?: ErrorCode;
}

/** The provider refused a view, and is sent another. */
interface RepairEvent extends Whose {
  type: "repair";
  of: KnownRefusal["of"];
  /** The refusal did not say what it was about. */
  isGuess: boolean;
}

/** A fault has failed no call, which goes on with less. */
interface FallbackEvent extends Whose {
  type: "fallback";
  to: "last_cut" | "whole_history" | "as_it_came" | "no_reminder" | "no_narrative" | "recall_from_request";
  cause: "store" | "timeout" | "summary_model" | "unreadable" | "bug";
}

/** What a provider reported for one call. */
interface UsageEvent {
  type: "usage";
  model: string;
  /** The whole prompt, with what was read from the cache and written to it. */
  promptTokens: number;
  cacheReadTokens: number;
  cacheWriteTokens: number;
  outputTokens: number;
}

/** The store has failed, and trying again has not helped. */
interface StoreErrorEvent {
  type: "store_error";
  operation: "read" | "write";
}

export type LeantailEvent =
  ViewEvent | CutEvent | ReminderEvent | RecallEvent | RepairEvent | FallbackEvent | UsageEvent | StoreErrorEvent;

/** It never throws. */
export type Emit = (event: LeantailEvent) => void;

export const whose = ({ id, label, user }: { id?: string; label?: string; user?: string } = {}): Whose => ({
  sessionId: label ?? id,
  user,
});

export const causeOf = (error: unknown): FallbackEvent["cause"] => (isUnavailable(error) ? "store" : "bug");

/** In milliseconds. Unlike `performance.now()`, it reads the same on every thread. */
export const readClock = (): number => performance.timeOrigin + performance.now();
