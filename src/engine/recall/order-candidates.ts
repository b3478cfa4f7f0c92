import { sum } from "../../base/lists.ts";
import { PASSAGE_LENGTH } from "../../store/index/passages.ts";
import type { Posting } from "../../store/store.ts";
import type { Clue } from "./clues.ts";
import { sharePlaces } from "./share-places.ts";
import { withContext } from "./talk-context.ts";
import { severalCluesWeight } from "./weigh-clues.ts";

const SAID_WEIGHT = 1.9;
/** In a reminder, what the user said counts for this much more again: the rest of a conversation mostly restates it. */
const USER_WEIGHT = 1.3;
const ON_DATE_WEIGHT = 2;
export const EVERY_WORD_WEIGHT = 2;
const ECHO_WEIGHT = 0.3;
/** BM25's `b` times `k1 / (k1 + 1)`: how much a short passage gains over a long one with the same words. */
const LENGTH_WEIGHT = 0.35;

export interface Candidate extends Posting {
  echo: boolean;
  /** It was written on a date that the query names. */
  isOnDate?: boolean;
  /** The user wrote it, and the query is the user's too. */
  isAskers?: boolean;
  clues: Set<Clue>;
}

/** The factor by which a passage's score is multiplied, for its kind, its date and its length. */
export function passageWeight({ said, echo, isAskers, isOnDate }: Candidate, length: number): number {
  const source = echo ? ECHO_WEIGHT : said ? SAID_WEIGHT * (isAskers ? USER_WEIGHT : 1) : 1;
  return (
    (source * (isOnDate ? ON_DATE_WEIGHT : 1)) /
    (1 - LENGTH_WEIGHT + LENGTH_WEIGHT * Math.min(1.25, length / PASSAGE_LENGTH))
  );
}

/**
 * Sorts candidates, best first, using only what the index holds: their text has not been read yet. Among passages that
 * differ only in their numbers, each older one scores less.
 */
export function likeliestFirst(candidates: Candidate[], clues: Clue[]): Candidate[] {
  const matched = clues.filter(({ weight }) => weight > 0);
  const scored = withContext(
    candidates.map((candidate) => {
      const { clues: own, length = PASSAGE_LENGTH } = candidate;
      const held = sum(own, ({ weight, term }) => (term ? weight : 3 * weight)) * severalCluesWeight(own.size);
      const whole = matched.every((clue) => !clue.term || own.has(clue)) ? EVERY_WORD_WEIGHT : 1;
      return { candidate, score: held * whole * passageWeight(candidate, length) };
    }),
  );

  const copies = new Map<string, number>();
  for (const one of scored) {
    const { shape, echo, clues: own } = one.candidate;
    const key = `${shape} ${echo} ${matched.map((clue) => Number(own.has(clue))).join("")}`;
    const before = copies.get(key) ?? 0;
    copies.set(key, before + 1);
    one.score /= 1 + before / 3;
  }
  return sharePlaces(scored.sort((a, b) => b.score - a.score)).map(({ candidate }) => candidate);
}
