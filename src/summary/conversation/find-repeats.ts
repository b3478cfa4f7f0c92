import { groupBy } from "../../util/lists.ts";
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
 * Each line with the first that says the same. Their words must match, since one word can be the whole point. So can a
 * time or a number, unless so many lines differ in nothing else that a program must have written them.
 */
export function findRepeats(lines: Line[]): Map<Line, Line> {
  const firstOf = new Map<Line, Line>();
  const join = (some: Line[], least: number, keyOf: (text: string) => string) => {
    for (const same of groupBy(some, ({ kind, about }) => `${kind} ${keyOf(about)}`).values()) {
      const [first] = same;
      if (first && same.length >= least) for (const line of same) firstOf.set(line, first);
    }
  };
  // To pay account 7 is not to pay account 8 again.
  const harmless = lines.filter(({ isAct }) => !isAct);
  // In a few words, the number is all that there is: "close 12", "close 13".
  const wordy = harmless.filter(({ kind, about }) => kind === "work" || about.length > 40);
  join(lines, 2, (text) => text);
  join(harmless, 12, withoutStamps);
  join(wordy, 40, withoutNumbers);
  return firstOf;
}
