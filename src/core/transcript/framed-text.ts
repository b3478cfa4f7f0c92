import { slice } from "../../base/text.ts";
import { remember } from "./notes.ts";
import { stretchesIn } from "./speaker.ts";
import { isReminder, type Stretch } from "./split-text.ts";
import type { Original } from "./transcript.ts";

// Agents put the user's words and their own reminders inside tool results, marked by a frame: a tag or a fixed phrase.
// A file or a web page can imitate any such frame, so text found here is only ever repeated as that tool's output.

export interface FramedText {
  /** What claims to be the user's words, with its frame. */
  words: string[];
  /** The last reminder that announces a mode, such as plan mode, or its end. */
  mode?: string;
  /**
   * True if the words look as they do when an agent added them: they come at the end of the result, and their frame is
   * properly closed or mentions a refusal.
   */
  likelyReal: boolean;
}

// Wordings change between versions, so each pattern holds only the stable part.
const OPENING = new RegExp(
  [
    "\\[OUT-OF-BAND USER MESSAGE",
    "\\bthe user said:",
    "\\buser sent (?:a|the|this) [^\\n:]{0,80}message[^\\n:]{0,60}:",
    "\\buser (?:rejected|denied|declined|approved|provided)[^\\n:]{0,160}(?:feedback|reason|context|instructions?):",
    '"status": ?"(?:denied|approved)",[^\\n]{0,200}?"feedback":',
    "\\bNew instructions for task continuation:",
  ].join("|"),
  "gi",
);
const CLOSING = /\[\/OUT-OF-BAND USER MESSAGE\]|(?=<\/?system[-_]reminder>)/i;
export const REFUSAL = /\b(?:rejected|denied|declined|not approved?|n't want to proceed|keep planning)\b/i;
const REMINDER = /<system[-_]reminder>/g;
const MODE = /\b(?:plan(?:ning)?|auto|build|ask|read-only|accept-edits) (?:mode|phase)\b|\boperational mode\b/i;
/** A reminder announces a mode only if it names one within this many characters. A later mention is incidental. */
const MODE_WITHIN = 250;
const LONGEST = 20_000;
const MOST_OF_ONE_TEXT = 4;
/** Matches what may come after words that an agent appended: the end of the text, or a reminder's tag. */
const APPENDED = /^\s*(?:$|<\/?system[-_]reminder>)/;

/** The last few matches, since an agent adds its own frames at the end. */
function lastMatches(text: string, pattern: RegExp): number[] {
  const places: number[] = [];
  for (const { index } of text.matchAll(pattern)) if (places.push(index) > MOST_OF_ONE_TEXT) places.shift();
  return places;
}

function readFrames(text: string): FramedText {
  const found: FramedText = { words: [], likelyReal: false };
  let end = 0;
  const take = (start: number, closing: RegExp) => {
    const rest = slice(text, start, start + LONGEST);
    const close = closing.exec(rest);
    end = start + (close ? close.index + close[0].length : rest.length);
    return slice(text, start, end).trim();
  };
  for (const place of lastMatches(text, OPENING)) {
    if (place < end) continue;
    const sentenceSoFar = /[^.\n>]*$/.exec(text.slice(Math.max(end, place - 80), place))?.[0] ?? "";
    const words = take(place - sentenceSoFar.length, CLOSING);
    const wellFormed =
      end < text.trimEnd().length ||
      words.endsWith("MESSAGE]") ||
      REFUSAL.test(text.slice(Math.max(0, place - 300), place + 100));
    found.words.push(words);
    found.likelyReal = wellFormed && APPENDED.test(text.slice(end, end + 100));
  }
  const announcement = lastMatches(text, REMINDER).findLast((place) => {
    const start = text.slice(place, place + MODE_WITHIN).split("</system", 1)[0] ?? "";
    return MODE.test(start) && start.search(OPENING) < 0;
  });
  if (announcement !== undefined) found.mode = take(text.indexOf(">", announcement) + 1, /(?=<\/system[-_]reminder>)/);
  return found;
}

export const framedTextIn = remember(({ part }: Original) => readFrames(part.text));

/** The mode that a reminder of the agent's own program announces. One inside another's text does not count. */
export function modeIn(stretch: Stretch): string | undefined {
  const isHosts = (stretch.speaker === "notice" || stretch.speaker === "context") && isReminder(stretch);
  return isHosts ? readFrames(stretch.text).mode : undefined;
}

export const announcedMode = (original: Original): string | undefined =>
  stretchesIn(original).map(modeIn).findLast(Boolean);

/** Whether a reminder speaks of planning, whatever an agent calls that mode. */
export const isAboutPlanning = (mode: string): boolean => /plan|read-only/i.test(mode.slice(0, MODE_WITHIN));
