import { flatMap } from "../../base/lists.ts";
import { oncePerObject } from "../../base/once-per-value.ts";
import { type Noted, remember } from "../transcript/notes.ts";
import { isNamedBy, sameFile } from "../transcript/paths.ts";
import { isSecretFile } from "../transcript/secret-files.ts";
import { estimateTokens } from "../transcript/tokens.ts";
import type { Original, ToolCall } from "../transcript/transcript.ts";
import { type FileEvent, listFileEvents, MOST_CHARACTERS } from "./file-events.ts";

export const GAP = "⋮";

/** Only this many of the newest events are used, because each is compared with all the later events of its file. */
const MOST_EVENTS = 2000;
const PASSAGE_LINES = 30;
/**
 * If this many consecutive lines recur in a later event, they are the same place in the file. One line could be
 * anywhere.
 */
const MATCH_LINES = 3;
/** At least twelve characters that are not spaces. */
export const DISTINCTIVE = /^(?:\s*\S){12}/;
const TOUCHED = "\0";

interface Excerpt extends Noted {
  /** Its place among the passages of its event. */
  order: number;
  text: string;
  tokens: number;
}

/** A stretch of a file, as the session last saw it. */
export interface Passage extends Excerpt {
  /**
   * The file's path. All passages of a file share it, even if some calls gave an absolute path and others a relative
   * one.
   */
  path: string;
  event: FileEvent;
  original: Original;
}

export interface WorkingFile {
  path: string;
  /** Oldest first. */
  events: FileEvent[];
}

export function groupByFile(calls: ToolCall[]): WorkingFile[] {
  let files: WorkingFile[] = [];
  const events = flatMap(calls, listFileEvents).filter(({ path }) => !isSecretFile(path));
  for (const event of events.slice(-MOST_EVENTS)) {
    if (event.kind === "removal") {
      files = files.filter(({ path }) => !isNamedBy(path, event.path));
      continue;
    }
    const unseen = event.whole && !event.lines.length;
    const same = files.filter(({ path }) => (unseen ? isNamedBy : sameFile)(path, event.path));
    for (const file of unseen ? same : same.slice(0, 1)) file.events.push(event);
    if (!same.length) files.push({ path: event.path, events: [event] });
  }
  return files;
}

const windowAt = (lines: string[], start: number, length: number) => lines.slice(start, start + length).join("\n");

const replacedText = remember(({ replaced }: FileEvent) => replaced.join("\n"));

const isSmallEdit = ({ kind, original }: FileEvent) => kind === "edit" && !original;

/**
 * Applies later edits to these lines. A small edit is applied in place. A large edit has passages of its own, so the
 * lines that it touched are replaced by a gap.
 */
function afterEdits(lines: string[], later: FileEvent[]): string[] {
  const before = lines.join("\n");
  let text = before;
  for (const edit of later) {
    const old = replacedText(edit);
    if (old.trim()) text = text.replaceAll(old, () => (isSmallEdit(edit) ? edit.lines.join("\n") : TOUCHED));
    // An edit that is repeated can double the text each time.
    if (text.length > MOST_CHARACTERS) return [GAP];
  }
  if (text === before && lines.length && !text.includes(TOUCHED)) return lines;
  return text.split("\n").map((line) => (line.includes(TOUCHED) ? GAP : line));
}

/** What these lines can be recognised by: single lines, stretches of a few, and the first line of each stretch. */
const marksOf = oncePerObject((lines: string[]) => {
  const length = Math.min(MATCH_LINES, lines.length);
  const windows = lines
    .slice(length - 1)
    .map((_, start) => ({ first: lines[start], text: windowAt(lines, start, length) }));
  const kept = windows.filter(({ text }) => DISTINCTIVE.test(text));
  return {
    distinctive: lines.filter((line) => DISTINCTIVE.test(line)),
    stretches: kept.map(({ text }) => text),
    starts: kept.map(({ first }) => first),
  };
});

