import { clip, headAndTail, oneLine, slice } from "../../../base/text.ts";
import { joinFindings } from "../../findings/findings.ts";
import { nameTool, REPORT_TOOL, readActivity, readScript } from "../../transcript/activity.ts";
import { wentWrong } from "../../transcript/failure.ts";
import { toHandle } from "../../transcript/hash.ts";
import { judge, type Outcome, readOutcome } from "../../transcript/outcome.ts";
import { isEchoedCommand, outputLines, verdictAmong } from "../../transcript/output-lines.ts";
import { frame, quote } from "../../transcript/quote.ts";
import { withoutFileSecrets } from "../../transcript/secret-files.ts";
import type { Original, ToolCall } from "../../transcript/transcript.ts";
import { unpack } from "../../transcript/wrapping.ts";
import type { SummarySource } from "../source.ts";
import { type CallDescription, describeCall } from "./describe-call.ts";
import { reportLine, workLine } from "./events.ts";
import { type Line, WORTH } from "./line.ts";
import type { Found } from "./share-findings.ts";

/** Matches a receipt: a line of output that confirms an action, by naming a link, a commit or a pushed branch. */
const RECEIPT = /https?:\/\/\S|^\[[^\]\n]{1,200} [0-9a-f]{7,12}\]| -> /;
const WORKAROUND_LENGTH = 800;
/** The lengths at which an act's label shows the start, and then most, of what it sent. */
const SENT_LENGTHS = [400, 2000];
/** The second finding of a result is worth 1 / (1 + this) of what it would be alone, and so on. */
const FURTHER_FINDING = 0.25;

interface Answered extends Found {
  result: Original;
  source: SummarySource;
}

interface Told extends Answered, CallDescription {
  call: ToolCall;
  outcome: Outcome;
}

/** The line for one call and how it went. Undefined where the list of files says all. */
export function tellCall(call: ToolCall, answered: Answered): Line | undefined {
  const { result, source } = answered;
  const outcome = result.call === call ? readOutcome(result) : judge(result, call);
  const told: Told = { ...answered, ...describeCall(call, source.shortenPaths), call, outcome };
  if (wentWrong(outcome)) return failureLine(told);
  if (REPORT_TOOL.test(call.part.tool)) return subAgentLine(told);
  const line = focusLine(told) ?? effectLine(told);
  return line && { ...line, isAct: told.effect === "acts" };
}

const toolText = ({ source }: Told, text: string, length: number) =>
  frame("tool_text", oneLine(quote(oneLine(source.shortenPaths(text), length * 2)), length));
const withLine = (told: Told, length: number, line: string | undefined) =>
  line ? `${told.label(length)} ${toolText(told, line, Math.min(length, 300))}` : told.label(length);
const plainLine = ({ call }: Told, text: string, worth: number | number[], about = text) =>
  workLine(call.message, about, [text], worth);
const printedBy = ({ result }: Told) =>
  outputLines(headAndTail(unpack(result).output, 3000, () => "")).filter((line) => !isEchoedCommand(line));

/** A heading with ever more of the call's findings. It takes the place of the `plain` line, and is worth that at least. */
function withFindings<Plain extends Line | undefined>(told: Told, heading: string, plain: Plain): Line | Plain {
  const { call, result, source, findings } = told;
  if (!findings.length) return plain;
  const texts = findings.map((_, last) => {
    const lines = joinFindings(findings.slice(0, last + 1));
    const isAll = lines.length >= unpack(result).output.trim().length;
    return `${heading} ${frame("tool_text", source.shortenPaths(lines))}${isAll ? "" : ` ${toHandle(result.hash)}`}`;
  });
  const worths = findings.map(({ weight }, index) =>
    Math.max(plain?.wordings[index]?.worth ?? 0, (WORTH.finding * weight) / (1 + index * FURTHER_FINDING)),
  );
  return workLine(call.message, plain?.about ?? `${heading} ${joinFindings(findings)}`, texts, worths);
}

function failureLine(told: Told): Line {
  const { label, effect, outcome, result, findings } = told;
  const [heading, [why]] = [`${outcome.verdict}: ${label(50)}`, outcome.lines];
  // That an act failed matters whatever it printed, as the agent might else take it for done.
  const worth = effect === "acts" ? WORTH.failedAct : WORTH.failed;
  const text = `${heading}${why ? ` ${toolText(told, why, 200)}` : ""} ${toHandle(result.hash)}`;
  return withFindings(
    told,
    heading,
    plainLine(told, text, worth, `${outcome.verdict} ${label(200)} ${findings[0]?.text ?? why}`),
  );
}

