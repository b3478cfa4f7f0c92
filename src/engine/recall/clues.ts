import { lastOfEach } from "../../base/lists.ts";
import { slice } from "../../base/text.ts";
import { isFiller, withoutEndMarks, wordsIn } from "../../core/transcript/words.ts";
import { splitSubwords, termFor } from "../../store/index/terms.ts";

const MOST_TERMS = 64;
const FEW_WORDS = 3;
const MOST_LITERALS = 4;
const LITERAL_LENGTH = 200;

/** Something that a query asks for: a word, by its stem, or a literal piece of text. */
export interface Clue {
  /** The word or literal as it stands in the query. */
  text: string;
  /** The word's stem, which is looked up in the index. Unset for a literal. */
  term?: string;
  isSubword?: boolean;
  /** How much a match is worth: more for a rarer clue, and 0 if nothing matches it. */
  weight: number;
}

export function wordClues(phrase: string): Clue[] {
  const all = wordsIn(phrase).slice(0, MOST_TERMS * 4);
  // Filler words such as "the" are dropped, except from a short query, where every word is likely to matter.
  const meaningful = all.length > FEW_WORDS ? all.filter((word) => !isFiller(word)) : [];
  const words = meaningful.length ? meaningful : all;
  const clues = [
    ...words.map((text): Clue => ({ text, term: termFor(text), weight: 0 })),
    ...words.flatMap(splitSubwords).map((text): Clue => ({ text, term: termFor(text), isSubword: true, weight: 0 })),
  ];
  return lastOfEach(clues.reverse(), ({ term }) => term)
    .reverse()
    .slice(0, MOST_TERMS);
}

/**
 * The pieces of a query that must be looked for in the stored text, because the index holds only whole words: those
 * with punctuation (`#123`, `don't`), and words that the index did not find, which may be parts of longer ones.
 */
export function literalClues(phrase: string, found: Set<string | undefined>): Clue[] {
  const pieces = phrase.split(/\s+/);
  const bare = withoutEndMarks(pieces);
  // The index is not asked for filler words, so the whole phrase is also tried as a literal. That tells a quoted
  // sentence apart from others that share its remaining words.
  const quoted = wordsIn(phrase).some(isFiller) && pieces.length > FEW_WORDS ? [phrase] : [];
  // The database ignores case only for ASCII letters, so a piece with other capitals is also tried in lower case.
  const lowered = bare.filter((piece) => /(?![A-Z])\p{Lu}/u.test(piece)).map((piece) => piece.toLowerCase());
  return [...new Set([...quoted, ...bare, ...lowered])]
    .filter(
      (piece) =>
        /[^\p{L}\p{N}_]/u.test(piece) || wordsIn(piece).some((word) => !isFiller(word) && !found.has(termFor(word))),
    )
    .slice(0, MOST_LITERALS)
    .map((piece) => ({ text: slice(piece, 0, LITERAL_LENGTH), weight: 0 }));
}
