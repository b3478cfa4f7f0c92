import type { Noted } from "../../transcript/notes.ts";
import type { TranscriptMessage } from "../../transcript/transcript.ts";

export type Place = Pick<TranscriptMessage, "index" | "number">;

/** One thing that was said or done, as the summary may tell it. */
export interface Line extends Noted {
  /** Where it stands. A line is kept for later requests, so it does not hold the message itself. */
  message: Place;
  /** `request` is the user's, `words` are the assistant's, and `work` is a digest of calls or of an event. */
  kind: "request" | "words" | "work";
  /** From the shortest to the fullest, each with what it is worth. */
  wordings: { text: string; worth: number }[];
  /** The line's content, without handles or message numbers. It is used to detect repeats and to match the focus. */
  about: string;
  /** True if the line reports an action outside the session, such as a push or a sent message. */
  isAct?: boolean;
  /** True if the line seems to hold a standing order, a preference or a lasting fact about the user. */
  isStanding?: boolean;
}

/**
 * The priority of each kind of line when not all fit. A list gives one value for each wording, shortest first. The
 * values are scaled down with age, so a span loses first its commands, then its remarks, then the detail of its
 * conclusion. It keeps its request and the leading sentences of its conclusion longest.
 */
export const WORTH = {
  request: 100,
  opening: [99, 45, 20, 15],
  longRequest: [30, 12, 7, 5],
  template: [12, 5, 3.5, 3],
  answer: 40,
  /** What sets one run of a job apart from the others. */
  oddRun: 60,
  /** Without it, work that the user stopped would read as finished. */
  interrupted: 16,
  repeats: 12,
  conclusion: [15, 11, 8, 6],
  remark: { least: 3, most: 11 },
  finding: 14,
  workaround: 9,
  act: [16, 3.5],
  sent: [16, 9, 6],
  changed: [10, 3],
  failedAct: 9,
  /** A failure whose reason is a finding is worth that finding. */
  failed: 3.8,
  plan: [12, 5, 2],
  attached: 7,
  started: 4.5,
  check: 3.8,
  report: [6, 2.2],
  /** A threshold, not a kind of line: wordings worth this or less are routine detail, which a long summary omits. */
  routine: 4,
  notice: 3,
  ran: 3,
  read: 2,
  looked: 1,
};

export function createLine({ index, number }: Place, kind: Line["kind"], about: string, told: Line["wordings"]): Line {
  return { message: { index, number }, kind, about, wordings: told, notes: [] };
}

/** Pairs texts with their worths. A text that says no more than the one before it is left out. */
export function wordings(texts: string[], worths: number | number[]): Line["wordings"] {
  return texts
    .map((text, level) => ({ text, worth: (Array.isArray(worths) ? worths : [worths])[level] ?? 0 }))
    .filter(({ text }, level) => text !== texts[level - 1]);
}
