import { oneLine } from "../../base/text.ts";
import { quote } from "./quote.ts";

// Each pattern is tied to the start of a line, so that source code and search hits that mention errors do not match.
// A task runner may put the task's name in front.
const FAILURE_LINE = new RegExp(
  `^(?:\\[[a-z][\\w:-]{0,30}\\] )?[ \\t]{0,12}(?:${[
    "(?:--- )?FAIL(?:ED|URE)?\\b",
    "test \\S{1,200} \\.\\.\\. FAILED|test result: FAILED",
    "\\(fail\\) |not ok |[✗✖×●] \\S",
    "(?:[\\w.]{0,60}(?:Error|Exception)|error|ERROR|fatal|FATAL|panic)(?:\\[\\w{1,12}\\]| TS\\d{1,6}| \\[\\w{1,40}\\])?: \\S",
    "\\[?(?:ERROR|FATAL)\\]? ",
    "Traceback \\(most recent|npm (?:ERR!|error) |E {3}\\S|Script failed|Segmentation fault|make(?:\\[\\d\\])?: \\*\\*\\*",
    "(?:rm|rmdir|unlink|mv|cp|sed): \\S|(?:Remove|Move|Copy)-Item ?: \\S|Could Not Find \\S",
    "thread '[^'\\n]{1,100}' panicked",
    "[^\\s:]{1,200}(?::\\d{1,6}){0,2}(?::| -) (?:fatal )?error\\b",
    "[^\\s:]{1,200}\\.go:\\d{1,6}:\\d{1,4}: ",
    "(?:Tests?:? {1,8}|={1,80} )?[1-9]\\d{0,5} (?:failed|failing|fail\\b)",
    "[\\w/.-]{1,40}: [^\\n]{0,200}(?:command not found|No such file or directory|Permission denied)",
    '\\{"error": ?["{]|\\{"success": ?false',
  ].join("|")})[^\\n]{0,1000}`,
  "gm",
);
const MAX_LINES = 4;
export const ERROR_LINE_LENGTH = 200;

/**
 * The first lines of a text without colour that look like errors, safe to print in a view, and where the last such line
 * starts. They do not show that a call failed: it may have printed a log, or a report.
 */
export function findErrorLines(text: string, counts = (_line: string) => true): { lines: string[]; last: number } {
  const lines = new Set<string>();
  let last = 0;
  for (const { 0: line, index } of text.matchAll(FAILURE_LINE)) {
    if (!counts(line)) continue;
    if (lines.size < MAX_LINES && !lines.has(line)) lines.add(oneLine(quote(line), ERROR_LINE_LENGTH));
    last = index;
  }
  return { lines: [...lines], last };
}
