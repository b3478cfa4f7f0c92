import type { Posting } from "../../store/store.ts";

/**
 * A passage of conversation gains this share of the score of a matching passage next to it. A conversation stays on its
 * subject for a while, and an answer need not repeat the words of its question.
 */
const CONTEXT_SHARE = 0.25;
const NEAR_ORIGINALS = 24;

/** The passages, newest first, each with what it gains from those of them that were said just before and after it. */
export function withContext<Scored extends { candidate: Posting; score: number }>(passages: Scored[]): Scored[] {
  const scored = passages
    .toSorted(({ candidate: a }, { candidate: b }) => b.holding - a.holding || (b.start ?? 0) - (a.start ?? 0))
    .map((passage) => ({ passage, gain: 0 }));
  const said = scored.filter(({ passage: { candidate } }) => candidate.said && candidate.start !== undefined);
  for (const [index, later] of said.entries()) {
    const earlier = said[index + 1];
    if (!earlier || !follows(later.passage.candidate, earlier.passage.candidate)) continue;
    later.gain += CONTEXT_SHARE * earlier.passage.score;
    earlier.gain += CONTEXT_SHARE * later.passage.score;
  }
  return scored.map(({ passage, gain }) => ({ ...passage, score: passage.score + gain }));
}

/** Whether a passage is the next in the same message, or opens one of the next few messages. */
function follows(later: Posting, { holding, start = 0, length = 0 }: Posting): boolean {
  if (later.holding === holding) return later.start === start + length;
  return later.start === 0 && later.holding - holding <= NEAR_ORIGINALS;
}
