import { memoByHash } from "../transcript/memo.ts";
import { type Original, originalsOf, type Transcript } from "../transcript/transcript.ts";
import { withoutEscapedSpace } from "../util/text.ts";
import { changesOf } from "../working-set/file-events.ts";

// A fact is an exact string that a recorded reply took from its history: a name, a path or a hash that it used, or a
// line that one of its edits replaced. These patterns are not the engine's anchors, or they would mark their own work.

export interface Need {
  fact: string;
  /** The newest original that held it. */
  source: Original;
}

const LEAST_NAME = 8;
const LEAST_LINE = 24;
const QUERY_WORDS = 4;
const QUERY_REACH = 200;

const looksMadeUp = (word: string) =>
  /[^\W_][_./]+[^\W_]/.test(word) || /[a-z][A-Z]/.test(word) || (/\d/.test(word) && /[a-z]/.test(word));

function namesIn(text: string): string[] {
  const words = withoutEscapedSpace(text).match(/\w[\w./-]{0,200}/g) ?? [];
  return words
    .map((word) => word.replace(/[./-]+$/, ""))
    .filter((word) => word.length >= LEAST_NAME && looksMadeUp(word));
}

const telling = (lines: string[]) => lines.map((line) => line.trim()).filter((line) => line.length >= LEAST_LINE);
const unmarked = (line: string) => line.replace(/^(?: *\d+(?:\t|→|:|\|)|[+-])/, "");
const factsOf = memoByHash((text) => new Set([...namesIn(text), ...telling(text.split("\n").map(unmarked))]));
const isText = ({ part }: Original) => part.kind !== "media";

function usedBy({ part, call }: Original): string[] {
  if (part.kind === "text") return namesIn(part.text);
  if (part.kind !== "call" || !call) return [];
  const values = Object.values(part.input).map((value) => (typeof value === "string" ? value : JSON.stringify(value)));
  return [...values.flatMap(namesIn), ...telling(changesOf(call).flatMap(({ replaced }) => replaced))];
}

/** For each call, given by the number of messages that it carried: the facts that its reply needed. */
export function needsOf({ messages }: Transcript, lengths: number[]): Need[][] {
  const holders = new Map<string, Original>();
  let learned = 0;
  return lengths.map((length, index) => {
    for (const original of originalsOf(messages.slice(learned, length)).filter(isText)) {
      for (const fact of factsOf(original)) holders.set(fact, original);
    }
    learned = length;
    const reply = messages.slice(length, lengths[index + 1]).filter(({ role }) => role === "assistant");
    return [...new Set(originalsOf(reply).flatMap(usedBy))].flatMap((fact) => {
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

export const shownOf = (originals: Original[]): Shown[] =>
  originals.filter(isText).map(({ hash, part }) => ({ hash, text: part.text }));

export function lackingIn(shown: Shown[], needs: Need[]): Need[] {
  const hashes = new Set(shown.map(({ hash }) => hash));
  return needs.filter(
    ({ fact, source }) => !hashes.has(source.hash) && !shown.findLast(({ text }) => text.includes(fact)),
  );
}

/** What a model that half remembers the place might ask: the longest words beside the fact, none from the fact itself. */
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
