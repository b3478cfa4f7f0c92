import { stemmer } from "stemmer";
import { pairs, RUN } from "../../core/transcript/words.ts";

// Stored indexes depend on every rule in this file, and on the version of the stemmer. To change one takes a migration.

const SUBWORD = /[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+/g;
const AFTER_ESCAPE = /\\[nrt](\w{1,80})/g;
/** A terminal's code for a colour or for clearing a line, as it is or as JSON writes it. Its last letter would join the next word. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: a terminal code opens with one.
const TERMINAL_CODE = /(?:\u001b|\\u001b)\[[\d;]{0,20}[mK]/g;
/** In text that is all ASCII, this finds what `RUN` does, and much faster. */
const ASCII_WORD = /\w{1,80}/g;
const BEYOND_ASCII = /[\u0080-\uffff]/;
const MOST_REMEMBERED = 100_000;

export function termFor(word: string): string {
  // People often type "café" without its accent.
  const lower = word
    .toLowerCase()
    .normalize("NFD")
    .replace(/(?<=[a-z])\p{M}+/gu, "")
    .normalize("NFC");
  return /^[a-z]{3,30}$/.test(lower) ? stemmer(lower) : lower;
}

/** The words that an identifier is made of, such as "refresh" in `rotateRefreshToken`. */
export const splitSubwords = (word: string): string[] =>
  (word.match(SUBWORD) ?? []).filter((subword) => subword.length > 2 && subword !== word);

/** It notes the last list that it was put on, which is faster than to look it up in a set for each word. */
interface Term {
  text: string;
  lastIn?: string[];
}

export type TermReader = (text: string) => string[];

/** Returns a function that gives a text's index terms, each once. It caches each word's terms, as words recur between passages. */
export function createTermReader(): TermReader {
  const ofWords = new Map<string, Term[]>();
  const ofTexts = new Map<string, Term>();
  const intern = (text: string) => ofTexts.get(text) ?? (ofTexts.set(text, { text }).get(text) as Term);
  return (given) => {
    const text = given.replace(TERMINAL_CODE, "");
    if (ofTexts.size + ofWords.size > MOST_REMEMBERED) for (const known of [ofWords, ofTexts]) known.clear();
    const terms: string[] = [];
    const add = (term: Term) => {
      if (term.lastIn !== terms) terms.push(term.text);
      term.lastIn = terms;
    };
    const addWord = (word: string) => {
      let own = ofWords.get(word);
      if (!own) {
        own = [word, ...splitSubwords(word)].map(termFor).map(intern);
        ofWords.set(word, own);
      }
      for (const term of own) add(term);
    };
    if (!BEYOND_ASCII.test(text)) for (const word of text.match(ASCII_WORD) ?? []) addWord(word);
    else
      for (const [run, unspaced] of text.matchAll(RUN)) {
        if (!unspaced) addWord(run);
        else for (const term of [...run, ...pairs([...run])]) add(intern(term));
      }
    // In JSON a line break is `\n`, which would hide the word after it.
    for (const [, word = ""] of text.matchAll(AFTER_ESCAPE)) addWord(word);
    return terms;
  };
}

/**
 * Echoes (see `isEcho`) are indexed under marked terms, so that copies of a system prompt cannot crowd out other hits.
 */
export const echoTerm = (term: string): string => `·${term}`;
