import { sum } from "../../base/lists.ts";
import { PASSAGE_LENGTH } from "../../store/index/passages.ts";
import type { Posting } from "../../store/store.ts";
import type { Clue } from "./clues.ts";

const SAID_WEIGHT = 2;
export const EVERY_WORD_WEIGHT = 2;
/**
 * A passage of conversation gains this share of the score of a matching passage next to it. A conversation stays on its
 * subject for a while, and an answer need not repeat the words of its question.
 */
const CONTEXT_SHARE = 0.25;
const NEAR_ORIGINALS = 24;
const ECHO_WEIGHT = 0.3;
/** BM25's `b` times `k1 / (k1 + 1)`: how much a short passage gains over a long one with the same words. */
const LENGTH_WEIGHT = 0.42;

export interface Candidate extends Posting {
  echo: boolean;
  clues: Set<Clue>;
  /** The score that this passage gains from matches in the conversation just before and after it. */
  context: number;
}

/** The factor by which a passage's score is multiplied, for its kind and its length. */
export function passageWeight({ said, echo }: Pick<Candidate, "said" | "echo">, length: number): number {
  const kind = echo ? ECHO_WEIGHT : said ? SAID_WEIGHT : 1;
  return kind / (1 - LENGTH_WEIGHT + LENGTH_WEIGHT * Math.min(1.25, length / PASSAGE_LENGTH));
}

/**
 * Sorts candidates, best first, using only what the index holds: their text has not been read yet. Among passages that
 * differ only in their numbers, each older one scores less.
 */
export function likeliestFirst(candidates: Candidate[], clues: Clue[]): Candidate[] {
  const matched = clues.filter(({ weight }) => weight > 0);
  const scored = candidates
    .sort((a, b) => b.holding - a.holding || (b.start ?? 0) - (a.start ?? 0))
    .map((candidate) => {
      const held = sum(candidate.clues, ({ weight, term }) => (term ? weight : 3 * weight));
      return { candidate, score: held * passageWeight(candidate, candidate.length ?? PASSAGE_LENGTH) };
    });
  const said = scored.filter(({ candidate }) => candidate.said && candidate.start !== undefined);
  for (const [index, later] of said.entries()) {
    const earlier = said[index + 1];
    if (!earlier || !follows(later.candidate, earlier.candidate)) continue;
    later.candidate.context += CONTEXT_SHARE * earlier.score;
    earlier.candidate.context += CONTEXT_SHARE * later.score;
  }

  const copies = new Map<string, number>();
  for (const one of scored) {
    const { shape, echo, context, clues: own } = one.candidate;
    const key = `${shape} ${echo} ${matched.map((clue) => Number(own.has(clue))).join("")}`;
    const before = copies.get(key) ?? 0;
    copies.set(key, before + 1);
    const whole = matched.every((clue) => !clue.term || own.has(clue)) ? EVERY_WORD_WEIGHT : 1;
    one.score = (one.score * whole + context) / (1 + before / 3);
  }
  return scored.sort((a, b) => b.score - a.score).map(({ candidate }) => candidate);
}

/** Whether a passage is the next in the same message, or opens one of the next few messages. */
function follows(later: Candidate, { holding, start = 0, length = 0 }: Candidate): boolean {
  if (later.holding === holding) return later.start === start + length;
  return later.start === 0 && later.holding - holding <= NEAR_ORIGINALS;
}
