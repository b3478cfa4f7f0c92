import { createPlacer, escapeRegExp, withoutColour } from "../../base/text.ts";
import { isFiller, pairs, RUN, withoutEndMarks, wordsIn } from "../../core/transcript/words.ts";
import { createTermReader, termFor } from "../../store/index/terms.ts";

// How a text matches a query, for people. The dashboard runs this in the browser, so it imports nothing of Node's.

const MOST_PIECES = 64;
const LINK_LENGTH = 400;
/** How far past its start a search hit reaches. */
const HIT_LENGTH = 1500;
/** People put quotation marks round what they look for, and the text need not have them. */
const QUOTED = /(?<=^|\s)["“„«'‘`]([^\n]{1,1000}?)["”“»'’`](?=[?,.!]?(?:\s|$))/g;

export type Range = [start: number, end: number];

/** One word of a query, or one literal such as a path. */
interface Piece {
  text: string;
  terms: string[];
  /** It has punctuation, so it must stand in the text as it is. */
  isLiteral: boolean;
  pattern: RegExp;
}

function toPattern(piece: string): RegExp {
  // A number is not found inside a longer one, and a keyboard has only the straight quotes.
  if (/^\d+$/.test(piece)) return new RegExp(`(?<!\\d)${piece}(?!\\d)`, "g");
  const source = escapeRegExp(piece)
    .replace(/['‘’ʼ]/g, "['‘’ʼ]")
    .replace(/["“”„]/g, '["“”„]');
  return new RegExp(source, "giu");
}

function splitQuery(query: string): Piece[] {
  const plain = withoutColour(query).trim().replace(QUOTED, "$1");
  const bare = withoutEndMarks(plain.split(/\s+/, MOST_PIECES).filter(Boolean));
  const telling = bare.filter((text) => !isFiller(text));
  return [...new Set(telling.length ? telling : bare)].map((text) => ({
    text,
    terms: wordsIn(text).map(termFor),
    isLiteral: /[^\p{L}\p{M}\p{N}_]/u.test(text),
    pattern: toPattern(text),
  }));
}

/** The words and literals of the query that the text does not hold. A word counts in any of its forms. */
export function lackedBy(text: string, query: string): string[] {
  const plain = withoutColour(text);
  const held = new Set(createTermReader()(plain));
  const isHeld = ({ pattern, terms, isLiteral }: Piece) =>
    plain.search(pattern) >= 0 || (!isLiteral && terms.every((term) => held.has(term)));
  return splitQuery(query)
    .filter((piece) => !isHeld(piece))
    .map((piece) => piece.text);
}

/** A place where a word or a literal of a query stands. */
export interface Match {
  piece: string;
  start: number;
  end: number;
}

/** Every match in a text without colour codes, by its start. A literal that is absent is matched by its words. */
function listMatches(text: string, query: string): Match[] {
  const found: Match[] = [];
  const add = (piece: string, start: number, { length }: string) => found.push({ piece, start, end: start + length });
  const wanted = new Map<string, string[]>();
  for (const { text: piece, terms, isLiteral, pattern } of splitQuery(query)) {
    const before = found.length;
    // One or two Latin letters would match inside most words.
    if (!/^[a-z]{1,2}$/i.test(piece))
      for (const { index, 0: match } of text.matchAll(pattern)) add(piece, index, match);
    if (found.length === before || (!isLiteral && terms.length === 1))
      for (const term of terms) wanted.set(term, [...(wanted.get(term) ?? []), piece]);
  }
  const termsIn = createTermReader();
  for (const { 0: run, 1: unspaced, index } of wanted.size ? text.matchAll(RUN) : [])
    for (const term of unspaced ? new Set(pairs([...run])) : termsIn(run))
      for (const piece of wanted.get(term) ?? []) {
        if (!unspaced) add(piece, index, run);
        else for (let at = run.indexOf(term); at >= 0; at = run.indexOf(term, at + 1)) add(piece, index + at, term);
      }
  return found.sort((a, b) => a.start - b.start);
}

/** The ranges in order, with those that touch made one. */
export function joinRanges(ranges: Range[]): Range[] {
  const joined: Range[] = [];
  for (const [start, end] of ranges.toSorted(([a], [b]) => a - b)) {
    const last = joined.at(-1);
    if (last && start <= last[1]) last[1] = Math.max(last[1], end);
    else joined.push([start, end]);
  }
  return joined;
}

/** Where the query matches a text without colour codes. */
export const findMatches = (text: string, query: string): Range[] =>
  joinRanges(listMatches(text, query).map(({ start, end }) => [start, end]));

/** A Markdown link often has a name twice, and a reader sees only the one in its label. */
function repeatsLabel(text: string, { start, end }: Match): boolean {
  const before = text.slice(Math.max(0, start - LINK_LENGTH), start);
  const label = before.includes("](") ? /\[([^[\]]*)\]\([^()\s]*$/.exec(before)?.[1] : undefined;
  return label?.includes(text.slice(start, end)) ?? false;
}

/**
 * The passage that a query means: the shortest stretch that has all of the query that the text has, as one match for
 * each word or literal. There are several where they are equally short.
 */
export function findPassages(text: string, query: string): Match[][] {
  const [plain, lacked] = [withoutColour(text), lackedBy(text, query)];
  const matches = listMatches(plain, query).filter((one) => !lacked.includes(one.piece) && !repeatsLabel(plain, one));
  const needed = new Set(matches.map(({ piece }) => piece)).size;
  const latest = new Map<string, Match>();
  let [passages, shortest]: [Match[][], number] = [[], Infinity];
  for (const match of matches) {
    // A map keeps the order of insertion, so its first match is the earliest.
    latest.delete(match.piece);
    latest.set(match.piece, match);
    const length = match.start - (latest.values().next().value ?? match).start;
    if (latest.size < needed || length > shortest) continue;
    if (length < shortest) [passages, shortest] = [[], length];
    passages.push([...latest.values()]);
  }
  const place = createPlacer(text);
  return passages.map((passage) =>
    passage.map(({ piece, start, end }) => ({ piece, start: place(start), end: place(end - 1) + 1 })),
  );
}

/** Where the query's passage starts: within the hit at `offset` if that is given, and else anywhere. */
export function findPassageStart(text: string, query = "", offset = 0): number {
  const [[first] = []] = query ? findPassages(offset ? text.slice(offset, offset + HIT_LENGTH) : text, query) : [];
  return offset + (first?.start ?? 0);
}
