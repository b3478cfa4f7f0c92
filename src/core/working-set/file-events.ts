import { asObjects, asString, type JsonObject } from "../../base/json.ts";
import { sum } from "../../base/lists.ts";
import { readActivity } from "../transcript/activity.ts";
import { findFailure } from "../transcript/failure.ts";
import { type Noted, remember } from "../transcript/notes.ts";
import type { Original, ToolCall } from "../transcript/transcript.ts";
import { unpack } from "../transcript/wrapping.ts";

/** What a call shows of a file: lines that it read or wrote, and the lines that those replace. */
export interface FileEvent extends Noted {
  path: string;
  /** A `removal` invalidates all that was seen earlier of this file, or of the files in this folder. */
  kind: "read" | "write" | "edit" | "removal";
  lines: string[];
  replaced: string[];
  /** The number of a read's first line, where the call or its result gives it. */
  firstLine?: number;
  /** True if `lines` is the whole file. */
  whole: boolean;
  /**
   * The payload that holds the lines: a read's result, or a change's first heavy argument. Undefined if there is none,
   * as for a call that is too small to evict.
   */
  original: Original | undefined;
  call: ToolCall;
  /** Its place among the events of its call. */
  order: number;
}

const NUMBERED = /^ {0,8}\d{1,7}(?:\t|→|: ?|\|)/;
/** A mark that an agent put in place of text that it left out, or the line at which many stop reading. */
const CUT_SHORT =
  /Use offset=|\b(?:lines|tokens|chars|characters|bytes) (?:truncated|omitted|hidden)|^[ \t.…]{0,9}[[<(][^\n]{0,60}(?:truncated|clipped)|^\.{3} ?(?:\w{1,12} )?truncated|"truncated": ?true|^ *2000(?:\t|→)/im;
const FROM_START = /^(?:$|limit|head|end|offset 0\b)/;
const FIRST_LINE = /^(?:lines|offset|start\w*|view_range) \[?(\d+)/i;
const PATCH_HEADER = /^\*\*\* (Update|Add|Delete) File: (.+)/;
// A read result with fewer tokens is not the file but a notice, such as "unchanged since the last read".
const LEAST_READ_TOKENS = 100;

export const MOST_CHARACTERS = 1_000_000;

const splitLines = (text: string) => text.replace(/\r?\n$/, "").split(/\r?\n/);
const valueAt = (input: JsonObject, key: RegExp) =>
  asString(Object.entries(input).find(([name]) => key.test(name))?.[1]);

/** The lines of a file from a read's result, without the line numbers and the notes that the tool added. */
export const fileLines = (result: Original): string[] => readLines(result).lines;

function readLines(result: Original): Pick<FileEvent, "lines" | "firstLine"> {
  const { command, read } = result.call ? readActivity(result.call) : {};
  const plain = {
    lines: splitLines(unpack(result).output),
    firstLine: read && !FROM_START.test(read.range) ? Number(FIRST_LINE.exec(read.range)?.[1]) || undefined : 1,
  };
  const { lines } = plain;
  if (command && !/^nl |\bcat -n |\| ?nl\b/.test(command.replace(/^.*(?:&& |-l?c )/, ""))) return plain;
  const numbered = lines.filter((line) => NUMBERED.test(line));
  const start = Number.parseInt(numbered[0] ?? "", 10);
  // Rows of data may start with a number too, but a tool's numbers count up by one.
  const counted = numbered.slice(0, 5).every((line, index) => Number.parseInt(line, 10) === start + index);
  if (!counted || numbered.length <= lines.length * 0.6) return plain;
  return { lines: numbered.map((line) => line.replace(NUMBERED, "")), firstLine: start };
}

type Change = Pick<FileEvent, "path" | "kind" | "lines" | "replaced" | "whole" | "firstLine">;

function parsePatch(patch: string): Change[] {
  const hunks: Change[] = [];
  for (const line of splitLines(patch)) {
    const [, verb, path] = PATCH_HEADER.exec(line) ?? [];
    const hunk = hunks.at(-1);
    const whole = verb !== "Update";
    if (path) hunks.push({ path, kind: whole ? "write" : "edit", whole, lines: [], replaced: [] });
    else if (hunk && line.startsWith("@@")) hunks.push({ ...hunk, lines: [], replaced: [] });
    else {
      if (/^[+ ]/.test(line)) hunk?.lines.push(line.slice(1));
      if (/^[- ]/.test(line)) hunk?.replaced.push(line.slice(1));
    }
  }
  return hunks;
}

/** The changes that a call asks for, whether or not it then succeeds. */
export function findChanges(call: ToolCall): Change[] {
  const { input } = call.part;
  const { changed, rewrote, command } = readActivity(call);
  const [path = ""] = changed;
  const patch = Object.values(input).find((value) => asString(value).startsWith("*** Begin Patch"));
  if (patch) return parsePatch(asString(patch));
  // What a command wrote is not known. It is recorded as a write with no lines, which invalidates the file's older
  // text.
  if (command) return withoutContent("write", changed);
  if (readActivity(call).touches.some(({ verb }) => verb === "moved")) return [];
  if (rewrote) {
    const lines = splitLines(valueAt(input, /^(content|file_?text|text)$/i));
    return [{ path, kind: "write", whole: true, lines, replaced: [] }];
  }
  return [input, ...asObjects(input.edits)].map((edit) => ({
    path,
    kind: "edit",
    whole: false,
    lines: splitLines(valueAt(edit, /^new_?(string|text|str)$/i)),
    replaced: splitLines(valueAt(edit, /^old_?(string|text|str)$/i)),
  }));
}

/** What an event says, apart from the objects of one request. `isPayload` is set where a payload may hold its lines. */
type Sighting = Omit<FileEvent, "call" | "original"> & { isPayload: boolean };

/** Changes to files whose new content is not known. They have no lines, and only invalidate the files' older text. */
const withoutContent = (kind: "write" | "removal", paths: string[]): Change[] =>
  paths.map((path) => ({ path, kind, whole: true, lines: [], replaced: [] }));

const toSightings = (changes: Change[], isPayload: boolean): Sighting[] =>
  changes.map((change, order) => ({ ...change, order, isPayload, notes: [] }));

function findSightings(call: ToolCall): Sighting[] {
  const { read, changed, touches, command } = readActivity(call);
  const [result] = call.results;
  if (!(read || touches.length) || !result) return [];
  const failure = findFailure(result);
  // A script that ran may have changed its files before a later step failed.
  if (failure && (!command || read || failure.refused)) return [];
  const gone = touches.filter(({ verb }) => verb !== "changed").map(({ path }) => path);
  const removals = toSightings(withoutContent("removal", gone), false);
  const tooLarge = sum([result, ...call.arguments], ({ part }) => part.text.length) > MOST_CHARACTERS;
  if (failure || tooLarge) return [...removals, ...toSightings(withoutContent("write", changed), false)];
  if (!read) {
    const changes = (changed.length ? findChanges(call) : []).filter(({ path }) => changed.includes(path));
    // A file that was moved onto another name has content that the call does not show.
    const unseen = changed.filter((path) => !changes.some((change) => change.path === path));
    return [...removals, ...toSightings([...changes, ...withoutContent("write", unseen)], true)];
  }
  if (result.tokens < LEAST_READ_TOKENS) return [];
  const { output, partial, running } = unpack(result);
  const whole = !read.range && !partial && !running && !CUT_SHORT.test(output);
  return toSightings([{ path: read.path, kind: "read", whole, ...readLines(result), replaced: [] }], true);
}

const sightingsOf = remember(findSightings, ({ results, isRecall }) => [results[0]?.notes, isRecall]);

export function listFileEvents(call: ToolCall): FileEvent[] {
  return sightingsOf(call).map(({ path, kind, lines, replaced, firstLine, whole, order, notes, isPayload }) => {
    const [original] = !isPayload ? [] : kind === "read" ? call.results : call.arguments;
    return { path, kind, lines, replaced, firstLine, whole, order, notes, original, call };
  });
}
