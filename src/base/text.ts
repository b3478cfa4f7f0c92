/** The nearest position at or before `index` that does not split a surrogate pair. */
export function boundaryAt(text: string, index: number): number {
  const position = Math.max(0, Math.min(Math.floor(index), text.length));
  return (text.codePointAt(position - 1) ?? 0) > 0xffff ? position - 1 : position;
}

/**
 * Like `String.slice`, but never splits a surrogate pair. Use it for every truncation: providers refuse half an emoji.
 */
export function slice(text: string, start: number, end = text.length): string {
  return text.slice(boundaryAt(text, start), boundaryAt(text, end));
}

export function clip(text: string, length: number): string {
  return text.length <= length ? text : `${slice(text, 0, length - 1)}…`;
}

export function oneLine(text: string, length: number): string {
  const start = slice(text.trimStart(), 0, length * 8);
  return clip(start.replace(/\s+/g, " ").trim(), length);
}

const SENTENCE_BREAK = /\n|(?<=[.!?]) |(?<=[。！？])/g;

/** At most `length` characters of the text, two thirds from its head, with `gap` in place of the rest. */
export function headAndTail(text: string, length: number, gap: (omitted: number, offset: number) => string): string {
  if (text.length <= length) return text;
  const [start, end] = [slice(text, 0, (length * 2) / 3), slice(text, text.length - length / 3)];
  // Each end stops between lines or sentences where it can, and else at a space: half a word could pass for a name.
  const reach = Math.min(300, Math.floor(length / 6));
  const near = (piece: string) =>
    [SENTENCE_BREAK, /\s/g].map((mark) => [...piece.matchAll(mark)]).find((found) => found.length) ?? [];
  const from = Math.max(0, start.length - reach);
  const [last, first] = [near(start.slice(from)).at(-1), near(end.slice(0, reach))[0]];
  const head = last ? start.slice(0, from + last.index) : start;
  const tail = first ? end.slice(first.index + first[0].length) : end;
  return `${head}\n${gap(text.length - head.length - tail.length, head.length)}\n${tail}`;
}

const NUMBER = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });

export const formatCount = (count: number): string => NUMBER.format(count);

export const plural = (count: number, noun: string): string => `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;

// biome-ignore lint/suspicious/noControlCharactersInRegex: colour codes start with the escape character
const COLOUR = /\u001b\[[\d;]{0,20}m/g;

export const withoutColour = (text: string): string => text.replace(COLOUR, "");

/** Gives the function that says where a character of the text without its colour codes stands in the text. */
export function createPlacer(text: string): (index: number) => number {
  let skipped = 0;
  const codes = Array.from(text.matchAll(COLOUR), ({ index, 0: code }) => {
    skipped += code.length;
    return { before: index + code.length - skipped, skipped };
  });
  let passed = 0;
  // The places are asked for nearly in order, so each search starts where the last one ended.
  return (index) => {
    while ((codes[passed - 1]?.before ?? 0) > index) passed--;
    while ((codes[passed]?.before ?? Infinity) <= index) passed++;
    return index + (codes[passed - 1]?.skipped ?? 0);
  };
}

/**
 * Replaces the JSON escapes `\n` and `\t` with spaces, so that their letter does not stick to the next word. It uses
 * `split` and `join` because `replace` takes gigabytes of memory on a text with millions of matches.
 */
export const withoutEscapedSpace = (text: string): string =>
  text.includes("\\") ? text.split(/\\[nt]/).join(" ") : text;

/** Only the letters and digits, in lower case, so that texts compare alike whatever their spacing and markup. */
export const keepLetters = (text: string): string =>
  // Unicode's classes are slow to match, and most text needs none.
  text.toLowerCase().replace(/[\u0080-\uffff]/.test(text) ? /[^\p{L}\p{N}]+/gu : /[^a-z\d]+/g, "");

/** Without the targets of Markdown links, which a summary shortens or moves. */
export const withoutLinkTargets = (text: string): string =>
  text.replace(/\]\([^()\s]{1,400}\)| \((?:https?:[^()\s]{1,400})\)/g, "");

export const escapeRegExp = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
