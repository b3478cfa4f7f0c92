import { boundaryAt } from "../../base/text.ts";
import { sha256 } from "../../core/transcript/hash.ts";
import type { StoredOriginal } from "../rows.ts";
import { echoTerm, type TermReader } from "./terms.ts";

// To delete a passage, SQLite computes its terms again. So to change how an original is split or labelled takes a migration.

export const PASSAGE_LENGTH = 700;
/** The places where a passage may end, in order of preference. */
const BREAKS = ["\n\n", "\n", "。", ". ", " "];
/** If a passage has to end inside a word, this many more characters are indexed with it, so that the word is found. */
const OVERLAP = 100;

/** Where a passage stands in its original. */
export interface Passage {
  start: number;
  length: number;
  /** It had to end inside a word. */
  splitsWord?: boolean;
}

/** A stored tool of such a name counts as leantail's, unless its original is marked `clientsTool`. */
export const isNamedLikeRecall = (tool = ""): boolean => /session_(search|recall)$/.test(tool);

/**
 * An echo is an original that would tell the model nothing new as a search hit: the system prompt, which it already
 * has, or a call to a recall tool or its result, which only repeats other originals.
 */
export const isEcho = ({ kind, tool, clientsTool }: StoredOriginal): boolean =>
  kind === "system" || (isNamedLikeRecall(tool) && !clientsTool);

/**
 * Whether the user or the assistant wrote this. Notices and reminders that an agent sends in the user's role do not
 * count, and are recognised by their opening tag.
 */
export const isSaid = ({ kind, text }: StoredOriginal): boolean =>
  kind === "assistant" || (kind === "user" && !/^\s{0,20}<[\w-]{1,30}[-_](?:reminder|notification|event)>/.test(text));

/** Extra text that is indexed with an original, so that a file can be found by its path and a log by its command. */
export const labelOfOriginal = ({ tool, target, mediaType }: StoredOriginal): string =>
  [tool, target, mediaType].filter(Boolean).join("\n");

/**
 * Splits an original into passages of a paragraph or so. An echo stays one passage, so its many copies add few rows.
 */
export function splitIntoPassages(original: StoredOriginal): Passage[] {
  const text = indexedText(original);
  if (isEcho(original)) return [{ start: 0, length: text.length }];
  const passages: Passage[] = [];
  let start = 0;
  do {
    const { end, clean } = endOfPassage(text, start);
    passages.push({ start, length: end - start, splitsWord: !clean });
    start = end;
  } while (start < text.length);
  return passages;
}

const indexedText = ({ mediaType, text }: StoredOriginal) => (mediaType ? "" : text);

export function termsOfPassage(original: StoredOriginal, passage: Passage, termsIn: TermReader): string[] {
  const { start, length, splitsWord } = passage;
  const text = indexedText(original).slice(start, start + length + (splitsWord ? OVERLAP : 0));
  const terms = termsIn(`${start ? "" : labelOfOriginal(original)}\n${text}`);
  return isEcho(original) ? terms.map(echoTerm) : terms;
}

export const shapeOfPassage = (original: StoredOriginal, { start, length }: Passage): number =>
  isEcho(original) ? 0 : shapeOfText(indexedText(original).slice(start, start + length));

/** A hash that is equal for texts that differ only in their numbers, times and ids. */
export const shapeOfText = (text: string): number =>
  Number.parseInt(sha256(text.replace(/\b[A-Za-z_]*\d\w*/g, "0")).slice(0, 7), 16);

function endOfPassage(text: string, start: number): { end: number; clean: boolean } {
  if (text.length - start <= PASSAGE_LENGTH * 1.25) return { end: text.length, clean: true };
  const from = start + PASSAGE_LENGTH / 2;
  const secondHalf = text.slice(from, start + PASSAGE_LENGTH);
  for (const mark of BREAKS) {
    const at = secondHalf.lastIndexOf(mark);
    if (at >= 0) return { end: from + at + mark.length, clean: true };
  }
  return { end: boundaryAt(text, start + PASSAGE_LENGTH), clean: false };
}
