import { isClosedModel } from "../../base/config/model-terms.ts";
import { modelProfile } from "../../base/config/models.ts";
import type { Config } from "../../base/config/schema.ts";
import type { Correction, RequestRecord } from "./record.ts";

/** A wrong guess at a limit would cramp a session for good, while to find a right one again costs one refused request. */
const GUESS_LASTS_MS = 3_600_000;

type Learnt = Pick<RequestRecord, "window" | "statedWindow" | "sizeLimits" | "lapses" | "observed">;

/** The limits that a session's refusals and counts have shown, as far as they still hold. */
export function learntLimits(options: {
  model: string;
  config: Config;
  /** The record of the last request to this model. */
  before?: RequestRecord;
  correction?: Correction;
  /** The upstream has a private address. Unset where that is not known. */
  isNearby?: boolean;
  now: number;
}): Learnt {
  const { model, config, before, correction = {}, isNearby = true, now } = options;
  const stated = modelProfile(model, config).contextLength;
  // The user has set another window, or the server has been started with one.
  const isRestated = (before?.statedWindow ?? stated) !== stated;
  const observed = isRestated ? { count: before?.observed?.count, cached: before?.observed?.cached } : before?.observed;
  // A paid provider refuses a long prompt, so a count of its own that stalls is a mistake in counting.
  const mayDropInSilence = !isClosedModel(model) && (config.models[model]?.self_hosted ?? isNearby);
  const shown = correction.window ?? (mayDropInSilence ? observed?.window : undefined);
  const { window: windowLapses, size: sizeLapses } = before?.lapses ?? {};
  const holds = (lapsesAt = Infinity) => now < lapsesAt;
  const keptWindow = !isRestated && holds(windowLapses) ? before?.window : undefined;
  const keptSizes = holds(sizeLapses) ? before?.sizeLimits : undefined;
  const guessLapses = correction.isGuessedLimit ? now + GUESS_LASTS_MS : undefined;
  const lapses = {
    window: correction.window ? guessLapses : !shown && keptWindow ? windowLapses : undefined,
    size: (correction.sizeLimits && guessLapses) ?? (keptSizes && sizeLapses),
  };
  const window = shown ?? keptWindow;
  return {
    window,
    statedWindow: window && stated,
    observed,
    sizeLimits: correction.sizeLimits ? { ...keptSizes, ...correction.sizeLimits } : keptSizes,
    lapses: lapses.window || lapses.size ? lapses : undefined,
  };
}
