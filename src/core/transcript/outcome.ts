import { oneLine, withoutColour } from "../../base/text.ts";
import { readActivity, readScript } from "./activity.ts";
import { ERROR_LINE_LENGTH, findErrorLines } from "./error-lines.ts";
import { remember } from "./notes.ts";
import { outputLines } from "./output-lines.ts";
import { classifyResult } from "./payload-class.ts";
import { quote } from "./quote.ts";
import { commandsIn, type Effect, effectOfCommand, type ShellCommand, strongestEffect } from "./shell.ts";
import type { Original, ToolCall } from "./transcript.ts";
import { type Unpacked, unpack } from "./wrapping.ts";

/** How a call went, as far as its result shows. The digest, the open state and the placeholder all go by this. */
export interface Outcome {
  /** Unset where there is no evidence either way. A program that `printed an error` may have failed, or carried on. */
  verdict?: "ok" | "failed" | "cut off" | "printed an error" | "running";
  exitCode?: number;
  /** The call was not carried out, so not even its first step has happened. */
  refused?: boolean;
  /** The id of work that goes on after this result. */
  running?: string;
  /** The lines that say what went wrong, safe to print in a view. */
  lines: string[];
}

/** An exit code in JSON that was cut short, or that stands among other text. */
const LOOSE_EXIT_CODE = /"(?:exit_?code|returncode)": ?(-?\d{1,4})/i;
// Detects a refused edit by its wording, since Chat Completions and Responses have no error flag. These words do not
// count inside a path.
const REFUSED_EDIT =
  /^[^\n]*?(?<![\w/.-])(failed|rejected|denied|aborted|not found|could not|no (?:match(?:es)?|replacement)|0 occurrences|must be unique)(?![\w/-]|\.\w)|^(?:<tool_use_error>|E(?:ACCES|PERM|NOENT|ROFS|ISDIR|NOSPC):)/i;
