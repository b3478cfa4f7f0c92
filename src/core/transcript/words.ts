// Scripts that put no spaces between words.
const UNSPACED = "\\p{Script=Han}\\p{Script=Hiragana}\\p{Script=Katakana}\\p{Script=Hangul}\\p{Script=Thai}ー";
/** A word, or in its first group a run of unspaced text. */
export const RUN = new RegExp(`([${UNSPACED}]{1,256})|(?:(?![${UNSPACED}])[\\p{L}\\p{M}\\p{N}_]){1,80}`, "gu");

const STARTS_UNSPACED = new RegExp(`^[${UNSPACED}]`, "u");

/** Anything but ASCII, dashes, curly quotes, arrows and the lines of boxes. */
const MAY_HAVE_OTHER_LETTERS = /[\u0080-\u200f\u2030-\u218f\u2200-\u24ff\u2580-\uffff]/;

export function pairs(characters: string[]): string[] {
  return characters.slice(1).map((character, index) => `${characters[index]}${character}`);
}

/** The words of a text, as they are written. Unspaced text gives each pair of neighbouring characters. */
export function wordsIn(text: string): string[] {
  // Unicode's classes are slow to match, and most text has no letter that needs them.
  if (!MAY_HAVE_OTHER_LETTERS.test(text)) return text.match(/\w{1,80}/g) ?? [];
  return Array.from(text.matchAll(RUN), ([run, unspaced]) => {
    const characters = unspaced ? [...run] : [];
    return characters.length > 1 ? pairs(characters) : [run];
  }).flat();
}

/** Whether this is one of the pairs into which `wordsIn` splits unspaced text. Most of those span two words. */
export const isUnspaced = (word: string): boolean => STARTS_UNSPACED.test(word);

/** A word in lower case without its commonest endings, so that it can be found in a text as it stands. */
export const wordStart = (word: string): string =>
  word.toLowerCase().replace(/(?<=^[a-z]{4,20}?)(?:ing|ed|es|s|e)$/, "");

// Filler words in English and Chinese. Other languages have no list, but search gives common words little weight
// anyway.
const FILLER = new Set(
  [
    "a about after all an and are at be been before did do does for had has have how i in is it its me my of on or our",
    "say said so tell that the then this to told was we were what when where which who why with you your",
    "can could couldn didn does doesn ever isn many much other should their them there these they those wasn would",
    "according again also although am any as but by even from if into just some than though us very whom whose will",
    "什麼 什么 為什 为什 怎麼 怎么 怎樣 怎样 哪個 哪个 哪些 哪裡 哪里 是什 是哪",
  ].flatMap((words) => words.split(" ")),
);

/** Whether a word, such as "why" or "did", only shapes a question and says nothing about its subject. */
export const isFiller = (word: string): boolean => FILLER.has(word.toLowerCase());

/** In a query of several pieces, the mark that follows a word belongs to the sentence, and is not looked for. */
export const withoutEndMarks = (pieces: string[]): string[] =>
  pieces.length > 1 ? pieces.map((piece) => piece.replace(/(?<=[\p{L}\p{N}])[?,.:!？，。]$/u, "")) : pieces;
