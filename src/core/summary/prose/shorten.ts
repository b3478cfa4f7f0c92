import { slice } from "../../../base/text.ts";

export const OMITTED = "[…]";

// Matches the gap between two sentences. The full stop of a list number, an initial or "e.g." does not end a sentence.
const SENTENCE_END = /(?<=[^\s.]{3}[.!?…][)"'”`]?|[!?]) (?=[^\p{Ll}])|(?<=[。！？；])(?=[^\s。！？」）])/u;
const LINE_OR_CODE = /^```\n[\s\S]*?\n```$|^.+$/gm;
const NUMBERED = /^(?:\p{L}{1,10} )?\w{1,2}[.):] /u;
const BULLET = /^[-*•] /;
const INTRODUCES = /[:：]$/;

interface Sentence {
  text: string;
  line: number;
  /** The order in which sentences are chosen: the lowest first. */
  order: number;
}

export const sentencesIn = (line: string): string[] => line.split(SENTENCE_END);

/**
 * Shortens plain text to about `length` characters by dropping whole sentences. It keeps the first and the last
 * sentence, then the leading sentence of each numbered point and each paragraph. So every part of the text is still
 * represented, including the options that a short answer such as "do 2" refers to.
 */
export function shorten(text: string, length: number): string {
  if (text.length <= length) return text;
  const sentences = splitUp(text);
  const [first, last] = [sentences[0], sentences.at(-1)];
  if (!first || !last) return text;
  if (first.text.length > length) return `${truncateSentence(first.text, length)} ${OMITTED}`;
  last.order = 1;
  first.order = 0;

  const kept = new Set<Sentence>();
  let left = length;
  for (const [index, sentence] of [...sentences.entries()].sort(([, a], [, b]) => a.order - b.order)) {
    // A heading is kept only with the sentence after it. A numbered one can stand alone: it names an option or a
    // finding.
    const needsNext = index > 0 && INTRODUCES.test(sentence.text) && !NUMBERED.test(sentence.text);
    const added = sentences.slice(index, index + (needsNext ? 2 : 1)).filter((one) => !kept.has(one));
    const cost = added.reduce((total, one) => total + one.text.length + 1, 0);
    if (cost > left + 1) continue;
    left -= cost;
    for (const one of added) kept.add(one);
  }
  const pieces = sentences.map((sentence, index) => {
    const before = sentences[index - 1];
    if (kept.has(sentence)) return `${before?.line === sentence.line ? " " : "\n"}${sentence.text}`;
    return before && kept.has(before) ? ` ${OMITTED}` : "";
  });
  return pieces.join("").trim();
}

function splitUp(text: string): Sentence[] {
  return (text.match(LINE_OR_CODE) ?? []).flatMap((content, line) => {
    if (/^(?:```|\[[\d,]+ lines? of code)/.test(content)) return [{ text: content, line, order: 9 }];
    const leading = NUMBERED.test(content) ? 2 : BULLET.test(content) ? 4 : 3;
    return sentencesIn(content).map((one, place) => ({ text: one, line, order: place ? 4 + place : leading }));
  });
}

/** Cuts a sentence to `length` characters, at a comma or a space if there is one in its second half. */
function truncateSentence(sentence: string, length: number): string {
  const start = slice(sentence, 0, length);
  const end = Math.max(...[", ", "，", "、", " "].map((mark) => start.lastIndexOf(mark)));
  return end > length / 2 ? start.slice(0, end) : start;
}
