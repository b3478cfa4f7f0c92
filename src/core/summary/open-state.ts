import { flatMap, lastOfEach } from "../../base/lists.ts";
import { labelCall, readActivity } from "../transcript/activity.ts";
import { finalResult } from "../transcript/background.ts";
import { findFailure } from "../transcript/failure.ts";
import { toHandle } from "../transcript/hash.ts";
import { remember } from "../transcript/notes.ts";
import { readOutcome } from "../transcript/outcome.ts";
import { frame, quote } from "../transcript/quote.ts";
import { withoutFileSecrets } from "../transcript/secret-files.ts";
import { charactersFor } from "../transcript/tokens.ts";
import type { Original, ToolCall } from "../transcript/transcript.ts";
import { type Claim, grant } from "./claims.ts";
import { modeClaims } from "./modes.ts";
import { planClaims } from "./plans.ts";
import { folderClaims, jobClaims } from "./shell-state.ts";
import { excerpt, type SummarySource, scoreRecency } from "./source.ts";
import { todoClaims } from "./todo-list.ts";
import type { Written } from "./trace-quotes.ts";

/** A failure older than this many turns is no longer listed as unresolved. It may still appear in its span's digest. */
const UNRESOLVED_TURNS = 40;

/** The modes in force, the plan, the to-do list, the shell's folder, background work and unresolved errors. */
export function openState(source: SummarySource, budget: number): Written[] {
  return grant(
    [
      ...modeClaims(source),
      ...planClaims(source),
      ...todoClaims(source),
      ...folderClaims(source),
      ...jobClaims(source),
      ...unresolvedErrors(source),
    ],
    budget,
  );
}

/** The errors that are too recent to evict, verbatim. They are printed in the open state, but have their own budget. */
export function recentErrors(source: SummarySource, budget: number): Written[] {
  const claims = lastFailures(source)
    .filter(({ result }) => isRecent(result, source))
    .map(({ call, result }): Claim => {
      const text = quote(withoutFileSecrets(result.part.text, result));
      const lengths = [charactersFor(text, budget / 16), charactersFor(text, budget / 2), text.length];
      const wording = (length: number) => {
        const shown = excerpt(source, result, text, length);
        const cutOut = findFailure(result)?.lines.filter((line) => shown !== text && !shown.includes(line)) ?? [];
        return `${labelCall(call)}: ${frame("tool_text", [shown, ...cutOut].join("\n"), { n: result.message.number })}`;
      };
      const rank = scoreRecency(result.message, source);
      return {
        heading: "Recent errors:",
        texts: lengths.map(wording),
        rank,
        from: [result],
        relevance: source.relevance(text),
      };
    });
  return grant(claims, budget);
}

/** The failed results before the tail, except those whose call was tried again later. */
function lastFailures({ transcript, messages }: SummarySource): { call: ToolCall; result: Original }[] {
  const lastTries = lastOfEach(transcript.calls, (call) => describeTry(call));
  return flatMap(lastTries, (call) => {
    const result = finalResult(call, transcript, messages.length);
    return result && result.message.index < messages.length && findFailure(result) ? [{ call, result }] : [];
  });
}

const describeTry = remember((call: ToolCall) => `${call.part.tool} ${readActivity(call).target || call.part.text}`);

function isRecent({ message, call }: Original, { transcript, policyFor }: SummarySource): boolean {
  return transcript.newestTurn - message.turn < policyFor(call).keep_errors_turns;
}

export function unresolvedErrors(source: SummarySource): Claim[] {
  const { newestTurn } = source.transcript;
  return lastFailures(source)
    .filter(({ result }) => newestTurn - result.message.turn < UNRESOLVED_TURNS && !isRecent(result, source))
    .map(({ call, result }) => {
      const { verdict, lines: said } = readOutcome(result);
      const lines = frame("tool_text", said.join(" … "), { n: result.message.number });
      const text = `- ${source.shortenPaths(labelCall(call))} ${lines} ${toHandle(result.hash)}`;
      const heading = `Calls that ${verdict === "cut off" ? "were cut off" : verdict} and were not repeated as they stood:`;
      const rank = 4 + scoreRecency(result.message, source);
      return { heading, texts: [text], rank, from: [result], relevance: source.relevance(text) };
    })
    .sort((a, b) => a.heading.localeCompare(b.heading, "en"));
}
