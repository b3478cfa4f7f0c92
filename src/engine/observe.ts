import { settingsIn } from "../base/config/projects.ts";
import { errorMessage, isUnavailable } from "../base/errors.ts";
import { learnFromUsage } from "../core/policy/calibration.ts";
import { type Usage, wholeCounts } from "../formats/codec.ts";
import type { Engine, View } from "./engine.ts";

interface Report {
  view: Omit<View<unknown>, "request">;
  usage: Usage;
  /** The usage adds up several rounds of the provider's own tools. */
  isSum?: boolean;
  side?: boolean;
}

export function tellOfUsage({ emit }: Engine, model: string, usage: Usage): void {
  const { promptTokens, cacheReadTokens, cacheWriteTokens, outputTokens } = usage;
  emit?.({ type: "usage", model, promptTokens, cacheReadTokens, cacheWriteTokens, outputTokens });
}

/** Records what the provider reported for a view. A side request is billed too, though its view is not stored. */
export async function observeUsage(engine: Engine, report: Report): Promise<void> {
  const { view, usage: reported, isSum } = report;
  const side = report.side || view.continues;
  const { id, storedAs: sessionId = view.sessionId, model, at, stats, observed: before } = view;
  const usage = wholeCounts(reported);
  if (!usage.promptTokens) return;
  tellOfUsage(engine, model, usage);
  if (stats.mode === "off" && settingsIn(engine.config, view.folder).mode === "off") return;
  const sentWith = { estimated: stats.tokensAfter / stats.calibration, calibration: stats.calibration };
  const { isTruncated, ...learnt } = learnFromUsage({ usage, isSum, before, ...sentWith });
  if (isTruncated && !side)
    engine.warn(
      `the provider counts no more tokens for ${model} though the prompt has grown, so it may be dropping the prompt's start; raise the server's window, or set models.${model}.context_length to it`,
    );
  try {
    await engine.store.observe({ sessionId, bill: { view: side ? undefined : id, model, at, ...usage }, ...learnt });
  } catch (error) {
    if (!isUnavailable(error)) throw error;
    engine.warn(`${errorMessage(error)}; usage goes unrecorded`);
  }
}
