import { groupBy } from "../../../base/lists.ts";
import type { Line } from "./line.ts";

const CALENDAR =
  /\b(?:(?:Mon|Tues?|Wed(?:nes)?|Thu(?:rs)?|Fri|Sat(?:ur)?|Sun)(?:day)?|(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]{0,6}|[AP]M)\b/g;
/** A time, a date or an id. */
const STAMP = /\d{1,4}(?:[-:/T]\d{1,4}){1,6}(?:\.\d{1,9})?|\b(?=[a-f]{0,31}\d)[\da-f-]{8,36}\b/g;
const NUMBERED_WORD = /\b\w{0,40}\d\w{0,40}/g;

/** A text without what changes from one automatic message to the next. */
const withoutStamps = (text: string) => text.replace(STAMP, "0").replace(CALENDAR, "");
const withoutNumbers = (text: string) => withoutStamps(text).replace(NUMBERED_WORD, "0");

/**
 * Maps each repeated line to the first line that says the same. The words must match exactly, since one word can change
 * the meaning. Times and numbers must match too, unless so many lines differ in nothing else that a program must have
 * written them.
 */
export function findRepeats(lines: Line[]): Map<Line, Line> {
  const firstOccurrences = new Map<Line, Line>();
  const join = (some: Line[], least: number, normalise: (text: string) => string) => {
    for (const same of groupBy(some, ({ kind, about }) => `${kind} ${normalise(about)}`).values()) {
      const [first] = same;
      if (first && same.length >= least) for (const line of same) firstOccurrences.set(line, first);
    }
  };
  // Actions count as repeats only if identical: a payment to account 8 does not repeat a payment to account 7.
  const nonActions = lines.filter(({ isAct }) => !isAct);
  // Short messages keep their numbers, which carry the meaning: "close 13" does not repeat "close 12".
  const wordy = nonActions.filter(({ kind, about }) => kind === "work" || about.length > 40);
  join(lines, 2, (text) => text);
  join(nonActions, 12, withoutStamps);
  join(wordy, 40, withoutNumbers);
  return firstOccurrences;
}
