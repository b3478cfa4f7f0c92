import { groupBy, largest, sum } from "../../../base/lists.ts";
import { remember } from "../../transcript/notes.ts";
import type { Line } from "./line.ts";

/** A time, a date or an id. */
const STAMP = /\d{1,4}(?:[-:/T]\d{1,4}){1,6}(?:\.\d{1,9})?|\b(?=[a-f]{0,31}\d)[\da-f-]{8,36}\b/g;
/** A figure, a word, or one character of a script without spaces. Katakana spells names, so a run of it is a word. */
const TOKEN =
  /\d[\d.,]{0,20}\d|[\p{sc=Katakana}ー]{1,40}|[\p{sc=Han}\p{sc=Hiragana}\p{sc=Thai}\p{So}]|(?:\w|[^\P{L}\u0e00-\u0e7f\u3000-\u9fff]|\p{M}){1,80}/gu;
const LONGEST_PATTERN = 3000;
/** How many lines make a pattern: in general, where there is room for them all, and where they may be the user's orders. */
export const LEAST_LINES = { pattern: 12, withRoom: 40, standing: 50 };
/** A place with fewer values than this, such as "passed" or "failed", holds a meaning and not a name. */
const LEAST_VALUES = 4;
const MOST_WORD_SLOTS = 10;
/** Weekdays and months are this few. */
const MOST_IN_A_CYCLE = 12;
/** A value stands out if it is this many times rarer than is usual in its place, or a figure that many times larger. */
const STANDS_OUT = { rarer: 12, larger: 4 };
/** Bounds the work, which is linear for each split. */
const MOST_SPLITS = 12;

export const verbatim = remember(({ kind, about }: Line) => `${kind} ${about}`);
const tokensOf = remember(({ about }: Line) => about.replace(STAMP, "0").match(TOKEN) ?? []);

/** One place in lines of the same length, with how often each value stands there. */
interface Place {
  at: number;
  counts: Map<string, number>;
}

/**
 * Maps each repeated line to the first line that says the same, or that has the same pattern. Patterns are learned from
 * the lines themselves, so they need no language: lines share one if they differ only in places that take many values.
 * Unless the summary is `crowded`, only times, figures and the like may differ, and acts must be identical.
 */
export function findRepeats(lines: Line[], crowded: boolean): Map<Line, Line> {
  const firstOccurrences = new Map<Line, Line>();
  const join = (same: Line[]) => {
    for (const line of same) firstOccurrences.set(line, same[0] ?? line);
  };
  // An order that is given again may undo one that came between.
  for (const same of groupBy(lines, verbatim).values())
    if (same.length >= (same.some(({ isStanding }) => isStanding) ? LEAST_LINES.pattern : 2)) join(same);

  const search = (some: Line[], splits: number) => {
    if (some.length < LEAST_LINES.pattern || splits > MOST_SPLITS) return;
    const places = varyingPlaces(some);
    const tests = places.map((place) => oddnessAt(place, some.length));
    let parts = groupBy<Line, unknown>(some, (line) => tests.some((isOdd) => isOdd(tokensOf(line))));
    if (parts.size === 1) {
      const fixed = places.filter((place) => !isSlot(place, some.length));
      if (!fixed.length && mayFold(some, places, crowded)) return join(some);
      const [plainest] = (fixed.length ? fixed : places).sort((a, b) => a.counts.size - b.counts.size);
      if (!plainest) return;
      parts = groupBy(some, (line) => tokensOf(line)[plainest.at]);
    }
    for (const part of parts.values()) search(part, splits + 1);
  };
  const candidates = lines.filter(({ about, isAct }) => about.length <= LONGEST_PATTERN && (crowded || !isAct));
  for (const alike of groupBy(candidates, (line) => `${line.kind} ${tokensOf(line).length}`).values()) search(alike, 0);
  return firstOccurrences;
}

function varyingPlaces(lines: Line[]): Place[] {
  const places: Place[] = [];
  for (const line of lines)
    tokensOf(line).forEach((token, at) => {
      places[at] ??= { at, counts: new Map() };
      const { counts } = places[at];
      counts.set(token, (counts.get(token) ?? 0) + 1);
    });
  return places.filter(({ counts }) => counts.size > 1);
}

const holdsFigures = ({ counts }: Place) => [...counts.keys()].every((value) => /\d/.test(value));

/** A zero among a few small figures sets "0 failed" apart from "2 failed". */
function isSlot(place: Place, total: number): boolean {
  const { counts } = place;
  if (largest([...counts.values()], (count) => count) > total * 0.6) return false;
  return counts.size >= LEAST_VALUES || (holdsFigures(place) && !counts.has("0"));
}

/** Returns a test of whether a line's value in this place stands out, as an alert or a failure does. */
function oddnessAt({ at, counts }: Place, total: number): (tokens: string[]) => boolean {
  const usualCount = sum(counts.values(), (count) => count * count) / total;
  const figures = [...counts.keys()].map(Number).filter(Number.isFinite);
  const high =
    figures.length < LEAST_VALUES ? Infinity : figures.sort((a, b) => a - b)[Math.floor((figures.length - 1) * 0.9)];
  return (tokens) => {
    const value = tokens[at] ?? "";
    return (counts.get(value) ?? 0) * STANDS_OUT.rarer < usualCount || Number(value) > (high ?? 0) * STANDS_OUT.larger;
  };
}

function mayFold(lines: Line[], slots: Place[], crowded: boolean): boolean {
  const [first] = lines;
  if (!first || !slots.length) return true;
  const wordSlots = slots.filter((slot) => !holdsFigures(slot));
  if (wordSlots.length > Math.min(MOST_WORD_SLOTS, tokensOf(first).length / 2)) return false;
  if (lines.length < LEAST_LINES.standing && lines.every(({ isStanding }) => isStanding)) return false;
  if (crowded) return true;
  // A short message's figure carries its meaning: "close 13" does not repeat "close 12".
  const wordy = first.kind === "work" || first.about.length > 40;
  return (
    wordy && lines.length >= LEAST_LINES.withRoom && wordSlots.every(({ counts }) => counts.size <= MOST_IN_A_CYCLE)
  );
}
