import { modelProfile } from "../../base/config/models.ts";
import { type Config, DEFAULT_THRESHOLD } from "../../base/config/schema.ts";
import { clamp } from "../../base/lists.ts";

export interface Budgets {
  contextLength: number;
  /** The size of view at which a cut is forced. */
  thresholdTokens: number;
  tailTokens: number;
  /** How far protected messages may extend the tail. */
  tailCeiling: number;
}

const LEAN_TAIL = { share: 0.025, least: 10_000, most: 25_000 };
const SMALL_WINDOW_SHARE = 1 / 3;
const CEILING = 1.5;
/** The default threshold rises to give the history this many tokens, as far as the window has them. */
const WORKING_ROOM = 32_000;

/**
 * The most that a view leaves free for the reply: a quarter of the window, or half of what the system prompt and the
 * tools leave of it. `fixed` is their size.
 */
export const shareForReply = (contextLength: number, fixed: number): number =>
  clamp((contextLength - fixed) / 2, 0, contextLength / 4);

/**
 * A pure function of the settings, the model and the size of the system prompt and the tools, so a model switch cannot
 * leave a stale figure behind.
 */
export function budgetsFor(model: string, config: Config, knownWindow = Infinity, fixed = 0): Budgets {
  const { tail_mode, threshold, threshold_tokens = Infinity, model_thresholds, target_ratio } = config.compression;
  const contextLength = Math.min(modelProfile(model, config).contextLength, knownWindow);
  const [own] = Object.entries(model_thresholds)
    .filter(([part]) => model.includes(part))
    .sort(([a], [b]) => b.length - a.length);
  const share = own?.[1] ?? threshold;
  const workable = Math.min(fixed + WORKING_ROOM, contextLength - shareForReply(contextLength, fixed));
  const least = !own && threshold === DEFAULT_THRESHOLD ? workable : 0;
  const thresholdTokens = Math.min(Math.round(Math.max(contextLength * share, least)), threshold_tokens);
  const lean = clamp(contextLength * LEAN_TAIL.share, LEAN_TAIL.least, LEAN_TAIL.most);
  const tailTokens = Math.round(
    tail_mode === "lean" ? Math.min(lean, contextLength * SMALL_WINDOW_SHARE) : thresholdTokens * target_ratio,
  );
  return { contextLength, thresholdTokens, tailTokens, tailCeiling: Math.round(tailTokens * CEILING) };
}
