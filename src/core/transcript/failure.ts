import { oneLine, withoutColour } from "../../base/text.ts";
import { readActivity, readScript } from "./activity.ts";
import { remember } from "./notes.ts";
import { outputLines } from "./output-lines.ts";
import { quote } from "./quote.ts";
import { commandsIn, effectOfCommand } from "./shell.ts";
import type { Original, ToolCall } from "./transcript.ts";

export interface Failure {
  exitCode?: number;
  /** The lines that say what went wrong, safe to print in a view. */
  lines: string[];
}

const EXIT_CODE =
  /(?:^(?:Error: )?Exit code:? |^(?:Process|Command) exited with (?:code|status) |"(?:exit_?code|returncode)": ?|<(?:returncode|exit_code)>)(-?\d{1,4})/im;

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
    "thread '[^'\\n]{1,100}' panicked",
    "[^\\s:]{1,200}(?::\\d{1,6}){0,2}(?::| -) (?:fatal )?error\\b",
    "[^\\s:]{1,200}\\.go:\\d{1,6}:\\d{1,4}: ",
    "(?:Tests?:? {1,8}|={1,80} )?[1-9]\\d{0,5} (?:failed|failing|fail\\b)",
    "[\\w/.-]{1,40}: [^\\n]{0,200}(?:command not found|No such file or directory|Permission denied)",
    '\\{"error": ?["{]|\\{"success": ?false',
  ].join("|")})[^\\n]{0,1000}`,
  "gm",
);
// Detects a refused edit by its wording, since Chat Completions and Responses have no error flag. These words do not
// count inside a path.
const REFUSED_EDIT = /^[^\n]*?(?<![\w/.-])(failed|rejected|denied|aborted|not found|could not)(?![\w/-]|\.\w)/i;
// Matches a test runner's report of success. Tests may print errors on purpose, so this overrides earlier error lines.
const PASSED =
  /\b[1-9]\d{0,5} (?:passed|passing|pass)\b|^(?:ok[ \t]+\S|PASS\b|OK$|# pass [1-9])|\bBUILD SUCCESS|\b0 failures\b/m;
const FAILED =
  /\b[1-9]\d{0,5} (?:failed|failing|fail|failures?|errors?)\b(?! (?!in )[a-z])|\bFAIL(?:ED|URE)?\b|^(?:not ok |\(fail\) |# fail [1-9]|npm (?:ERR!|error) |Script failed|panic: |error\[)|\berror TS\d|\.go:\d{1,6}:\d{1,4}: |: \*\*\* /m;
/** Programs whose exit code 1 is an answer, not a failure: nothing matches, or the files differ. */
const EXIT_1_MEANS_NO = /^(?:[ef]?grep|rg|ag|pgrep|which|test|\[|diff|cmp|command -v|git (?:grep|diff))(?: |$)/;
const SHOWS_TEXT = /^(?:[ef]?grep|rg|ag|diff|git (?:grep|diff|log|show|blame))(?: |$)/;
const COMPLAINT =
  /^[\w/.()-]{1,40}:(?:\d{1,4}:)? [^\n]{0,200}(?:not found|No such file or directory|Permission denied)|^fatal: /m;
const SEARCH_TOOL = /^(?:grep|glob|search_files|grep_search)$/i;
const MAX_LINES = 4;
const LINE_LENGTH = 200;

function scan(text: string) {
  const plain = withoutColour(text);
  const lines = new Set<string>();
  let last = 0;
  for (const { 0: line, index } of plain.matchAll(FAILURE_LINE)) {
    if (lines.size < MAX_LINES && !lines.has(line)) lines.add(oneLine(quote(line), LINE_LENGTH));
    last = index;
  }
  const code = EXIT_CODE.exec(plain.slice(0, 400)) ?? EXIT_CODE.exec(plain.slice(-400));
  return {
    exitCode: code ? Number(code[1]) : undefined,
    lines: [...lines],
    passed: lines.size > 0 && PASSED.test(plain.slice(last)) && !FAILED.test(plain),
  };
}

/** The failure that a result reports, if any. Few clients flag failures, so exit codes and error lines count too. */
export const findFailure = remember(readFailure, ({ call }) => [call?.notes, call?.isRecall]);

function readFailure(result: Original): Failure | undefined {
  const { part, call } = result;
  if (part.kind !== "result") return undefined;
  const activity = call && readActivity(call);
  // A file, a search hit, a plan or recalled text may hold error lines without the call having failed.
  const tool = call?.part.tool ?? "";
  const quotesText = activity?.read !== undefined || call?.isRecall || SEARCH_TOOL.test(tool) || Boolean(call?.kind);
  const { exitCode, lines, passed } = scan(part.text);
  const exited = Boolean(exitCode) && (!quotesText || activity?.command !== undefined);
  const refused = !activity?.command && Boolean(activity?.changed.length) && REFUSED_EDIT.test(part.text.slice(0, 200));
  if (!part.isError && !exited && !refused && (quotesText || passed || !lines.length)) return undefined;
  if (call && onlySearched(call, result, exitCode)) return undefined;
  return { exitCode, lines: lines.length ? lines : [findFailureReason(part.text, exited)].filter(Boolean) };
}

/** Whether a command only searched or compared files, and got its answer: no match, or matches that speak of errors. */
function onlySearched(call: ToolCall, { part }: Original, exitCode: number | undefined): boolean {
  const commands = commandsIn(readScript(call));
  if (commands.some((command) => effectOfCommand(command) !== "looks") || COMPLAINT.test(part.text)) return false;
  const runs = (programs: RegExp) => commands.some(({ words }) => programs.test(words.join(" ")));
  if (exitCode) return exitCode === 1 && runs(EXIT_1_MEANS_NO);
  return !(part.kind === "result" && part.isError) && runs(SHOWS_TEXT);
}

// The text most likely to explain a failure: a command's last line, or the first lines from a tool that refused a call.
function findFailureReason(text: string, exited: boolean): string {
  const lines = outputLines(exited ? text.slice(-4000) : text.slice(0, 4000));
  const said = lines.filter((line) => !EXIT_CODE.test(line));
  return oneLine(exited ? (said.at(-1) ?? "") : said.slice(0, 3).join(" "), LINE_LENGTH);
}
