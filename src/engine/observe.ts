import { type Usage, wholeCounts } from "../formats/codec.ts";
import { calibrate } from "../policy/record.ts";
import { errorMessage, isUnavailable } from "../util/errors.ts";
import type { Engine, View } from "./engine.ts";

/** Records what the provider reported for a view. A side request is billed too, though its view is not stored. */
export async function observeUsage(
  engine: Engine,
  { view, usage: reported, side }: { view: Omit<View<unknown>, "request">; usage: Usage; side?: boolean },
): Promise<void> {
  const { id, sessionId, model, at, stats } = view;
  const usage = wholeCounts(reported);
  if (!usage.promptTokens || (stats.mode === "off" && engine.config.mode === "off")) return;
  const calibration = calibrate({ estimated: stats.tokensAfter / stats.calibration, reported: usage.promptTokens });
  try {
    await engine.store.observe({ sessionId, bill: { view: side ? undefined : id, model, at, ...usage }, calibration });
  } catch (error) {
    if (!isUnavailable(error)) throw error;
    engine.warn(`${errorMessage(error)}; usage goes unrecorded`);
  }
}
