import { activityOf, labelOf } from "../transcript/activity.ts";
import { failureOf } from "../transcript/failure.ts";
import type { Part } from "../transcript/message.ts";
import { pointerTo } from "../transcript/pointer.ts";
import { frame, quote } from "../transcript/quote.ts";
import { charactersFor } from "../transcript/tokens.ts";
import type { Original, ToolCall } from "../transcript/transcript.ts";
import { workingSet } from "../transcript/working-set.ts";
import { lastOfEach } from "../util/lists.ts";
import { oneLine } from "../util/text.ts";
import { type Claim, grant } from "./claims.ts";
import { planClaims } from "./plans.ts";
import { excerpt, recencyOf, type Source } from "./source.ts";

/** A failure that nobody has come back to in this many turns is history, and stays in its digest alone. */
const UNRESOLVED_TURNS = 40;

/** Part 3: plans, unresolved errors and the working set. */
export function openState(source: Source, budget: number): string[] {
  return grant([...planClaims(source), ...unresolvedErrors(source), ...workingFiles(source)], budget).lines;
}

/** The errors that eviction would not yet hide, verbatim. They belong to the open state, with a budget of their own. */
export function recentErrors(source: Source, budget: number): string[] {
  const claims = failedResults(source.calls)
    .filter((result) => isRecent(result, source))
    .map((result): Claim => {
      const text = quote(result.part.text);
      const lengths = [charactersFor(text, budget / 16), charactersFor(text, budget / 2), text.length];
      const wording = (length: number) => {
        const shown = excerpt(source, result, text, length);
        const cutOut = failureOf(result)?.lines.filter((line) => shown !== text && !shown.includes(line)) ?? [];
        return `${labelOf(result.call)}: ${frame("tool_text", [shown, ...cutOut].join("\n"), { n: result.message.number })}`;
      };
      const rank = recencyOf(result.message, source);
      return { heading: "Recent errors:", texts: lengths.map(wording), rank, relevance: source.relevance(text) };
    });
  return grant(claims, budget).lines;
}

const failedResults = (calls: ToolCall[]) => calls.flatMap(({ results }) => results.filter(failureOf));

function isRecent({ message, call }: Original, { transcript, policyOf }: Source): boolean {
  return transcript.newestTurn - message.turn < policyOf(call?.part.tool ?? "").keep_errors_turns;
}

function unresolvedErrors(source: Source): Claim[] {
  const { calls, newestTurn } = source.transcript;
  const lately = calls.filter(({ message }) => newestTurn - message.turn < UNRESOLVED_TURNS);
  const lastAttempts = lastOfEach(lately, (call) => `${call.part.tool} ${activityOf(call).target}`);
  return failedResults(lastAttempts)
    .filter((result) => result.message.index < source.messages.length && !isRecent(result, source))
    .map((result) => {
      const lines = frame("tool_text", failureOf(result)?.lines.join(" … ") ?? "", { n: result.message.number });
      const text = `- ${labelOf(result.call)} ${lines} ${pointerTo(result, source)}`;
      const heading = "Calls that failed and were not repeated as they stood:";
      return { heading, texts: [text], rank: 4 + recencyOf(result.message, source), relevance: source.relevance(text) };
    });
}

function workingFiles(source: Source): Claim[] {
  return workingSet(source.transcript).map(({ path, copies }, index) => {
    const read = copies.findLast(({ part, call }) => part.kind === "result" || (call && activityOf(call).rewrote));
    const where = read ? ` · its text as of message ${read.message.number}: ${pointerTo(read, source)}` : "";
    const text = `- ${oneLine(quote(path), 300)}${where}`;
    return { heading: "Files being edited:", texts: [text], rank: 7 - index / 100, relevance: source.relevance(path) };
  });
}

/** The text of the files being edited, so that the next edit needs no new read. It has a budget of its own. */
export function workingText(source: Source, budget: number): string[] {
  const copies = workingSet(source.transcript)
    .flatMap((file) => file.copies)
    .filter(({ part, message }) => message.index < source.messages.length && !isReplacedText(part));
  const claims = [...new Set(copies)].map((copy, order) => {
    const { part, call, message } = copy;
    const what = part.kind === "argument" ? ` argument ${oneLine(quote(part.key), 40)}` : "";
    const text = `${labelOf(call)}${what}: ${frame("tool_text", quote(part.text), { n: message.number })}`;
    const heading = "Reads and changes of those files, oldest first (later turns may have changed them again):";
    return { heading, texts: [text], rank: -order, relevance: source.relevance(labelOf(call)), index: message.index };
  });
  return grant(
    claims.sort((a, b) => a.index - b.index),
    budget,
  ).lines;
}

const isReplacedText = (part: Part) => part.kind === "argument" && /^old_?(string|text|str)$/i.test(part.key);
