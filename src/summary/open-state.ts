import { activityOf, labelOf } from "../transcript/activity.ts";
import { failureOf } from "../transcript/failure.ts";
import { pointerTo } from "../transcript/pointer.ts";
import { frame, quote } from "../transcript/quote.ts";
import { charactersFor } from "../transcript/tokens.ts";
import type { Original, ToolCall } from "../transcript/transcript.ts";
import { lastOfEach } from "../util/lists.ts";
import { oneLine } from "../util/text.ts";
import { type Claim, grant } from "./claims.ts";
import { planClaims } from "./plans.ts";
import { excerpt, recencyOf, type Source } from "./source.ts";

/** A failure that nobody has come back to in this many turns is history, and stays in its digest alone. */
const UNRESOLVED_TURNS = 40;
const MOST_FILES = 10;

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
  return source.working
    .edited()
    .slice(0, MOST_FILES)
    .map(({ path, events }, index) => {
      const copy = events.findLast(({ whole }) => whole)?.original;
      const where = copy ? ` · whole as of message ${copy.message.number}: ${pointerTo(copy, source)}` : "";
      const text = `- ${oneLine(quote(path), 300)}${where}`;
      return {
        heading: "Files being edited:",
        texts: [text],
        rank: 7 - index / 100,
        relevance: source.relevance(path),
      };
    });
}
