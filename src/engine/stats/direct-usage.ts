import type { ViewFigures } from "../../core/policy/view-figures.ts";
import type { Usage } from "../../formats/codec.ts";

/** About what an agent's own summary takes. A small one makes going direct look cheap, which understates the saving. */
export const SUMMARY_TOKENS = 4000;
/** A prompt under this share of the one before it shows that the agent compacted. */
export const COMPACTED_SHARE = 0.9;

/**
 * Follows what an agent would have sent without leantail, call by call. It is the whole history until that reaches the
 * size at which the agent compacts. The agent then pays for a summary, and goes on from that and its newest turn.
 */
export function createDirectAgent(): (untouched: Usage, figures: ViewFigures, compactsAt: number) => Usage[] {
  let [dropped, last] = [0, 0];
  return (untouched, { whole, added }, compactsAt) => {
    const { promptTokens: all, cacheReadTokens, cacheWriteTokens, outputTokens } = untouched;
    if (!all) return [];
    // The history has shrunk, so the real agent has compacted or gone back, and the one that is imagined starts again too.
    if (all < last * COMPACTED_SHARE) dropped = 0;
    last = all;
    const writtenShare = cacheWriteTokens / Math.max(1, all - cacheReadTokens);
    const call = (promptTokens: number, read: number, output: number): Usage => ({
      promptTokens,
      cacheReadTokens: read,
      cacheWriteTokens: Math.round((promptTokens - read) * writtenShare),
      outputTokens: output,
    });
    const fixed = whole.fixed ?? 0;
    const prompt = Math.max(0, all - dropped);
    const read = Math.min(prompt, Math.max(cacheReadTokens - dropped, Math.min(fixed, cacheReadTokens)));
    if (prompt < compactsAt) return [dropped ? call(prompt, read, outputTokens) : untouched];

    // In a history that is first seen, all of it counts as new, and the agent would keep only its end.
    const fresh = fixed + SUMMARY_TOKENS + Math.min(added, compactsAt / 4);
    dropped = Math.max(0, all - fresh);
    return [
      call(prompt, read, SUMMARY_TOKENS),
      call(all - dropped, Math.min(fixed, read, all - dropped), outputTokens),
    ];
  };
}
