import { withoutColour } from "../../base/text.ts";
import { quote } from "./quote.ts";

const LONE_TAG = /^<\/?[\w-]+>$/;
const VERDICT = /\b\d{1,6} (?:passed|failed|passing|failing|pass|fail|errors?)\b|^(?:ok|PASS|FAIL|OK|BUILD \w+)\b/;

/** The lines of a tool's output that say something, safe to print in a view. `unpack` gives that output. */
export function outputLines(output: string): string[] {
  return quote(withoutColour(output))
    .split("\n")
    .map((line) => line.trim())
    .filter((line) => line && !LONE_TAG.test(line));
}

/** What a build or a test run says of how it went. Some runners give each count a line of its own. */
export function verdictAmong(lines: string[]): string | undefined {
  const [before, last] = [undefined, ...lines.filter((line) => VERDICT.test(line))].slice(-2);
  return before && last && before.length + last.length < 30 ? `${before}, ${last}` : (last ?? before);
}

/** A task runner prints each command before it runs it. */
export const isEchoedCommand = (line: string): boolean => /^(?:\[[\w:-]{1,30}\] )?[$>] /.test(line);
