import { flatMap } from "../../../base/lists.ts";
import { headAndTail, oneLine, slice } from "../../../base/text.ts";
import { readActivity } from "../../transcript/activity.ts";
import { finalResult } from "../../transcript/background.ts";
import { wentWrong } from "../../transcript/failure.ts";
import { toHandle } from "../../transcript/hash.ts";
import { remember } from "../../transcript/notes.ts";
import { judge, readOutcome } from "../../transcript/outcome.ts";
import { outputLines, verdictAmong } from "../../transcript/output-lines.ts";
import { frame, quote } from "../../transcript/quote.ts";
import type { Original, ToolCall } from "../../transcript/transcript.ts";
import { unpack } from "../../transcript/wrapping.ts";
import type { SummarySource } from "../source.ts";
import { describeCall } from "./describe-call.ts";
import { planLine, reportLine, workLine } from "./events.ts";
import { digestFiles } from "./file-lines.ts";
import { type Line, WORTH } from "./line.ts";

const REPORT_TOOL = /^(task|agent|spawn_agent|wait_agent|delegate_task|task_?output)$/i;
/** Matches a receipt: a line of output that confirms an action, by naming a link, a commit or a pushed branch. */
const RECEIPT = /https?:\/\/\S|^\[[^\]\n]{1,200} [0-9a-f]{7,12}\]| -> /;
/** A line that only says that something failed, and not what. */
const BARE_FAILURE = /^(?:FAIL(?:\s+\S+\s+\S+(?: failed\])?)?|Traceback .*|\d+ fail\w*)$/;

/** The digest of a span's calls: what was changed, what was run and how it went, and what was done outside. */
export function digestCalls(calls: ToolCall[], source: SummarySource): Line[] {
  return [...digestFiles(calls, source), ...flatMap(calls, (call) => callLines(call, source))];
}

function callLines(call: ToolCall, source: SummarySource): Line[] {
  const result = finalResult(call, source.transcript, source.messages.length);
  if (!result || call.isRecall || source.framedText().get(result)?.refusal) return [];
  return call.kind === "plan" ? planLine(call, source) : outcomeLines(call, { result, source });
}

interface Answered {
  result: Original;
  source: SummarySource;
}

// A label shows the arguments in the client's order, which no hash covers.
const outcomeLines = remember(tellOutcome, ({ part, message }, { result, source }) => [
  message.number,
  result.message.number,
  result.notes,
  source.root,
  source.relevance,
  ...Object.keys(part.input),
  ...Object.values(part.input).filter((value) => typeof value === "object"),
]);

function tellOutcome(call: ToolCall, { result, source }: Answered): Line[] {
  const { message, part } = call;
  if (call.kind) return [];

  const { effect, label } = describeCall(call, source.shortenPaths);
  const toolText = (text: string, length: number) =>
    frame("tool_text", oneLine(quote(oneLine(source.shortenPaths(text), length * 2)), length));
  const outcome = result.call === call ? readOutcome(result) : judge(result, call);
  const { verdict } = outcome;
  if (wentWrong(outcome)) {
    const why = reasonsFor(result, outcome.lines);
    const texts = [1, 2].map((count) => {
      const reason = why.length ? ` ${toolText(why.slice(0, count).join(" … "), count * 200)}` : "";
      return `${verdict}: ${label(count * 50)}${reason} ${toHandle(result.hash)}`;
    });
    const worth = effect === "looks" || BARE_FAILURE.test(why[0] ?? "") ? WORTH.failed / 2 : WORTH.failed;
    return [workLine(message, `${verdict} ${label(200)} ${why.join(" ")}`, texts, [worth, worth / 2.5])];
  }
  if (REPORT_TOOL.test(part.tool)) {
    const task = oneLine(quote(readActivity(call).target), 80);
    const name = `${quote(part.tool)}${task && ` "${task}"`}`;
    if (verdict === "running") return [workLine(message, name, [`started ${name}`], WORTH.check)];
    return [reportLine(name, result, [200, 900], WORTH.report)];
  }
  const match = bestMatch([result, ...call.arguments], source);
  if (match) {
    const text = `${label(100)} holds ${toolText(match.line, 240)}`;
    return [workLine(message, `${text} ${match.line}`, [`${text} ${toHandle(match.original.hash)}`], WORTH.ran)];
  }

  const { read, touches, command } = readActivity(call);
  if (verdict === "running")
    return [
      {
        ...workLine(
          message,
          `started ${label(200)}`,
          [`started ${label(100)}`],
          effect === "acts" ? WORTH.act : WORTH.ran,
        ),
        isAct: effect === "acts",
      },
    ];
  const isListed = touches.length > 0 && touches.every(({ unsure }) => !unsure);
  if (read || (isListed && !(command && /acts|checks/.test(effect)))) return [];
  if (effect === "looks") return [workLine(message, label(100), [label(100)], WORTH.looked)];
  const printed = outputLines(headAndTail(unpack(result).output, 3000, () => ""));
  const told = (length: number, line: string | undefined) =>
    line ? `${label(length)} ${toolText(line, length)}` : label(length);
  if (effect === "checks") {
    // Without evidence of success, the last line is left to speak for itself.
    const text = verdict === "ok" ? `ok: ${told(80, verdictAmong(printed))}` : `ran ${told(80, printed.at(-1))}`;
    return [workLine(message, `ran ${label(100)}`, [text], WORTH.check)];
  }
  if (effect === "unknown") {
    const upshot = printed.length <= 3 ? printed.at(-1) : verdictAmong(printed);
    return [workLine(message, label(200), [told(100, upshot)], WORTH.ran)];
  }
  const receipt = printed.findLast((line) => RECEIPT.test(line));
  // Git's output for a commit repeats the subject, so the `-m` message is dropped from the command.
  const short = receipt?.startsWith("[")
    ? `${label(140).replace(/ -a?m .*(?=`$)/, "")} ${toolText(receipt, 160)}`
    : told(140, receipt);
  const texts = [short, told(300, receipt ?? printed[0])];
  return [{ ...workLine(message, `${label(1000)} ${receipt}`, texts, WORTH.act), isAct: true }];
}

/** The failure lines that say what went wrong. A test's name, or a line that ends in a colon, needs the line after it. */
function reasonsFor(result: Original, failureLines: string[]): string[] {
  const { output } = unpack(result);
  const informative = failureLines.filter((line) => !BARE_FAILURE.test(line));
  const [first, ...others] = informative.length ? informative : failureLines;
  if (!first) return [];
  const at = /FAIL|:$/.test(first) ? output.indexOf(first) : -1;
  const next = at < 0 ? undefined : outputLines(slice(output, at, at + 2000))[1];
  return [next && !failureLines.includes(next) ? `${first} ${next}` : first, ...others];
}

/** The line of tool text that best matches the focus, if any does. */
function bestMatch(originals: Original[], { relevance }: SummarySource) {
  let best: { original: Original; line: string; score: number } | undefined;
  for (const original of originals.filter(({ part }) => relevance(part.text))) {
    for (const line of quote(original.part.text).split("\n")) {
      const score = relevance(line);
      if (score > (best?.score ?? 0)) best = { original, line: slice(line, 0, 2000), score };
    }
  }
  return best;
}
