import { headAndTail, oneLine } from "../../base/text.ts";
import { isEchoedCommand, outputLines } from "../transcript/output-lines.ts";
import type { Original } from "../transcript/transcript.ts";
import { unpack } from "../transcript/wrapping.ts";

/** Only this much of a result is read, from its two ends. */
const MOST_CHARACTERS = 24_000;
const LONGEST = 320;
const LINE_NUMBER = /^\d{1,7}(?:\t|→|\| )\s*/;
const SENTENCE_END = /(?<=[^\s.]{3}[.!?]) (?=[^\p{Ll}])|(?<=[。！？])/u;
/** A line break inside a JSON string, or the gap between two fields. */
const JSON_BREAK = /(?:\\r)?\\n|(?<=["\]}\d]),(?=["{])/;
const SAYS_SOMETHING = /[\p{L}\p{N}].*[\p{L}\p{N}]/u;

/** A result in the pieces that can be quoted alone: its lines, and the sentences of long ones. Each is safe to print. */
export function statementsIn(result: Original): string[] {
  return outputLines(headAndTail(unpack(result).output, MOST_CHARACTERS, () => ""))
    .flatMap((line) => (line.length > LONGEST ? line.split(JSON_BREAK) : line.replace(LINE_NUMBER, "")))
    .flatMap((line) => (line.length > LONGEST ? line.split(SENTENCE_END) : line))
    .filter((line) => SAYS_SOMETHING.test(line) && !isEchoedCommand(line))
    .map((line) => oneLine(line, LONGEST));
}
