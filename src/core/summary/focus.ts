import { isFiller, wordStart, wordsIn } from "../transcript/words.ts";

const MOST_TERMS = 32;
/** Always the same function, so that what was written without a focus is known to hold still. */
const UNFOCUSED = () => 0;

/** Scores a text by the share of the focus's words that it holds. */
export function relevanceTo(focus = ""): (text: string) => number {
  const words = wordsIn(focus).filter((word) => !isFiller(word) && !/^(?:focus|keep)$/i.test(word));
  const terms = [...new Set(words.map(wordStart))].slice(0, MOST_TERMS);
  if (!terms.length) return UNFOCUSED;
  return (text) => {
    const lower = text.toLowerCase();
    return terms.filter((term) => lower.includes(term)).length / terms.length;
  };
}