/** The newest state of a file: each read, write and edit, less the lines that a later one shows again or replaces. */
export function currentPassages({ path, events: all }: WorkingFile): Passage[] {
  const lastWhole = all.findLastIndex(({ whole }) => whole);
  const events = all.slice(Math.max(0, lastWhole));
  const excerpts = events[0] ? excerptsFrom(events[0], events) : [];
  return flatMap(events, (event, index) => {
    const { original } = event;
    return original ? (excerpts[index] ?? []).map((excerpt) => ({ path, event, original, ...excerpt })) : [];
  });
}

const excerptsFrom = remember(
  (_first: FileEvent, events: FileEvent[]) => findExcerpts(events),
  (_first, events) => events.map(({ notes }) => notes),
);

/** An event's excerpts as they last were. An edit leaves most of them alone, and those keep their notes. */
const lastExcerpts = remember((_event: FileEvent) => ({ excerpts: [] as Excerpt[] }));

function toExcerpts(event: FileEvent, texts: string[]): Excerpt[] {
  const last = lastExcerpts(event);
  last.excerpts = texts.map((text, order) => {
    const known = last.excerpts[order];
    return known?.text === text ? known : { order, text, tokens: estimateTokens(text), notes: [] };
  });
  return last.excerpts.filter(({ text }) => /\w{3}/.test(text));
}

/** What the later events of a file show, in the forms of `marksOf`. The set of starts saves joining lines at most places. */
type Shown = Record<keyof ReturnType<typeof marksOf>, Set<string | undefined>>;

/** What is still current of each of these events. */
function findExcerpts(events: FileEvent[]): Excerpt[][] {
  const later: Shown = { distinctive: new Set(), stretches: new Set(), starts: new Set() };
  const excerpts = events.map((): Excerpt[] => []);
  for (const [index, event] of [...events.entries()].reverse()) {
    if (isSmallEdit(event)) continue;
    const lines = afterEdits(event.lines, events.slice(index + 1));
    if (event.original) excerpts[index] = toExcerpts(event, split(withoutShown(lines, later)));
    if (index > 0) for (const seen of [lines, event.replaced]) addShown(later, seen);
  }
  return excerpts;
}

function addShown(shown: Shown, lines: string[]): void {
  const marks = marksOf(lines);
  for (const form of ["distinctive", "stretches", "starts"] as const)
    for (const one of marks[form]) shown[form].add(one);
}

function withoutShown(lines: string[], shown: Shown): string[] {
  const current = [...lines];
  for (let start = 0; start < lines.length; start++) {
    for (let length = 1; length <= MATCH_LINES && shown.starts.has(lines[start]); length++) {
      if (shown.stretches.has(windowAt(lines, start, length))) current.fill(GAP, start, start + length);
    }
  }
  // A later read may overlap this one by fewer than `MATCH_LINES` lines. Such lines are next to a gap or at either
  // end, so repeated lines in those places are removed one by one.
  const widenGaps = (from: number, step: number) => {
    for (let at = from; at >= 0 && at < current.length; at += step) {
      const besideGap = at === from || current[at - step] === GAP;
      if (besideGap && shown.distinctive.has(current[at])) current[at] = GAP;
    }
  };
  widenGaps(0, 1);
  widenGaps(current.length - 1, -1);
  return current;
}

function split(lines: string[]): string[] {
  // Merge two gaps if only punctuation, such as a lone brace, is left between them.
  const kept = lines
    .join("\n")
    .replace(new RegExp(`^${GAP}$(?:\\W{0,200}?^${GAP}$)+`, "gm"), GAP)
    .split("\n");
  return Array.from({ length: Math.ceil(kept.length / PASSAGE_LINES) }, (_, index) =>
    windowAt(kept, index * PASSAGE_LINES, PASSAGE_LINES),
  );
}

/** Passages of one original as one text, with a mark wherever lines are missing between them. */
export function joinPassages(passages: Passage[]): string {
  const oneFile = passages.every(({ path }) => path === passages[0]?.path);
  const lines = passages.flatMap(({ path, event, order, text }, index) => {
    const before = passages[index - 1];
    if (before?.event === event && before.order === order - 1) return [text];
    if (!oneFile && path !== before?.path) return [`${GAP} ${path}`, text];
    return before || order ? [GAP, text] : [text];
  });
  return lines.join("\n").replace(new RegExp(`^${GAP}(?:\\s{1,9}${GAP}$)+`, "gm"), GAP);
}
