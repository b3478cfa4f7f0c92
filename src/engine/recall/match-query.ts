import { escapeRegExp } from "../../base/text.ts";
import { isFiller, pairs, RUN, withoutEndMarks, wordsIn } from "../../core/transcript/words.ts";
import { createTermReader, termFor } from "../../store/index/terms.ts";

// How a text matches a query, for people. The dashboard runs this in the browser, so it imports nothing of Node's.

const MOST_PIECES = 64;

/** One word of a query, or one literal such as a path. */
interface Piece {
  text: string;
  terms: string[];
  /** It has punctuation, so it must stand in the text as it is. */
  isLiteral: boolean;
}

function splitQuery(query: string): Piece[] {
  const bare = withoutEndMarks(query.trim().split(/\s+/, MOST_PIECES).filter(Boolean));
  const telling = bare.filter((text) => !isFiller(text));
  return (telling.length ? telling : bare).map((text) => ({
    text,
    terms: wordsIn(text).map(termFor),
    isLiteral: /[^\p{L}\p{M}\p{N}_]/u.test(text),
  }));
}

/** The words and literals of the query that the text does not hold. A word counts in any of its forms. */
export function lackedBy(text: string, query: string): string[] {
  const [lower, held] = [text.toLowerCase(), new Set(createTermReader()(text))];
  const isHeld = ({ text: piece, terms, isLiteral }: Piece) =>
    lower.includes(piece.toLowerCase()) || (!isLiteral && terms.every((term) => held.has(term)));
  return splitQuery(query)
    .filter((piece) => !isHeld(piece))
    .map((piece) => piece.text);
}

/** Where the query matches, as ranges in order that do not touch. Of a literal that is absent, its words are marked. */
export function findMatches(text: string, query: string): [start: number, end: number][] {
  const found: [number, number][] = [];
  const wanted = new Set<string>();
  for (const { text: piece, terms, isLiteral } of splitQuery(query)) {
    const before = found.length;
    // One or two Latin letters would match inside most words.
    const places = /^[a-z]{1,2}$/i.test(piece) ? [] : text.matchAll(new RegExp(escapeRegExp(piece), "giu"));
    for (const { index, 0: match } of places) found.push([index, index + match.length]);
    if (!isLiteral || found.length === before) for (const term of terms) wanted.add(term);
  }
  const termsIn = createTermReader();
  for (const { 0: run, 1: unspaced, index } of wanted.size ? text.matchAll(RUN) : []) {
    if (!unspaced && termsIn(run).some((term) => wanted.has(term))) found.push([index, index + run.length]);
    for (const pair of unspaced ? pairs([...run]).filter((one) => wanted.has(one)) : [])
      for (let at = run.indexOf(pair); at >= 0; at = run.indexOf(pair, at + 1))
        found.push([index + at, index + at + pair.length]);
  }
  const joined: [number, number][] = [];
  for (const [start, end] of found.sort(([a], [b]) => a - b)) {
    const last = joined.at(-1);
    if (last && start <= last[1]) last[1] = Math.max(last[1], end);
    else joined.push([start, end]);
  }
  return joined;
}