function subAgentLine(told: Told): Line {
  const { call, result, outcome } = told;
  const task = oneLine(quote(readActivity(call).target), 80);
  const name = `${quote(nameTool(call))}${task && ` "${task}"`}`;
  if (outcome.verdict === "running") return plainLine(told, `started ${name}`, WORTH.started, name);
  return withFindings(told, `${name}:`, reportLine(name, result, [200, 900], WORTH.report));
}

/** The line of tool text that best matches the focus, if any does. */
function focusLine(told: Told): Line | undefined {
  const { relevance } = told.source;
  let best: { original: Original; line: string; score: number } | undefined;
  for (const original of [told.result, ...told.call.arguments].filter(({ part }) => relevance(part.text))) {
    for (const line of quote(withoutFileSecrets(original.part.text, original)).split("\n")) {
      const score = relevance(line);
      if (score > (best?.score ?? 0)) best = { original, line: slice(line, 0, 2000), score };
    }
  }
  if (!best) return undefined;
  const text = `${told.label(100)} holds ${toolText(told, best.line, 240)}`;
  return plainLine(told, `${text} ${toHandle(best.original.hash)}`, WORTH.ran, `${text} ${best.line}`);
}

function effectLine(told: Told): Line | undefined {
  const { call, effect, label, outcome } = told;
  const { read, touches, command } = readActivity(call);
  if (outcome.verdict === "running")
    return plainLine(told, `started ${label(100)}`, effect === "acts" ? WORTH.act : WORTH.ran, `started ${label(200)}`);
  if (told.isWorkaround) return workaroundLine(told);
  if (read) return withFindings(told, label(60), undefined);
  const isListed = touches.length > 0 && touches.every(({ unsure }) => !unsure);
  if (isListed && !(command && /acts|checks/.test(effect))) return undefined;
  if (effect === "looks") return withFindings(told, label(50), plainLine(told, label(100), WORTH.looked));
  if (effect === "acts") return actLine(told);
  const printed = printedBy(told);
  if (effect === "unknown") {
    const upshot = printed.length <= 3 ? printed.at(-1) : verdictAmong(printed);
    return withFindings(told, label(80), plainLine(told, withLine(told, 100, upshot), WORTH.ran, label(200)));
  }
  // Without evidence of success, the last line is left to speak for itself.
  const [word, line] = outcome.verdict === "ok" ? ["ok:", verdictAmong(printed)] : ["ran", printed.at(-1)];
  const plain = plainLine(told, `${word} ${withLine(told, 80, line)}`, WORTH.check, `${word} ${label(100)}`);
  return withFindings(told, `${word} ${label(60)}`, plain);
}

/** The command stands whole, so that the agent can run it again. */
function workaroundLine(told: Told): Line {
  const script = clip(told.source.shortenPaths(quote(readScript(told.call))).trim(), WORKAROUND_LENGTH);
  const text = `${told.outcome.verdict === "ok" ? "ok:" : "ran"} \`${script}\` instead`;
  const worth = told.effect === "acts" ? (WORTH.act[0] ?? 0) : WORTH.workaround;
  return withFindings(told, text, plainLine(told, text, worth));
}

function actLine(told: Told): Line {
  const { call, label, findings } = told;
  const printed = printedBy(told);
  const receipt = printed.findLast((line) => RECEIPT.test(line));
  // Git's output for a commit repeats the subject, so the `-m` message is dropped from the command.
  const short = receipt?.startsWith("[")
    ? `${label(140).replace(/ -a?m .*(?=`$)/, "")} ${toolText(told, receipt, 160)}`
    : withLine(told, 140, receipt);
  const fuller = SENT_LENGTHS.map((length) => withLine(told, length, receipt ?? findings[0]?.text ?? printed[0]));
  // Git keeps a commit's message, but nothing in the project keeps what went outside.
  const worths = /^`git (?!.*; (?!git ))/.test(label(1000)) ? WORTH.act : WORTH.sent;
  return workLine(call.message, `${label(1000)} ${receipt}`, [short, ...fuller].slice(0, worths.length), worths);
}
