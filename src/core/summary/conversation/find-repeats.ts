import { groupBy } from "../../../base/lists.ts";
import { remember } from "../../transcript/notes.ts";
import type { Line } from "./line.ts";

const CALENDAR =
  /\b(?:(?:Mon|Tues?|Wed(?:nes)?|Thu(?:rs)?|Fri|Sat(?:ur)?|Sun)(?:day)?|(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]{0,6}|[AP]M)\b/g;
/** A time, a date or an id. */
const STAMP = /\d{1,4}(?:[-:/T]\d{1,4}){1,6}(?:\.\d{1,9})?|\b(?=[a-f]{0,31}\d)[\da-f-]{8,36}\b/g;
const NUMBERED_WORD = /\b\w{0,40}\d\w{0,40}/g;

export const verbatim = remember(({ kind, about }: Line) => `${kind} ${about}`);
/** A line's text without what changes from one automatic message to the next. */
const withoutStamps = remember((line: Line) => verbatim(line).replace(STAMP, "0").replace(CALENDAR, ""));
const withoutNumbers = remember((line: Line) => withoutStamps(line).replace(NUMBERED_WORD, "0"));

/**
 * Maps each repeated line to the first line that says the same. The words must match exactly, since one word can change
 * the meaning. Times and numbers must match too, unless so many lines differ in nothing else that a program must have
 * written them.
 */
export function findRepeats(lines: Line[]): Map<Line, Line> {
  const firstOccurrences = new Map<Line, Line>();
  const join = (some: Line[], least: number, normalise: (line: Line) => string) => {
    for (const same of groupBy(some, normalise).values()) {
      const [first] = same;
      if (first && same.length >= least) for (const line of same) firstOccurrences.set(line, first);
    }
  };
  // Actions count as repeats only if identical: a payment to account 8 does not repeat a payment to account 7.
  const nonActions = lines.filter(({ isAct }) => !isAct);
  // Short messages keep their numbers, which carry the meaning: "close 13" does not repeat "close 12".
  const wordy = nonActions.filter(({ kind, about }) => kind === "work" || about.length > 40);
  join(lines, 2, verbatim);
  join(nonActions, 12, withoutStamps);
  join(wordy, 40, withoutNumbers);
  return firstOccurrences;
}
