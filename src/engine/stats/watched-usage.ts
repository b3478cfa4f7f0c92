import { RECALL_TOOLS_TOKENS, type ViewFigures } from "../../core/policy/view-figures.ts";
import type { Usage } from "../../formats/codec.ts";
import { withFraming } from "./cost.ts";

/**
 * What the provider would have reported for a watched call's view. It starts from what it did report for the whole
 * history, and leaves out any recall, as nobody knows whether the model would have asked.
 */
export function watchedUsage(reported: Usage, entry: ViewFigures): Usage {
  const { whole, sent, turns, afterCut, recallTokens, reminded = 0 } = entry;
  const { promptTokens: all, cacheReadTokens: read, cacheWriteTokens: written, outputTokens } = reported;
  const scale = all / Math.max(1, withFraming(whole, turns?.whole));
  const tools = recallTokens ? 0 : RECALL_TOOLS_TOKENS;
  const promptTokens = Math.round(withFraming(sent, turns?.sent) * scale) + tools;
  // The system prompt stays cached through a cut. Between cuts, the view misses the cache by as much as the history did.
  const fixed = Math.min(read, (sent.fixed ?? 0) * scale + tools);
  const cached = afterCut || !read ? fixed : Math.max(fixed, promptTokens - (all - read) - reminded * scale);
  const cacheReadTokens = Math.round(Math.min(promptTokens, cached));
  const cacheWriteTokens = Math.round(((promptTokens - cacheReadTokens) * written) / Math.max(1, all - read));
  return { promptTokens, cacheReadTokens, cacheWriteTokens, outputTokens };
}
