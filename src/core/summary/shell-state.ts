import { asString } from "../../base/json.ts";
import { flatMap } from "../../base/lists.ts";
import { oneLine } from "../../base/text.ts";
import { labelCall, readActivity, readScript } from "../transcript/activity.ts";
import { listJobs } from "../transcript/background.ts";
import { toHandle } from "../transcript/hash.ts";
import { remember } from "../transcript/notes.ts";
import { asksForBackground, readOutcome } from "../transcript/outcome.ts";
import { classifyResult } from "../transcript/payload-class.ts";
import { findProjectFolder } from "../transcript/project-folder.ts";
import { frame, quote } from "../transcript/quote.ts";
import { commandsIn } from "../transcript/shell.ts";
import { isAbsolute } from "../transcript/touched-files.ts";
import type { ToolCall } from "../transcript/transcript.ts";
import { unpack } from "../transcript/wrapping.ts";
import type { Claim } from "./claims.ts";
import { type SummarySource, scoreRecency } from "./source.ts";

const MOST_JOBS = 12;
const MOST_STEPS = 4;
const FOLDER_KEY = /^(?:workdir|cwd|working_?dir(?:ectory)?|dir_path|directory)$/i;
const CHANGES_FOLDER = /^(?:cd|chdir|pushd|popd|Set-Location)$/i;
const NO_SUCH_FOLDER = /\b(?:cd|pushd):(?:\d{1,4}:)? /;

/** Work that was started before the tail and has not been seen to end, with the id by which it is polled or stopped. */
export function jobClaims(source: SummarySource): Claim[] {
  const { transcript, messages, shortenPaths, relevance } = source;
  const checks = (call: ToolCall) => classifyResult(call) === "test_log" && !asksForBackground(call);
  const lastCheck = transcript.calls.findLast(checks);
  // A test run that outlasted its call, and was left for another, is of no more use.
  const isLeft = (start: ToolCall) => checks(start) && start.message.turn < (lastCheck?.message.turn ?? 0);
  return [...listJobs(transcript).values()]
    .filter(({ start, end }) => !end && start.message.index < messages.length && !isLeft(start))
    .slice(-MOST_JOBS)
    .map(({ id, start }) => {
      const label = shortenPaths(labelJob(start));
      const text = `- id ${quote(id)}: ${label}, message ${start.message.number} ${toHandle(start.results[0]?.hash ?? "")}`;
      const heading = "Running in the background when last seen:";
      return { heading, texts: [text], rank: 7 + scoreRecency(start.message, source), relevance: relevance(text) };
    });
}

/** A sub-agent's task has no fixed key, but is its longest argument. */
function labelJob(start: ToolCall): string {
  const [longest] = Object.values(start.part.input)
    .map(asString)
    .sort((a, b) => b.length - a.length);
  return `${labelCall(start, 80)}${!readActivity(start).target && longest ? ` "${oneLine(quote(longest), 80)}"` : ""}`;
}

interface Step {
  /** As it was written, such as `cd ../api`. */
  text: string;
  /** Set where the step says which folder that is, whatever went before. */
  folder?: string;
}

const stepsOf = remember(findSteps, ({ results }) => [results[0]?.notes]);

function findSteps(call: ToolCall): Step[] {
  const [result] = call.results;
  if (!result || !readActivity(call).command || readOutcome(result).refused) return [];
  const { output, folder } = unpack(result);
  if (folder) return [{ text: `reset to ${folder}`, folder }];
  const given = Object.entries(call.part.input).filter(([key, value]) => FOLDER_KEY.test(key) && asString(value));
  const script = readScript(call);
  const mayMove = /cd|chdir|pushd|popd|Set-Location/i.test(script) && !NO_SUCH_FOLDER.test(output.slice(0, 600));
  const moves = (mayMove ? commandsIn(script) : []).filter(
    ({ words, nested, conditional }) => CHANGES_FOLDER.test(words[0] ?? "") && !nested && !conditional,
  );
  return [
    ...given.map(([key, value]) => ({ text: `${key} ${value}`, folder: asString(value) })),
    ...moves.map(({ text, words }) => ({ text, folder: words.slice(1).findLast(isAbsolute) })),
  ];
}

/**
 * Where the last commands ran, unless that is the project's folder. Some agents' shells stay where a `cd` left them and
 * others start afresh, so the steps are quoted, and no folder is worked out from them.
 */
export function folderClaims({ transcript, messages, relevance }: SummarySource): Claim[] {
  const all = flatMap(transcript.calls, (call) => stepsOf(call).map((step) => ({ ...step, message: call.message })));
  const settled = Math.max(
    0,
    all.findLastIndex(({ folder }) => folder),
  );
  const steps = all.slice(settled).filter(({ message }) => message.index < messages.length);
  const [first, last] = [steps[0], steps.at(-1)];
  if (!first || !last || (first === last && first.folder === findProjectFolder(transcript))) return [];
  const texts = steps.map(({ text }) => oneLine(quote(text), 200));
  const shown = texts.length > MOST_STEPS ? [texts[0], "…", ...texts.slice(1 - MOST_STEPS)] : texts;
  const text = `The shell's folder, as last set in message ${last.message.number}: ${frame("tool_text", shown.join("; "))}`;
  return [{ texts: [text], rank: 9, relevance: relevance(text) }];
}
