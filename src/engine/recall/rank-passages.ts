import { clamp, sum } from "../../base/lists.ts";
import { boundaryAt } from "../../base/text.ts";
import { describeMedia } from "../../core/transcript/media.ts";
import { wordStart } from "../../core/transcript/words.ts";
import { isEcho, isSaid, labelOfOriginal, PASSAGE_LENGTH, shapeOfText } from "../../store/index/passages.ts";
import { createTermReader } from "../../store/index/terms.ts";
import type { FoundOriginal } from "../../store/store.ts";
import { bestPassage, type Needle } from "./best-passage.ts";
import type { Clue } from "./clues.ts";
import { type Candidate, EVERY_WORD_WEIGHT, passageWeight } from "./order-candidates.ts";

/** The bonus for a word that appears exactly as it was typed, over one that only shares its stem. */
const AS_TYPED_SHARE = 0.15;
/** A short tool result ranks higher: it usually states an outcome, while a long one is usually a file or a listing. */
const SHORT_RESULT = { length: 1500, weight: 1.3 };
/** A long user message ranks lower: it is often a paste or a template, not the user's own words. */
const PASTE = { length: 2000, weight: 0.8 };
const IN_ORDER_WEIGHT = 1.5;
const FURTHER_PASSAGE_WEIGHT = 0.85;
/**
 * The most repeats that are counted for one line. A line such as a lone brace appears everywhere, and must not make its
 * whole passage look like a duplicate.
 */
const MOST_COPIES = 2;

export interface RankedPassage {
  /** The original without its text, which may be megabytes long. */
  original: Omit<FoundOriginal, "text">;
  holding: number;
  snippet: string;
  offset: number;
  /** The snippet's lines, which are compared to detect duplicate hits. */
  lines: string[];
  score: number;
}

/**
 * Gives the function that scores a candidate by its text, and cuts its snippet. A snippet of tool text runs at least
 * `reach` characters to each side of the match, past the ends of its passage.
 */
export function passageScorer(phrase: string, clues: Clue[], reach: number) {
  const termsIn = createTermReader();
  const found = clues.filter(({ weight }) => weight > 0);
  const needles = found.flatMap(({ text, term, weight }): Needle[] =>
    term && /^\w+$/.test(text)
      ? [
          { text: wordStart(text), weight },
          { text, weight, exact: true },
        ]
      : [{ text, weight }],
  );
  const inOrder = /\s/.test(phrase) ? phrase.toLowerCase() : undefined;
  if (inOrder) needles.push({ text: phrase, weight: 2 });

  return (candidate: Candidate, original: FoundOriginal): RankedPassage => {
    const { text: whole, ...rest } = original;
    const text = rest.mediaType ? describeMedia({ text: whole, mediaType: rest.mediaType, binary: true }) : whole;
    const said = isSaid(original);
    const [start, end] = snippetRange(text, rest.mediaType ? {} : candidate, needles, said ? 0 : reach);
    const snippet = text.slice(start, end);
    const shown = `${labelOfOriginal(original)}\n${snippet}`;
    const [terms, lower] = [new Set(termsIn(shown)), shown.toLowerCase()];
    const typed = new Set(shown.match(/\w+/g));
    const held = found.filter(({ term, text: given }) =>
      term ? terms.has(term) : lower.includes(given.toLowerCase()),
    );
    const weight = sum(held, (clue) => clue.weight * (typed.has(clue.text) ? 1 + AS_TYPED_SHARE : 1));
    const score =
      weight *
      passageWeight({ said: Number(said), echo: isEcho(original) }, candidate.length ?? snippet.length) *
      (original.kind === "result" && text.length <= SHORT_RESULT.length ? SHORT_RESULT.weight : 1) *
      (original.kind === "user" && text.length > PASTE.length ? PASTE.weight : 1) *
      (held.length === found.length ? EVERY_WORD_WEIGHT : 1) *
      (inOrder && lower.includes(inOrder) ? IN_ORDER_WEIGHT : 1);
    return {
      original: rest,
      holding: candidate.holding,
      snippet,
      offset: start,
      lines: wholeLines(text, start, end),
      score: score && score + candidate.context,
    };
  };
}

function snippetRange(
  text: string,
  { start, length = 0 }: Pick<Candidate, "start" | "length">,
  needles: Needle[],
  reach: number,
): [number, number] {
  const within = (from: number, to: number): [number, number] => [boundaryAt(text, from), boundaryAt(text, to)];
  if (start === undefined) {
    const size = PASSAGE_LENGTH * 1.25;
    const from = clamp(bestPassage(text, needles).middle - size / 2, 0, Math.max(0, text.length - size));
    return within(from, from + size);
  }
  if (!reach) return [start, start + length];
  const from = Math.max(0, start - reach / 2);
  const best = bestPassage(text.slice(from, start + length + reach / 2), needles);
  const middle = best.weight ? from + best.middle : start + length / 2;
  return within(Math.min(start, middle - reach), Math.max(start + length, middle + reach));
}

/**
 * Sorts passages, best first, and removes duplicates. A passage that differs from a better one only in its numbers is
 * kept, with a much lower score.
 */
export function bestFirst(passages: RankedPassage[]): RankedPassage[] {
  const byScore = (a: RankedPassage, b: RankedPassage) => b.score - a.score || b.holding - a.holding;
  const shown = new Set<string>();
  const timesShown = new Map<number, number>();
  const kept: RankedPassage[] = [];
  for (const passage of passages.filter(({ score }) => score > 0).sort(byScore)) {
    const { snippet, offset, original, lines } = passage;
    const siblings = kept.filter((other) => other.original.hash === original.hash);
    const overlap = (other: RankedPassage) =>
      Math.min(offset + snippet.length, other.offset + other.snippet.length) - Math.max(offset, other.offset);
    if (siblings.some((other) => overlap(other) >= snippet.length * 0.4)) continue;
    if (lines.length && lines.every((line) => shown.has(line))) continue;
    const shapes = lines.map(shapeOfText);
    const copies =
      sum(shapes, (shape) => Math.min(MOST_COPIES, timesShown.get(shape) ?? 0)) / Math.max(1, lines.length);
    for (const line of lines) shown.add(line);
    for (const shape of new Set(shapes)) timesShown.set(shape, (timesShown.get(shape) ?? 0) + 1);
    kept.push({ ...passage, score: (passage.score * FURTHER_PASSAGE_WEIGHT ** siblings.length) / (1 + copies ** 2) });
  }
  return kept.sort(byScore);
}

/**
 * A snippet's lines, without the line numbers that a read tool adds. If there are more than six, a first or last line
 * that the snippet holds only in part is left out.
 */
function wholeLines(text: string, start: number, end: number): string[] {
  const lines = text.slice(start, end).split("\n");
  const [cutsFirst, cutsLast] = [start > 0 && text[start - 1] !== "\n", end < text.length && text[end] !== "\n"];
  const whole = lines.length > 6 ? lines.slice(Number(cutsFirst), lines.length - Number(cutsLast)) : lines;
  return whole.map((line) => line.replace(/^ *\d{1,7}(?:\t|→)/, "").trim()).filter(Boolean);
}
