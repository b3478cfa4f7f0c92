import { settleLongCache } from "../core/policy/cache-habits.ts";
import { type Decision, keepCut, makeCut } from "../core/policy/make-cut.ts";
import type { Correction } from "../core/policy/record.ts";
import type { RequestState } from "../core/policy/request-state.ts";
import { settingsChangeView } from "../core/policy/settings-change.ts";
import { whenToCut } from "../core/policy/timing.ts";
import { describeSettings } from "../core/policy/view-settings.ts";

// The decide stage is pure, so replay calls it too. It has two halves, as only a new cut needs what is dear to find out.

/** It has a `reason` where a cut is due. */
type Plan = ReturnType<typeof whenToCut> & { state: RequestState; focus?: string };

/** `compress` is set where someone has asked for a compaction. */
export function planCut(
  state: RequestState,
  asked: { compress?: { focus?: string }; correction?: Correction } = {},
): Plan {
  const plan = { ...whenToCut(state, asked), state, focus: asked.compress?.focus };
  if (plan.reason !== "settings" || settingsChangeView(state)) return plan;
  const settled = { ...state, record: { ...state.record, ...describeSettings(state) } };
  return { ...whenToCut(settled, asked), state: settled };
}

/** Keeps the inherited cut, or makes a new one. For that, `times` says when each message was first seen. */
export function decide({ state, reason, rent, focus }: Plan, times: number[], narrative?: string): Decision {
  return settleLongCache(state, reason ? makeCut(state, { reason, focus, times, narrative }) : keepCut(state, rent));
}