/** How an agent's program opens the result of a call that the user did not allow. Many formats have no flag for it. */
const NOT_ALLOWED =
  /^(?:\[?[\w ]{1,30}[:\]] ){0,2}(?:(?:the )?user (?:has )?(?:rejected|denied|declined|cancell?ed|did not allow|doesn't want to proceed with) (?:\w+ ){0,3}(?:tool|command|operation|execution|permission)\b|(?:\w+ ){1,4}(?:rejected|denied|declined) by (?:the )?user\.?\s*$)/i;
/** A runner's total, which it prints only once it is through. */
const TOTAL_PASSED =
  /\b[1-9]\d{0,5} (?:passed|passing|pass)\b|^(?:PASS\r?$|OK\b(?: \(|\r?$)|# pass [1-9])|\bBUILD SUCCESS|\b0 failures\b/m;
/** Success of one package or file. It speaks for the run only where no other kind of line follows. */
const PART_PASSED = /^(?:ok[ \t]+\S|PASS\b)/m;
/** These may drop the packages that failed. */
const FILTERS = /^(?:head|[ef]?grep|rg|sed|awk)$/;
const PRINTS = /^(?:cd|cat|head|tail)$/;
const FETCHES = /^(?:curl|wget)$/;
const NO_TESTS = /^\?[ \t]/;
/** How many lines a runner may print after its total, such as timings. */
const CLOSING_LINES = 8;
const FAILED =
  /\b[1-9]\d{0,5} (?:failed|failing|fail|failures?|errors?)\b(?! (?!in )[a-z])|\bFAIL(?:ED|URE)?\b|^(?:not ok |\(fail\) |# fail [1-9]|npm (?:ERR!|error) |Script failed|panic: |error\[)|\berror TS\d|\.go:\d{1,6}:\d{1,4}: |: \*\*\* /m;
/** A runner that was stopped, or could not load some tests, still counts those that passed. */
const UNFINISHED =
  /\b[1-9]\d{0,5} (?:interrupted|errored|errors? occurred)\b|^# cancelled [1-9]|! KeyboardInterrupt !|^running \d{1,6} tests?$(?![\s\S]*test result)/m;
const STILL_RUNNING = /^.{0,80}?\bstat(?:us|e)\W{1,4}running\b/is;
/** Programs whose exit code 1 is an answer, not a failure: nothing matches, or the files differ. */
const EXIT_1_MEANS_NO = /^(?:[ef]?grep|rg|ag|pgrep|which|test|\[|diff|cmp|command -v|git (?:grep|diff))(?: |$)/;
/** A program's or a shell's own complaint, which starts with its name. */
const COMPLAINT =
  /^(?!ERROR|WARN|INFO|DEBUG)[\w/.()-]{1,40}:(?:\d{1,4}:)? [^\n]{0,200}(?:not found|No such file or directory|Permission denied)/m;
const GIT_COMPLAINT = /^fatal: /m;
/** How an exception, or a tool's refusal, starts. */
const EXCEPTION = /^(?:[\w.]{0,60}(?:Error|Exception)|error|fatal|panic)\b[^:\n]{0,40}: \S|^Segmentation fault/;
const ERROR_OBJECT = /^\{\s{0,9}(?:"error": ?["{]|"(?:success|ok)": ?false)/;
/** A longer answer of a tool is its content, even if it opens with an error. */
const LONGEST_REFUSAL = 1000;
const SEARCH_TOOL = /^(?:grep|glob|search_files|grep_search)$/i;
const BACKGROUND_KEY = /^(?:(?:run_?in_?|is_?)?background|async|detach(?:ed)?)$/i;
const ANY_ID = /(?:\b|_|(?<=[a-z]))(?:ID|Id|id|PID|pid)\b["']?[:= ] ?["']?(?=[\w-]{0,80}\d)(\w[\w-]{0,80})/;

export const readOutcome = remember(
  (result: Original) => judge(result, result.call),
  ({ call }) => [call?.notes, call?.isRecall],
);

/** The outcome of `call` by this result, which is its own or that of a later look at the work that it started. */
export function judge(result: Original, call: ToolCall | undefined): Outcome {
  const { part } = result;
  if (part.kind !== "result") return { lines: [] };
  const unpacked = unpack(result);
  const output = withoutColour(unpacked.output);
  const quotesText = call && !readActivity(call).command && givesText(call);
  // A file or a search hit may hold anything, so only the client's flag counts.
  const said: Unpacked = quotesText ? { output } : { ...unpacked, output };
  const ran = call ? runsProgram(call) : said.exitCode !== undefined;
  const wasDenied = !quotesText && said.exitCode === undefined && NOT_ALLOWED.test(output.slice(0, 300));
  const isError = part.isError || wasDenied;
  const outcome = ran ? judgeRun(said, isError, call) : judgeAnswer(said, isError, quotesText ? undefined : call);
  if (isError && outcome.verdict === "failed" && outcome.exitCode === undefined) outcome.refused = true;
  if (said.cutOff && outcome.exitCode !== 0 && !mayBeQuoted(said, outcome, call)) {
    const notice = oneLine(quote(said.cutOff), ERROR_LINE_LENGTH);
    return { verdict: "cut off", exitCode: outcome.exitCode, lines: [...new Set([notice, ...outcome.lines])] };
  }
  if (outcome.verdict === "failed" && !outcome.lines.length)
    outcome.lines = findReason(output, Boolean(outcome.exitCode));
  const isSentOff = call && call === result.call && asksForBackground(call) && outcome.verdict !== "failed";
  const running = said.running ?? (isSentOff ? ANY_ID.exec(part.text.slice(0, 400))?.[1] : undefined);
  if (!(running || part.running || (isSentOff && said.exitCode === undefined && ran))) return outcome;
  return { ...outcome, running, verdict: outcome.lines.length ? outcome.verdict : "running" };
}

/** Whether the note of a cut-off is rather a line of the log or the report that the call fetched. */
function mayBeQuoted({ output, cutOff = "" }: Unpacked, { verdict }: Outcome, call: ToolCall | undefined): boolean {
  if (!call || verdict === "failed" || !output.includes(cutOff) || output.trim() === cutOff.trim()) return false;
  const commands = commandsIn(readScript(call));
  return !runsProgram(call) || (commands.length > 0 && strongestEffect(commands) === "looks");
}

const givesText = (call: ToolCall) =>
  Boolean(readActivity(call).read || call.isRecall || call.kind || SEARCH_TOOL.test(call.part.tool));

const runsProgram = (call: ToolCall) =>
  Boolean(readActivity(call).command) ||
  typeof call.part.input.code === "string" ||
  /^(?:terminal|test_log)$/.test(classifyResult(call));

export const asksForBackground = ({ part }: ToolCall) =>
  Object.entries(part.input).some(([key, value]) => value === true && BACKGROUND_KEY.test(key));

/** A tool that runs no program has failed only if it says so at once. Errors further in are what it was asked for. */
function judgeAnswer({ output, exitCode }: Unpacked, isError: boolean, call: ToolCall | undefined): Outcome {
  const edits = call && readActivity(call).touches.length > 0;
  const refuses = ERROR_OBJECT.test(output) || (output.length < LONGEST_REFUSAL && EXCEPTION.test(output.trimStart()));
  const failed = isError || (call && refuses) || (edits && (exitCode || REFUSED_EDIT.test(output.slice(0, 200))));
  return failed ? { verdict: "failed", exitCode, lines: findErrorLines(output).lines } : { lines: [] };
}

function judgeRun(said: Unpacked, isError: boolean, call: ToolCall | undefined): Outcome {
  const { output } = said;
  const commands = call ? commandsIn(readScript(call)) : [];
  const unscripted = call && classifyResult(call) === "test_log" ? "checks" : "unknown";
  const effect: Effect = commands.length ? strongestEffect(commands) : unscripted;
  const loose = effect === "looks" ? undefined : LOOSE_EXIT_CODE.exec(`${output.slice(0, 400)}\n${output.slice(-400)}`);
  const exitCode = said.exitCode ?? (loose ? Number(loose[1]) : undefined);
  const { lines, last } = findErrorLines(output);
  const give = (verdict?: Outcome["verdict"]) => ({
    verdict,
    exitCode,
    lines: verdict && verdict !== "ok" ? lines : [],
  });

  const isTold = exitCode === 0 && passesOnExitCode(commands);
  if (effect === "looks") {
    // What it printed is a file, a log or a search hit. Only a complaint of the program's own is about this call.
    const own = !isTold && (output.length < LONGEST_REFUSAL || exitCode) ? output : "";
    const complains = COMPLAINT.test(own) || (runs(commands, /^git$/) && GIT_COMPLAINT.test(own));
    const answersNo = exitCode === 1 && commands.some(({ words }) => EXIT_1_MEANS_NO.test(words.join(" ")));
    // A program that only prints says so when it fails. Without that, the code is the last line of the log that it printed.
    const onlyPrints = commands.every(({ words: [name = ""] }) => PRINTS.test(name) && !output.includes(`${name}:`));
    if (onlyPrints && said.exitIsLast && output && !isError && !complains) return { lines: [] };
    return give(
      (complains && lines.length) || ((exitCode || isError) && (complains || !answersNo)) ? "failed" : undefined,
    );
  }
  if (exitCode || isError) return give("failed");
  const checks = effect === "checks" || commands.some((command) => effectOfCommand(command) === "checks");
  const countsFailures = FAILED.test(output);
  if (isTold && (!lines.length || (checks && !countsFailures))) return give("ok");
  if (!lines.length) return give(!countsFailures && endsInSuccess(output, commands) ? "ok" : undefined);
  // Tests may print errors on purpose, so a later report of success overrides them.
  const rest = output.slice(last);
  if (!countsFailures && (TOTAL_PASSED.test(rest) || PART_PASSED.test(rest)))
    return give(endsInSuccess(output, commands) ? "ok" : undefined);
  const endsInException = EXCEPTION.test(closingLines(output).at(-1) ?? "") || ERROR_OBJECT.test(output);
  const refused = effect === "acts" && !isTold && /^(?:error|fatal): /m.test(output);
  const isFetchedLog = runs(commands.slice(-1), FETCHES) && !ERROR_OBJECT.test(output) && output.trim().includes("\n");
  const hasDied = endsInException && exitCode === undefined && !isFetchedLog && !STILL_RUNNING.test(output);
  return give(checks || refused || hasDied ? "failed" : "printed an error");
}

/** Whether a script's exit code is that of its work. After `npm test | tail` or `make; ls` it is another program's. */
function passesOnExitCode(commands: ShellCommand[]): boolean {
  const first = Math.max(
    0,
    commands.findIndex((command) => effectOfCommand(command) !== "looks"),
  );
  return commands
    .slice(first)
    .every(({ followedBy }, index, { length }) => followedBy === "&&" || (index === length - 1 && followedBy !== "&"));
}

const runs = (commands: ShellCommand[], program: RegExp) => commands.some(({ words }) => program.test(words[0] ?? ""));

const closingLines = (output: string) => outputLines(output.slice(-4000)).slice(-CLOSING_LINES);

function endsInSuccess(output: string, commands: ShellCommand[]): boolean {
  const lines = closingLines(output);
  const closing = lines.join("\n");
  if (TOTAL_PASSED.test(closing)) return !UNFINISHED.test(closing);
  const isFiltered = commands.some(({ piped, words }) => piped && FILTERS.test(words[0] ?? ""));
  return !isFiltered && PART_PASSED.test(lines.findLast((line) => !NO_TESTS.test(line)) ?? "");
}

/** The text most likely to explain a failure: a command's last line, or the first lines from a tool that refused a call. */
function findReason(output: string, exited: boolean): string[] {
  const [last = ""] = exited ? closingLines(output).slice(-1) : [];
  const opening = outputLines(output.slice(0, 4000)).slice(0, exited ? 1 : 3);
  // A last line of one word ends a list, such as that of the valid choices.
  const lines = /\s|\P{ASCII}/u.test(last) ? [last] : opening;
  return lines.length ? [oneLine(lines.join(" "), ERROR_LINE_LENGTH)] : [];
}
