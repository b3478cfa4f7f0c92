import { oneLine, withoutColour } from "../util/text.ts";
import { activityOf } from "./activity.ts";
import { memoByHash } from "./memo.ts";
import { quote } from "./quote.ts";
import { isRecallTool } from "./tool-kinds.ts";
import type { Original } from "./transcript.ts";

export interface Failure {
  exitCode?: number;
  /** The lines that say what went wrong, safe to print in a view. */
  lines: string[];
}

const EXIT_CODE =
  /(?:^(?:Error: )?Exit code:? |^(?:Process|Command) exited with (?:code|status) |"(?:exit_?code|returncode)": ?|<(?:returncode|exit_code)>)(-?\d{1,4})/im;

// Each pattern is tied to the start of a line, so that source code and search hits that mention errors do not match.
const FAILURE_LINE = new RegExp(
  `^[ \\t]{0,12}(?:${[
    "(?:--- )?FAIL(?:ED|URE)?\\b",
    "test \\S{1,200} \\.\\.\\. FAILED|test result: FAILED",
    "\\(fail\\) |not ok |[✗✖×●] \\S",
    "(?:[\\w.]{0,60}(?:Error|Exception)|error|ERROR|fatal|FATAL|panic)(?:\\[\\w{1,12}\\]| TS\\d{1,6}| \\[\\w{1,40}\\])?: \\S",
    "\\[?(?:ERROR|FATAL)\\]? ",
    "Traceback \\(most recent|npm (?:ERR!|error) |E {3}\\S|Script failed|Segmentation fault|make(?:\\[\\d\\])?: \\*\\*\\*",
    "thread '[^'\\n]{1,100}' panicked",
    "[^\\s:]{1,200}(?::\\d{1,6}){0,2}(?::| -) (?:fatal )?error\\b",
    "[^\\s:]{1,200}\\.go:\\d{1,6}:\\d{1,4}: ",
    "(?:Tests?:? {1,8}|={1,80} )?[1-9]\\d{0,5} (?:failed|failing|fail\\b)",
    "[\\w/.-]{1,40}: [^\\n]{0,200}(?:command not found|No such file or directory|Permission denied)",
    '\\{"error": ?["{]|\\{"success": ?false',
  ].join("|")})[^\\n]{0,1000}`,
  "gm",
);
// Chat Completions and Responses have no error flag. Paths are passed over, as one may hold these words.
const REFUSED_EDIT = /^[^\n]*?(?<![\w/.-])(failed|rejected|denied|aborted|not found|could not)(?![\w/-]|\.\w)/i;
const MAX_LINES = 4;
const LINE_LENGTH = 200;

const scan = memoByHash((text): Failure => {
  const plain = withoutColour(text);
  const lines = new Set<string>();
  for (const [line] of plain.matchAll(FAILURE_LINE)) {
    if (lines.add(oneLine(quote(line), LINE_LENGTH)).size === MAX_LINES) break;
  }
  const code = EXIT_CODE.exec(plain.slice(0, 400)) ?? EXIT_CODE.exec(plain.slice(-400));
  return { exitCode: code ? Number(code[1]) : undefined, lines: [...lines] };
});

/** Set where a result reports a failure. Few clients flag one, so exit codes and failure lines count too. */
export function failureOf(result: Original): Failure | undefined {
  const { part, call } = result;
  if (part.kind !== "result") return undefined;
  const found = scan(result);
  const activity = call && activityOf(call);
  // A file, or recalled text, may hold error lines without the call having failed.
  const quotesText = activity?.read !== undefined || isRecallTool(call?.part.tool ?? "");
  const exited = Boolean(found.exitCode) && (!quotesText || activity?.command !== undefined);
  const refused = !activity?.command && Boolean(activity?.changed.length) && REFUSED_EDIT.test(part.text.slice(0, 200));
  if (!part.isError && !exited && !refused && (quotesText || !found.lines.length)) return undefined;
  return found.lines.length ? found : { ...found, lines: [tellingLine(part.text, exited)].filter(Boolean) };
}

// A command says why it failed at its end, and a tool that refuses a call says so first.
function tellingLine(text: string, exited: boolean): string {
  const lines = withoutColour(exited ? text.slice(-4000) : text.slice(0, 4000)).split("\n");
  const line = (exited ? lines.reverse() : lines).find((candidate) => candidate.trim() && !EXIT_CODE.test(candidate));
  return oneLine(quote(line ?? ""), LINE_LENGTH);
}
