import type { TranscriptMessage } from "../../transcript/transcript.ts";

/** One thing that was said or done, as the summary may tell it. */
export interface Line {
  message: TranscriptMessage;
  /** `request` is the user's, `words` are the assistant's, and `work` is a digest of calls or of an event. */
  kind: "request" | "words" | "work";
  /** From the shortest to the fullest, each with what it is worth. */
  wordings: { text: string; worth: number }[];
  /** What it says, without handles or message numbers. Repeats are known by it, and the focus is matched with it. */
  about: string;
  /** It tells of something that was done outside the session. */
  isAct?: boolean;
}

/**
 * What each kind of wording is worth when not all fit. Age then scales it, so a span loses first its commands, then its
 * remarks, then the detail of its conclusion, and keeps its request and the leading sentences of its conclusion longest.
 */
export const WORTH = {
  request: 100,
  opening: [99, 45, 20, 15],
  longRequest: [30, 12, 7, 5],
  template: [12, 5, 3.5, 3],
  answer: 40,
  conclusion: [15, 11, 8, 6],
  remark: { least: 4.1, most: 11 },
  announcement: 3,
  act: [16, 3.5],
  changed: [10, 3],
  failed: 9,
  plan: [12, 5, 2],
  attached: 7,
  check: 4.5,
  report: [6, 2.2],
  /** This and what is worth less tell only how the work went along. */
  routine: 4,
  notice: 3,
  ran: 3,
  read: 2,
  looked: 1,
};

/** Pairs texts with their worths. A text that says no more than the one before it is left out. */
export function wordings(texts: string[], worths: number | number[]): Line["wordings"] {
  return texts
    .map((text, level) => ({ text, worth: [worths].flat()[level] ?? 0 }))
    .filter(({ text }, level) => text !== texts[level - 1]);
}
