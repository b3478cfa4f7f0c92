import { oneLine, plural, withoutColour } from "../../base/text.ts";
import { readActivity } from "../transcript/activity.ts";
import { findErrorLines } from "../transcript/error-lines.ts";
import { describeMedia } from "../transcript/media.ts";
import { remember } from "../transcript/notes.ts";
import { readOutcome } from "../transcript/outcome.ts";
import { outputLines, verdictAmong } from "../transcript/output-lines.ts";
import { classifyPayload } from "../transcript/payload-class.ts";
import { quote } from "../transcript/quote.ts";
import type { Original } from "../transcript/transcript.ts";
import { unpack } from "../transcript/wrapping.ts";
import { fileLines } from "../working-set/file-events.ts";
import { describeData, findTitle } from "./preview-shapes.ts";

const LINE_LENGTH = 120;
/** Of the error lines in a log that a call only showed. */
const MOST_QUOTED = 2;

/** One line that says what a payload held, in the way that suits its class and its shape. */
export const writePreview = remember(choosePreview, ({ call }) => [call?.notes, call?.isRecall]);

function choosePreview(original: Original): string {
  const { part } = original;
  if (part.kind === "media") return oneLine(quote(describeMedia(part)), LINE_LENGTH);
  const { lines: errors } = readOutcome(original);
  const isTold = errors.length > 0 && classifyPayload(original) !== "test_log";
  return [...new Set([...errors, ...(isTold ? [] : describeContent(original))])].filter(Boolean).join(" … ");
}

function describeContent(original: Original): string[] {
  const payloadClass = classifyPayload(original);
  if (payloadClass === "file_read") {
    const lines = fileLines(original);
    const range = original.call && readActivity(original.call).read?.range;
    return [
      `${plural(lines.length, "line")}${range ? ` (${oneLine(quote(range), LINE_LENGTH)})` : ""}`,
      ...errorsIn(lines.join("\n")),
    ];
  }
  const { output } = unpack(original);
  const lines = outputLines(output);
  const short = (line: string | undefined) => oneLine(line ?? "", LINE_LENGTH);
  if (payloadClass === "test_log") return [short(verdictAmong(lines) ?? lines.at(-1))];
  const data = describeData(output, lines);
  if (data) return [data];
  const errors = errorsIn(output);
  if (payloadClass !== "terminal") return [short(findTitle(lines) ?? lines.slice(0, 3).join(" ")), ...errors];
  const isPage = /^<(?:!doctype|html|head)/i.test(output.trimStart());
  return errors.length ? errors : (isPage ? [findTitle(lines)] : [lines[0], lines.at(-1)]).map(short);
}

/** Source code speaks of errors too, but in lines that are indented. */
const errorsIn = (text: string) =>
  findErrorLines(withoutColour(text), (line) => !/^\s/.test(line)).lines.slice(0, MOST_QUOTED);
