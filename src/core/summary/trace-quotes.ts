import { createPlacer, withoutColour } from "../../base/text.ts";
import { remember } from "../transcript/notes.ts";
import type { Original } from "../transcript/transcript.ts";

/** A part of a view's text, with the originals that it was written from. */
export interface Written {
  text: string;
  from?: Original[];
  /** Set where its pieces have sources of their own. They stand in its text in this order. */
  pieces?: Written[];
}

export const joinWritten = (lines: Written[]): string => lines.map(({ text }) => text).join("\n");

/** The characters of a view's text from `at` on, which show those of an original from `start` to `end`. */
export interface Quote {
  at: number;
  length: number;
  original: Original;
  start: number;
  end: number;
}

/** Our own frames, marks of omission and counts of repeats. */
const OURS = /<\/?[a-z]+_(?:text|message)\b[^<>\n]{0,200}>|\[… [^\]\n]{1,120}\]|[…⋮]| ×\d+$|$/g;
const WORD = /[\p{L}\p{N}]+/gu;
/** A view may drop markup and spacing between two words, and may undo JSON's escapes. */
const BETWEEN_WORDS = /(?:\\[nrt]|[^\p{L}\p{N}]){0,400}/uy;
/** Fewer letters could match by chance, unless their place speaks for them. */
const LEAST_LETTERS = 12;
/** The most that a view drops in the middle of a quotation, such as a link's target or a line's number. */
const MOST_DROPPED = 400;
const MOST_VERBATIM = 60;
const MOST_TRIES = 300;
/** A search for a rare word reads a whole source. After this many, a piece is sought only near its last quote and at the ends. */
const MOST_WHOLE_SEARCHES = 40;
const NEAR = 50_000;

/** A colour may change inside a word, so a source is searched without its colours. */
const plainOf = remember(({ part }: Original) => withoutColour(part.text));
const placerOf = remember(({ part }: Original) => createPlacer(part.text));

/** Finds, for each piece of a text, the characters of its own sources that it shows. */
export function traceQuotes(text: string, written: Written[]): Quote[] {
  let next = 0;
  return written
    .flatMap((one) => one.pieces ?? one)
    .flatMap(({ text: piece, from = [] }) => {
      const at = text.indexOf(piece, next);
      if (at < 0) return [];
      next = at + piece.length;
      return from.length ? tracePiece(piece, at, from) : [];
    })
    .map((quote) => {
      const place = placerOf(quote.original);
      return { ...quote, start: place(quote.start), end: place(quote.end - 1) + 1 };
    });
}

function tracePiece(piece: string, offset: number, sources: Original[]): Quote[] {
  const quotes: Quote[] = [];
  let [next, searches] = [0, 0];
  for (const mark of piece.matchAll(OURS)) {
    const index = next;
    next = mark.index + mark[0].length;
    const words = [...piece.slice(index, mark.index).matchAll(WORD)];
    for (let first = 0; first < words.length; ) {
      const reach = searches++ < MOST_WHOLE_SEARCHES ? Infinity : NEAR;
      const opening = words[first] as RegExpExecArray;
      const find = (needle: string) => findLongestRun(sources, { needle, words, first, last: quotes.at(-1), reach });
      // Most lines stand in their source to the letter, and a first word alone would lead to many false places.
      const [line = ""] = opening.input.slice(opening.index, opening.index + MOST_VERBATIM).split("\n", 1);
      const run = (line.length >= LEAST_LETTERS * 2 && find(line.trimEnd())) || find(opening[0]);
      const closing = run && words[first + run.words - 1];
      const length = closing ? closing.index + closing[0].length - opening.index : 0;
      const isCode = opening.input[opening.index - 1] === "`" && opening.input[opening.index + length] === "`";
      if (run && (run.letters >= LEAST_LETTERS || run.words === words.length || isCode || goesOn(run, quotes.at(-1)))) {
        const { original, start, end } = run;
        quotes.push({ at: offset + index + opening.index, length, original, start, end });
        first += run.words;
      } else first++;
    }
  }
  return quotes;
}

type Run = ReturnType<typeof follow> & Pick<Quote, "original" | "start"> & { isWholeWords: boolean };

/** Whether it opens its source, or closely follows the last quotation of it. */
function goesOn({ original, start, isWholeWords }: Run, last: Quote | undefined): boolean {
  if (!isWholeWords) return false;
  if (last?.original === original) return last.end <= start && start <= last.end + MOST_DROPPED;
  return start === plainOf(original).search(WORD);
}

const isInsideWord = (text: string, at: number) => at > 0 && /^[a-z\d]{2}/i.test(text.slice(at - 1, at + 1));

/** The place that has the most of these words in a row. A text is quoted in its order, so the search starts after the last quote. */
function findLongestRun(
  sources: Original[],
  {
    needle,
    words,
    first,
    last,
    reach,
  }: { needle: string; words: RegExpExecArray[]; first: number; last?: Quote; reach: number },
) {
  let best: Run | undefined;
  for (const original of sources) {
    const text = plainOf(original);
    const places = last?.original === original ? [last.end, 0] : [0];
    for (const from of text.length > reach ? [...places, text.length - reach] : places) {
      const within = text.slice(0, from + reach);
      let start = within.indexOf(needle, from);
      for (let tries = 0; start >= 0 && tries < MOST_TRIES; tries++, start = within.indexOf(needle, start + 1)) {
        const run = follow(text, start, words, first);
        const isWholeWords = !isInsideWord(text, start) && !isInsideWord(text, run.end);
        const lead = run.words - (best?.words ?? 0);
        if (lead > 0 || (!lead && isWholeWords && best?.isWholeWords === false))
          best = { ...run, original, start, isWholeWords };
        if (isWholeWords && first + run.words === words.length) return best;
      }
    }
  }
  return best;
}

function follow(text: string, start: number, words: RegExpExecArray[], first: number) {
  const run = { words: 0, letters: 0, end: start };
  for (
    let at = start, word = words[first]?.[0];
    word && text.startsWith(word, at);
    word = words[first + run.words]?.[0]
  ) {
    run.words++;
    run.letters += word.length;
    BETWEEN_WORDS.lastIndex = run.end = at + word.length;
    BETWEEN_WORDS.test(text);
    at = BETWEEN_WORDS.lastIndex;
  }
  return run;
}
