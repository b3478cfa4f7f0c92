import { withoutEscapedSpace } from "../../base/text.ts";
import { type Original, originalsIn, type Transcript } from "../../core/transcript/transcript.ts";
import { findChanges } from "../../core/working-set/file-events.ts";

// A fact is an exact string that a recorded reply took from its history: a name, a path or a hash that it used, or a
// line that one of its edits replaced. Facts are deliberately found with other patterns than the engine's anchors,
// since sharing the patterns would bias the score in the engine's favour.

export interface Need {
  fact: string;
  /** The newest original that held it. */
  source: Original;
}

const LEAST_NAME = 8;
const LONG_WORD = new RegExp(`\\w[\\w./-]{${LEAST_NAME - 1},200}`, "g");
const LEAST_LINE = 24;
const QUERY_WORDS = 4;
const QUERY_REACH = 200;

const looksLikeIdentifier = (word: string) =>
  /[^\W_][_./]+[^\W_]/.test(word) || /[a-z][A-Z]/.test(word) || (/\d/.test(word) && /[a-z]/.test(word));

const wordsIn = (text: string) =>
  (withoutEscapedSpace(text).match(LONG_WORD) ?? []).map((word) =>
    "./-".includes(word.at(-1) ?? "") ? word.replace(/[./-]+$/, "") : word,
  );
const isName = (word: string) => word.length >= LEAST_NAME && looksLikeIdentifier(word);
const namesIn = (text: string) => wordsIn(text).filter(isName);

const distinctiveLines = (lines: string[]) =>
  lines.map((line) => line.trim()).filter((line) => line.length >= LEAST_LINE);
const withoutLinePrefix = (line: string) => line.replace(/^(?: *\d+(?:\t|→|:|\|)|[+-])/, "");
const linesIn = (text: string) => distinctiveLines(text.split("\n").map(withoutLinePrefix));
const isText = ({ part }: Original) => part.kind !== "media";

function usedBy({ part, call }: Original): string[] {
  if (part.kind === "text") return namesIn(part.text);
  if (part.kind !== "call" || !call) return [];
  const values = Object.values(part.input).map((value) => (typeof value === "string" ? value : JSON.stringify(value)));
  return [...values.flatMap(namesIn), ...distinctiveLines(findChanges(call).flatMap(({ replaced }) => replaced))];
}

/**
 * For each model call, the facts that its reply needed. `lengths` gives the number of messages in each call's request.
 */
export function findNeeds({ messages }: Transcript, lengths: number[]): Need[][] {
  const used = lengths.map((length, index) => {
    const reply = messages.slice(length, lengths[index + 1]).filter(({ role }) => role === "assistant");
    return [...new Set(originalsIn(reply).flatMap(usedBy))];
  });
  // Few of a history's facts are ever used, and only those are worth following.
  const holders = new Map<string, Original | undefined>(used.flat().map((fact) => [fact, undefined]));
  let learned = 0;
  return lengths.map((length, index) => {
    for (const original of originalsIn(messages.slice(learned, length)).filter(isText)) {
      const { text } = original.part;
      for (const word of wordsIn(text)) if (holders.has(word) && isName(word)) holders.set(word, original);
      for (const line of linesIn(text)) if (holders.has(line)) holders.set(line, original);
    }
    learned = length;
    return (used[index] ?? []).flatMap((fact) => {
      const source = holders.get(fact);
      return source ? [{ fact, source }] : [];
    });
  });
}

/** A text in a prompt. It has a hash where it is an original. */
export interface Shown {
  text: string;
  hash?: string;
}

export const toShown = (originals: Original[]): Shown[] =>
  originals.filter(isText).map(({ hash, part }) => ({ hash, text: part.text }));

export function lackingIn(shown: Shown[], needs: Need[]): Need[] {
  // A source that is shown is most often recent, and a fact that outlives its source is most often in the summary.
  return needs.filter(
    ({ fact, source }) =>
      !shown.findLast(({ hash }) => hash === source.hash) && !shown.some(({ text }) => text.includes(fact)),
  );
}

/**
 * Makes up the search query that a model might send if it half remembered where the fact was: the longest words near
 * the fact, but none from the fact itself. Returns "" if there are too few such words.
 */
export function queryFor({ fact, source: { part } }: Need): string {
  const start = part.text.indexOf(fact);
  const before = part.text.slice(Math.max(0, start - QUERY_REACH), start).replace(/^\w+/, "");
  const after = part.text.slice(start + fact.length, start + fact.length + QUERY_REACH).replace(/\w+$/, "");
  const words = [...new Set(`${before} ${after}`.match(/\w{4,}/g))].filter((word) => !fact.includes(word));
  if (words.length < QUERY_WORDS) return "";
  return words
    .sort((a, b) => b.length - a.length)
    .slice(0, QUERY_WORDS)
    .join(" ");
}
