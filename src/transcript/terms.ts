// Scripts that put no spaces between words.
const UNSPACED = "\\p{Script=Han}\\p{Script=Hiragana}\\p{Script=Katakana}\\p{Script=Hangul}\\p{Script=Thai}ー";
const RUN = new RegExp(`([${UNSPACED}]{1,256})|(?:(?![${UNSPACED}])[\\p{L}\\p{M}\\p{N}_]){1,80}`, "gu");
const SUBWORD = /[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+/g;
const AFTER_ESCAPE = /\\[nrt](\w{1,80})/g;

// A stem is the start of its word, so it can be found in the text as it stands.
function stem(word: string): string {
  return word.toLowerCase().replace(/(?<=^[a-z]{4,20}?)(?:ing|ed|es|s|e)$/, "");
}

function pairs(characters: string[]): string[] {
  return characters.slice(1).map((character, index) => `${characters[index]}${character}`);
}

/** The terms that a query asks for. Unspaced text asks for each pair of neighbouring characters. */
export function queryTerms(query: string): string[] {
  const terms = Array.from(query.matchAll(RUN), ([run, unspaced]) => {
    const characters = [...run];
    return unspaced && characters.length > 1 ? pairs(characters) : [stem(run)];
  });
  return [...new Set(terms.flat())];
}

/** The terms that a text is indexed under: its words, and the parts of its identifiers. Stored indexes depend on this. */
export function indexTerms(text: string): string[] {
  const words = new Set<string>();
  const terms = new Set<string>();
  for (const [run, unspaced] of text.matchAll(RUN)) {
    if (!unspaced) words.add(run);
    else for (const term of [...run, ...pairs([...run])]) terms.add(term);
  }
  // In JSON a line break is `\n`, which would hide the word after it.
  for (const [, word = ""] of text.matchAll(AFTER_ESCAPE)) words.add(word);
  for (const word of words) {
    terms.add(stem(word));
    for (const subword of word.match(SUBWORD) ?? []) if (subword.length > 2) terms.add(stem(subword));
  }
  return [...terms];
}
