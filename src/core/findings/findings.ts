import { groupBy, sum } from "../../base/lists.ts";
import { readActivity, readScript } from "../transcript/activity.ts";
import { findFailure } from "../transcript/failure.ts";
import { remember } from "../transcript/notes.ts";
import { quote } from "../transcript/quote.ts";
import { commandsIn, strongestEffect } from "../transcript/shell.ts";
import type { Original, Transcript } from "../transcript/transcript.ts";
import { freshWordsAfter, repliesAfter, tellingWords } from "./fresh-words.ts";
import { statementsIn } from "./statements.ts";

/** A line of a result that the work then turned on. */
export interface Finding {
  /** Safe to print in a view. */
  text: string;
  /** Its place among the result's lines. */
  place: number;
  /** How sure that is, from 0 to 1. */
  weight: number;
}

/** How far each sign alone shows a line to be a finding. */
const SIGNS = {
  /** It is the first to say what went wrong. A later error counts half. */
  error: 0.65,
  /** It is all that a call printed. This halves in a result of `BRIEF_LINES`, and again in a line with no figure. */
  brief: 0.55,
  /** The same, of a command that only lists or searches. */
  briefLook: 0.2,
  /** It closes the output with a figure, as totals do. */
  closing: 0.3,
  /** The assistant took up the words of a line of a file. For other lines that counts in full. */
  echoOfFile: 0.6,
};
const BRIEF_LINES = 15;
/** So many new words in the next replies are half a proof that they came from the line. */
const ECHO_WORDS = 2;
const LEAST_WEIGHT = 0.36;
const MOST_OF_ONE_RESULT = 4;
/** An error's line is often only a heading, so its finding runs on until it has `least` characters. */
const ERROR_LENGTH = { least: 150, most: 340 };

/** A hit of a search through files, which starts with its place. */
const FROM_A_FILE = /^(?:\S*[:-])?\d{1,6}[:-](?!\d)/;
/** A number that is no part of a name or an id. */
const FIGURE = /(?<![\w-])\d+(?![\da-f-]{5})/;
/** It only introduces the lines after it. */
const HEADING = /[:：]\W{0,2}$/;
/** A line that only says that something failed, and not what. */
const BARE_FAILURE = /^(?:FAIL(?:\s+\S+\s+\S+(?: failed\])?)?|Traceback .*|\d+ fail\w*)$/;

/** The few lines of a result that the work turned on, its first error and then the surest. They change no more once three replies have followed. */
export const findingsIn = remember(chooseFindings, ({ message, call }, transcript) => [
  repliesAfter(transcript, message).at(-1)?.node,
  call?.notes,
  call?.isRecall,
]);

function chooseFindings(result: Original, transcript: Transcript): Finding[] {
  const { call, part, message } = result;
  if (part.kind !== "result" || !call || call.isRecall || call.kind) return [];
  const { read, changed, command } = readActivity(call);
  const fresh = freshWordsAfter(transcript, message);
  const errors = findFailure(result)?.lines ?? [];
  // An edit's result only repeats the edit.
  if ((changed.length && !command) || (read && !fresh.size && !errors.length)) return [];

  const onlyLooks = command !== undefined && strongestEffect(commandsIn(readScript(call))) === "looks";
  const lines = joinErrors(statementsIn(result), errors, onlyLooks ? 0 : ERROR_LENGTH.least);
  const takenUp = lines.map(({ text }) => (fresh.size ? tellingWords(text).filter((word) => fresh.has(word)) : []));
  // A word that many lines have shows little about any one of them.
  const uses = groupBy(takenUp.flat(), (word) => word);
  const firstError = lines.findIndex(({ isError }) => isError);
  const findings = lines.map(({ text, isError }, place): Finding => {
    if (read && !isError && !takenUp[place]?.length) return { text, place, weight: 0 };
    const echo = sum(takenUp[place] ?? [], (word) => (fresh.get(word) ?? 0) / Math.sqrt(uses.get(word)?.length ?? 1));
    const isOutcome = !read && !FROM_A_FILE.test(text);
    const hasFigure = isOutcome && FIGURE.test(text);
    const signs = [
      ((isOutcome ? 1 : SIGNS.echoOfFile) * echo) / (echo + ECHO_WORDS),
      isError ? SIGNS.error / (place === firstError ? 1 : 2) : 0,
      isOutcome
        ? (onlyLooks ? SIGNS.briefLook : SIGNS.brief) / (hasFigure ? 1 : 2) / (1 + lines.length / BRIEF_LINES)
        : 0,
      hasFigure && place === lines.length - 1 ? SIGNS.closing : 0,
    ];
    const doubt = signs.reduce((left, sign) => left * (1 - sign), 1);
    const saysLittle = BARE_FAILURE.test(text) || (!isError && (tellingWords(text).length < 2 || HEADING.test(text)));
    return { text, place, weight: (1 - doubt) / (saysLittle ? 3 : 1) };
  });
  return findings
    .filter(({ weight }) => weight > LEAST_WEIGHT)
    .sort((a, b) => Number(b.place === firstError) - Number(a.place === firstError) || b.weight - a.weight)
    .slice(0, MOST_OF_ONE_RESULT);
}

/** The statements, with each error joined to those that explain it. */
function joinErrors(statements: string[], errors: string[], least: number): { text: string; isError: boolean }[] {
  const starts = new Set(
    errors
      .filter((error) => !BARE_FAILURE.test(error))
      .map((error) => statements.findIndex((text) => error.startsWith(text) || text.includes(error.slice(0, 60)))),
  );
  const lines: { text: string; isError: boolean }[] = [];
  for (const [place, text] of statements.entries()) {
    const last = lines.at(-1);
    const isShort = last?.isError && last.text.length < least && !BARE_FAILURE.test(text);
    // A key and its value may stand on two lines, and show as a secret only once they are joined.
    if (isShort && last.text.length + text.length < ERROR_LENGTH.most) last.text = quote(`${last.text} ${text}`);
    else lines.push({ text, isError: starts.has(place) });
  }
  return lines;
}

/** Findings in the order of their result, as one line. */
export const joinFindings = (findings: Finding[]): string =>
  findings
    .toSorted((a, b) => a.place - b.place)
    .map(({ text }) => text)
    .join(" … ");
