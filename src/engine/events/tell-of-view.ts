import { sum } from "../../base/lists.ts";
import type { Decision } from "../../core/policy/make-cut.ts";
import { tokensInReminders } from "../../core/policy/reminders.ts";
import type { Engine, View } from "../engine.ts";
import type { Reading } from "../read.ts";
import { type Whose, whose } from "./events.ts";

export const whoseRequest = ({ placement: { id, label }, call }: Reading): Whose =>
  whose({ id, label, user: call.caller.user });

/** Emits what a view does to its conversation. A side request or a trial does nothing to it, and watch mode only imagines. */
export function tellOfView(
  { emit }: Engine,
  reading: Reading,
  { decision, view, ms }: { decision: Decision; view: View<unknown>; ms: number },
): void {
  if (!emit || reading.kind === "side" || reading.call.guess === "trial") return;
  const [about, { format, model, stats }] = [whoseRequest(reading), view];
  const { cut, reason, mode, tokensBefore, tokensUncut, tokensAfter } = stats;
  if (cut !== "none" && reason) emit({ type: "cut", ...about, kind: cut, reason, tokensUncut, tokensAfter });
  const excerpts = mode ? 0 : sum(decision.added ?? [], ({ sources }) => sources.length);
  if (excerpts) {
    const tokens = Math.round(tokensInReminders(decision.added) * stats.calibration);
    emit({ type: "reminder", ...about, excerpts, tokens });
  }
  const [byClass, hasSummary] = [{ ...stats.byClass }, !mode && Boolean(decision.layout.compaction)];
  emit({ type: "view", ...about, format, model, ms, tokensBefore, tokensAfter, byClass, hasSummary });
}
