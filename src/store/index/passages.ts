import { sha256 } from "../../transcript/hash.ts";
import { isRecallTool } from "../../transcript/tool-kinds.ts";
import { boundaryAt } from "../../util/text.ts";
import type { StoredOriginal } from "../rows.ts";
import { echoTerm } from "./terms.ts";

// To delete a passage, SQLite computes its terms again. So to change how an original is split or labelled takes a migration.

export const PASSAGE_LENGTH = 700;
/** Best first. */
const BREAKS = ["\n\n", "\n", "。", ". ", " "];
/** Where a passage has to end inside a word, the start of the next one is indexed with it. */
const OVERLAP = 100;

export interface IndexedPassage {
  start: number;
  length: number;
  terms: string[];
  /** The same for passages that differ only in their numbers, times and ids. */
  shape: number;
}

/** An echo tells the model nothing new: it has the system prompt already, and a search or a recall only repeats others. */
export const isEcho = ({ kind, tool }: StoredOriginal): boolean => kind === "system" || isRecallTool(tool ?? "");

/** What a person or the assistant said. An agent's own notices and reminders come as the user's, in a tag. */
export const isSaid = ({ kind, text }: StoredOriginal): boolean =>
  kind === "assistant" || (kind === "user" && !/^\s{0,20}<[\w-]{1,30}[-_](?:reminder|notification|event)>/.test(text));

/** A result is also found by what was asked for: a file by its path, a log by its command. */
export const labelOfOriginal = ({ tool, target, mediaType }: StoredOriginal): string =>
  [tool, target, mediaType].filter(Boolean).join("\n");

/** An original in passages of a paragraph or so. An echo is a single one, which keeps its copies cheap. */
export function indexPassages(original: StoredOriginal, termsIn: (text: string) => Set<string>): IndexedPassage[] {
  const text = original.mediaType ? "" : original.text;
  const label = labelOfOriginal(original);
  if (isEcho(original))
    return [{ start: 0, length: text.length, shape: 0, terms: [...termsIn(`${label}\n${text}`)].map(echoTerm) }];
  const passages: IndexedPassage[] = [];
  let start = 0;
  do {
    const { end, clean } = endOfPassage(text, start);
    const terms = termsIn(`${start ? "" : label}\n${text.slice(start, clean ? end : end + OVERLAP)}`);
    passages.push({ start, length: end - start, terms: [...terms], shape: shapeOfText(text.slice(start, end)) });
    start = end;
  } while (start < text.length);
  return passages;
}

export const shapeOfText = (text: string): number =>
  Number.parseInt(sha256(text.replace(/\w+/g, (word) => (/\d/.test(word) ? "0" : word))).slice(0, 7), 16);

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
