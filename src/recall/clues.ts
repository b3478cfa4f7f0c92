import { subwordsOf, termFor } from "../store/index/terms.ts";
import { isFiller, wordsIn } from "../transcript/words.ts";
import { lastOfEach } from "../util/lists.ts";
import { slice } from "../util/text.ts";

const MOST_TERMS = 64;
const FEW_WORDS = 3;
const MOST_LITERALS = 4;
const LITERAL_LENGTH = 200;

/** Something that a query asks for: a word, by its stem, or a literal piece of text. */
export interface Clue {
  /** As it was typed. */
  text: string;
  /** Unset for a literal. */
  term?: string;
  isSubword?: boolean;
  /** The rarer, the greater. It is 0 where nothing matches. */
  weight: number;
}

export function wordClues(phrase: string): Clue[] {
  const all = wordsIn(phrase).slice(0, MOST_TERMS * 4);
  // A short query is meant word for word.
  const telling = all.length > FEW_WORDS ? all.filter((word) => !isFiller(word)) : [];
  const words = telling.length ? telling : all;
  const clues = [
    ...words.map((text): Clue => ({ text, term: termFor(text), weight: 0 })),
    ...words.flatMap(subwordsOf).map((text): Clue => ({ text, term: termFor(text), isSubword: true, weight: 0 })),
  ];
  return lastOfEach(clues.reverse(), ({ term }) => term)
    .reverse()
    .slice(0, MOST_TERMS);
}

/** The index knows words alone. Punctuation (`#123`, `don't`) and parts of words take a look at the text. */
export function literalClues(phrase: string, found: Set<string | undefined>): Clue[] {
  const pieces = phrase.split(/\s+/);
  // In a sentence, the mark after a word is not part of it.
  const bare = pieces.length > 1 ? pieces.map((piece) => piece.replace(/(?<=[\p{L}\p{N}])[?,.:!]$/u, "")) : pieces;
  // The filler words are not looked up, but they still tell a quoted sentence from others with its remaining words.
  const quoted = wordsIn(phrase).some(isFiller) && pieces.length > FEW_WORDS ? [phrase] : [];
  // A database ignores the case of ASCII letters alone.
  const lowered = bare.filter((piece) => /(?![A-Z])\p{Lu}/u.test(piece)).map((piece) => piece.toLowerCase());
  return [...new Set([...quoted, ...bare, ...lowered])]
    .filter(
      (piece) =>
        /[^\p{L}\p{N}_]/u.test(piece) || wordsIn(piece).some((word) => !isFiller(word) && !found.has(termFor(word))),
    )
    .slice(0, MOST_LITERALS)
    .map((piece) => ({ text: slice(piece, 0, LITERAL_LENGTH), weight: 0 }));
}
