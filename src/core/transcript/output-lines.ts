import { withoutColour } from "../../base/text.ts";
import { quote } from "./quote.ts";

// What shells and agents wrap around the output proper.
const WRAPPING =
  /^(?:Command: \/|Chunk ID:|Wall time|Process (?:exited|running)|Original token count:|Total output lines:|Exit code|Output:$|Script completed|<\/?[\w-]+>$|\((?:no output|Bash completed with no output)\)$)/;
const VERDICT = /\b\d{1,6} (?:passed|failed|passing|failing|pass|fail|errors?)\b|^(?:ok|PASS|FAIL|OK|BUILD \w+)\b/;

/** The lines that a tool printed, safe to print in a view, without blank ones and the agent's wrapping. */
export function outputLines(text: string): string[] {
  return quote(withoutColour(text))
    .split("\n")
    .map((line) => line.trim())
    .filter((line) => line && !WRAPPING.test(line));
}

/** What a build or a test run says of how it went. Some runners give each count a line of its own. */
export function verdictAmong(lines: string[]): string | undefined {
  const [before, last] = [undefined, ...lines.filter((line) => VERDICT.test(line))].slice(-2);
  return before && last && before.length + last.length < 30 ? `${before}, ${last}` : (last ?? before);
}
