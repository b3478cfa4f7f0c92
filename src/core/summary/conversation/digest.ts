import { flatMap, groupBy } from "../../../base/lists.ts";
import { headAndTail, oneLine, slice } from "../../../base/text.ts";
import { pathsIn, readActivity } from "../../transcript/activity.ts";
import { findFailure } from "../../transcript/failure.ts";
import { toHandle } from "../../transcript/hash.ts";
import { remember } from "../../transcript/notes.ts";
import { outputLines, verdictAmong } from "../../transcript/output-lines.ts";
import { frame, quote } from "../../transcript/quote.ts";
import type { Original, ToolCall } from "../../transcript/transcript.ts";
import type { SummarySource } from "../source.ts";
import { describeCall } from "./describe-call.ts";
import { planLine, reportLine, workLine } from "./events.ts";
import { type Line, WORTH } from "./line.ts";

const REPORT_TOOL = /^(task|agent|spawn_agent|wait_agent|delegate_task|task_?output)$/i;
/** Matches a result that only says that a background sub-agent has started. Its report comes later, in a notice. */
const ONLY_STARTED = /^(?:Async agent launched|\{"agent_id")/;
/** Matches a receipt: a line of output that confirms an action, by naming a link, a commit or a pushed branch. */
const RECEIPT = /https?:\/\/\S|^\[[^\]\n]{1,200} [0-9a-f]{7,12}\]| -> /;
/** A line that only says that something failed, and not what. */
const BARE_FAILURE = /^(?:FAIL(?:\s+\S+\s+\S+(?: failed\])?)?|Traceback .*|\d+ fail\w*)$/;

/** The digest of a span's calls: what was changed, what was run and how it went, and what was done outside. */
export function digestCalls(calls: ToolCall[], source: SummarySource): Line[] {
  const lines = flatMap(calls, (call) => callLines(call, source));
  const done = calls.filter(({ results }) => !results.some((result) => findFailure(result)));
  const changed = filesBy(done, (call) => readActivity(call).changed);
  const removed = filesBy(done, (call) => readActivity(call).removed ?? []);
  for (const [path, call] of removed) if (changed.get(path) === call) changed.delete(path);
  const read = filesBy(done, (call) => (readActivity(call).read ? pathsIn(call) : []));
  for (const path of changed.keys()) read.delete(path);
  return [
    ...fileLine("read", read, [WORTH.read], source),
    ...fileLine("removed", removed, WORTH.changed, source),
    ...fileLine("changed", changed, WORTH.changed, source),
    ...lines,
  ];
}

const filesBy = (calls: ToolCall[], paths: (call: ToolCall) => string[]) =>
  new Map(flatMap(calls, (call) => paths(call).map((path) => [path, call] as const)));

/** One line that lists all these files. It is placed at the last message that touched any of them. */
function fileLine(
  verb: string,
  files: Map<string, ToolCall>,
  worths: number[],
  { shortenPaths }: SummarySource,
): Line[] {
  const [last] = [...files.values()].sort((a, b) => b.message.index - a.message.index);
  if (!last) return [];
  const folders = groupBy([...files.keys()].map(shortenPaths), (path) => path.replace(/[^/]*$/, ""));
  const listed = Array.from(folders, ([folder, paths]) =>
    folder && paths.length > 1 ? `${folder}{${paths.map((path) => path.slice(folder.length))}}` : paths.join(" "),
  );
  const about = quote(listed.join(" "));
  const texts = [240, 1000].slice(0, worths.length).map((length) => `${verb} ${oneLine(about, length)}`);
  return [workLine(last.message, `${verb} ${about}`, texts, worths)];
}

function callLines(call: ToolCall, source: SummarySource): Line[] {
  const result = call.results.at(-1);
  if (!result || call.isRecall || source.framedText().get(result)?.refusal) return [];
  return call.kind === "plan" ? planLine(call, source) : outcomeLines(call, { result, source });
}

interface Outcome {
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

function tellOutcome(call: ToolCall, { result, source }: Outcome): Line[] {
  const { message, part } = call;
  if (call.kind) return [];

  const { effect, label } = describeCall(call, source.shortenPaths);
  const toolText = (text: string, length: number) =>
    frame("tool_text", oneLine(quote(oneLine(source.shortenPaths(text), length * 2)), length));
  const failure = findFailure(result);
  if (failure) {
    const why = reasonsFor(result, failure.lines);
    const texts = [1, 2].map((count) => {
      const reason = why.length ? ` ${toolText(why.slice(0, count).join(" … "), count * 200)}` : "";
      return `failed: ${label(count * 50)}${reason} ${toHandle(result.hash)}`;
    });
    const worth = effect === "looks" || BARE_FAILURE.test(why[0] ?? "") ? WORTH.failed / 2 : WORTH.failed;
    return [workLine(message, `failed ${label(200)} ${why.join(" ")}`, texts, [worth, worth / 2.5])];
  }
  if (REPORT_TOOL.test(part.tool)) {
    const task = oneLine(quote(readActivity(call).target), 80);
    const name = `${quote(part.tool)}${task && ` "${task}"`}`;
    if (ONLY_STARTED.test(result.part.text)) return [workLine(message, name, [`started ${name}`], WORTH.check)];
    return [reportLine(name, result, [200, 900], WORTH.report)];
  }
  const match = bestMatch([result, ...call.arguments], source);
  if (match) {
    const text = `${label(100)} holds ${toolText(match.line, 240)}`;
    return [workLine(message, `${text} ${match.line}`, [`${text} ${toHandle(match.original.hash)}`], WORTH.ran)];
  }

  const { read, changed, removed, command } = readActivity(call);
  if (read || ((changed.length || removed?.length) && !(command && effect !== "unknown"))) return [];
  if (effect === "looks") return [workLine(message, label(100), [label(100)], WORTH.looked)];
  const printed = outputLines(headAndTail(result.part.text, 3000, () => ""));
  const told = (length: number, outcome: string | undefined) =>
    outcome ? `${label(length)} ${toolText(outcome, length)}` : label(length);
  if (effect === "checks")
    return [workLine(message, `ran ${label(100)}`, [`ok: ${told(80, verdictAmong(printed))}`], WORTH.check)];
  if (effect === "unknown") {
    const outcome = printed.length <= 3 ? printed.at(-1) : verdictAmong(printed);
    return [workLine(message, label(200), [told(100, outcome)], WORTH.ran)];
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
function reasonsFor({ part }: Original, failureLines: string[]): string[] {
  const informative = failureLines.filter((line) => !BARE_FAILURE.test(line));
  const [first, ...others] = informative.length ? informative : failureLines;
  if (!first) return [];
  const at = /FAIL|:$/.test(first) ? part.text.indexOf(first) : -1;
  const next = at < 0 ? undefined : outputLines(slice(part.text, at, at + 2000))[1];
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
