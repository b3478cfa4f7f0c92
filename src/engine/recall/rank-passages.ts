import { clamp, sum } from "../../base/lists.ts";
import { boundaryAt } from "../../base/text.ts";
import { describeMedia } from "../../core/transcript/media.ts";
import { wordStart } from "../../core/transcript/words.ts";
import { isEcho, isSaid, labelOfOriginal, PASSAGE_LENGTH, shapeOfText } from "../../store/index/passages.ts";
import type { OriginalKind } from "../../store/rows.ts";
import type { FoundOriginal } from "../../store/store.ts";
import { bestPassage, type Needle } from "./best-passage.ts";
import type { Clue } from "./clues.ts";
import { type Candidate, EVERY_WORD_WEIGHT, passageWeight } from "./order-candidates.ts";
import { sharePlaces } from "./share-places.ts";
import { withContext } from "./talk-context.ts";
import { clueWeigher } from "./weigh-clues.ts";

/** A short tool result ranks higher: it usually states an outcome, while a long one is usually a file or a listing. */
const SHORT_RESULT = { length: 1500, weight: 1.7 };
/** Longer tool text loses by this power of its length, as one of its many passages may match by chance. */
const LONG_TEXT_POWER = 0.15;
const LONG_REPLY_POWER = 0.2;
/** A short call ranks lower: it says little more than the heading of its result does. */
const SHORT_CALL = { length: 400, weight: 0.7 };
/** A long user message ranks lower: it is often a paste or a template, not the user's own words. */
const PASTE = { length: 2000, weight: 0.7 };
const IN_ORDER_WEIGHT = 1.5;
const FURTHER_PASSAGE_WEIGHT = 0.95;
/**
 * The most repeats that are counted for one line. A line such as a lone brace appears everywhere, and must not make its
 * whole passage look like a duplicate.
 */
const MOST_COPIES = 2;

export interface RankedPassage {
  /** The original without its text, which may be megabytes long. */
  original: Omit<FoundOriginal, "text">;
  candidate: Candidate;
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
  const found = clues.filter(({ weight }) => weight > 0);
  const weigh = clueWeigher(found);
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
    // An earlier search is short and has the query for its label, which must not lift it over what it found.
    const echo = isEcho(original);
    const label = echo ? "" : labelOfOriginal(original);
    const { held, weight } = weigh(snippet, label);
    const score =
      weight *
      passageWeight({ ...candidate, said: Number(said), echo }, candidate.length ?? snippet.length) *
      Math.min(originalWeight(original.kind, text.length), echo ? SHORT_CALL.weight : Infinity) *
      (held === found.length ? EVERY_WORD_WEIGHT : 1) *
      (inOrder && `${label}\n${snippet}`.toLowerCase().includes(inOrder) ? IN_ORDER_WEIGHT : 1);
    return {
      original: rest,
      candidate,
      snippet,
      offset: start,
      lines: wholeLines(text, start, end),
      score,
    };
  };
}

/** One of a long reply's many passages may match by chance. */
export const longReplyWeight = (length: number): number =>
  Math.min(1, (SHORT_RESULT.length / length) ** LONG_REPLY_POWER);

function originalWeight(kind: OriginalKind, length: number): number {
  if (kind === "user") return length > PASTE.length ? PASTE.weight : 1;
  if (kind === "assistant") return longReplyWeight(length);
  if (kind !== "result" && kind !== "call") return 1;
  if (length > SHORT_RESULT.length) return (SHORT_RESULT.length / length) ** LONG_TEXT_POWER;
  if (kind === "result") return SHORT_RESULT.weight;
  return length < SHORT_CALL.length ? SHORT_CALL.weight : 1;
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
  const byScore = (a: RankedPassage, b: RankedPassage) =>
    b.score - a.score || b.candidate.holding - a.candidate.holding;
  const shown = new Set<string>();
  const timesShown = new Map<number, number>();
  const kept: RankedPassage[] = [];
  for (const passage of withContext(passages.filter(({ score }) => score > 0)).sort(byScore)) {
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
  return sharePlaces(kept.sort(byScore));
}

export const withoutLineNumbers = (text: string): string => text.replace(/^ *\d{1,7}(?:\t|→)/gm, "");

/**
 * A snippet's lines, without the line numbers that a read tool adds. If there are more than six, a first or last line
 * that the snippet holds only in part is left out.
 */
function wholeLines(text: string, start: number, end: number): string[] {
  const lines = text.slice(start, end).split("\n");
  const [cutsFirst, cutsLast] = [start > 0 && text[start - 1] !== "\n", end < text.length && text[end] !== "\n"];
  const whole = lines.length > 6 ? lines.slice(Number(cutsFirst), lines.length - Number(cutsLast)) : lines;
  return whole.map((line) => withoutLineNumbers(line).trim()).filter(Boolean);
}
