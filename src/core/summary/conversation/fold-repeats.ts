import { groupBy, sum } from "../../../base/lists.ts";
import { oneLine } from "../../../base/text.ts";
import { estimateTokens } from "../../transcript/tokens.ts";
import type { TranscriptMessage } from "../../transcript/transcript.ts";
import { workLine } from "./events.ts";
import { findRepeats, LEAST_LINES, verbatim } from "./find-repeats.ts";
import { type Line, WORTH, wordings } from "./line.ts";

/** A span with its lines, or several spans that only repeat earlier ones. */
export interface ToldSpan {
  messages: TranscriptMessage[];
  lines: Line[];
}

/** A request no longer than this is as cheap to repeat as to refer to. */
const SHORT_REQUEST = 60;
/** A run is odd if its job ended the usual way this many times as often. */
const ODD_RUN_RARITY = 20;

/**
 * Replaces heartbeats, retries and other repeats with one copy and a count. A span with a line in `keep` is not folded.
 * Errands that differ in names fold only if the shortest wordings of all lines would not fit in `room` tokens.
 */
export function foldRepeats(spans: ToldSpan[], keep: Set<Line>, room: number): ToldSpan[] {
  const foldable = spans.flatMap(({ lines }) => lines.filter((line) => !keep.has(line)));
  const crowded = sum(foldable, (line) => estimateTokens(line.wordings[0]?.text ?? "")) > room;
  const firstOccurrences = findRepeats(foldable, crowded);
  const ids = new Map(foldable.map((line, id) => [line, id]));
  const patterns = spans.map(({ lines }) => lines.map((line) => ids.get(firstOccurrences.get(line) ?? line) ?? -1));
  const isOdd = findOddRuns(patterns);
  const told = new Map<string, ToldSpan>();
  const folded: ToldSpan[] = [];
  let run: { span: ToldSpan; counts: Map<ToldSpan, number> } | undefined;

  for (const [index, { messages, lines }] of spans.entries()) {
    const key = String(patterns[index]);
    const odd = isOdd(patterns[index] ?? []);
    const earlier = told.get(key);
    // The newest span stays in full, as it says how things stand now.
    if (earlier && !odd && lines.length && index < spans.length - 1 && !lines.some((line) => keep.has(line))) {
      if (!run) {
        run = { span: { messages: [], lines: [] }, counts: new Map() };
        folded.push(run.span);
      }
      run.span.messages.push(...messages);
      run.counts.set(earlier, (run.counts.get(earlier) ?? 0) + 1);
      run.span.lines = countLine(run.span, run.counts);
    } else {
      const shown = lines.map((line) => referBack(line, firstOccurrences.get(line)));
      const span = { messages, lines: foldLines(odd ? shown.map(stress) : shown) };
      if (!earlier) told.set(key, span);
      folded.push(span);
      run = undefined;
    }
  }
  return folded;
}

/** Returns a test of whether a run starts as a job does, and then goes a way that the job seldom takes. */
function findOddRuns(patterns: number[][]): (pattern: number[]) => boolean {
  const sameRuns = groupBy(patterns, String);
  const usualRuns = new Map<number | undefined, number>();
  for (const same of sameRuns.values()) {
    const job = same[0]?.[0];
    if (same.length >= LEAST_LINES.pattern) usualRuns.set(job, (usualRuns.get(job) ?? 0) + same.length);
  }
  const jobs = groupBy(patterns, ([job]) => job);
  return (pattern) => {
    const [usual = 0, all = 0] = [usualRuns.get(pattern[0]), jobs.get(pattern[0])?.length];
    const same = sameRuns.get(String(pattern))?.length ?? 0;
    return same < LEAST_LINES.pattern && same * ODD_RUN_RARITY <= usual && usual >= all * 0.8;
  };
}

function stress(line: Line): Line {
  const raised = line.wordings.map((one, level) =>
    level ? one : { ...one, worth: Math.max(one.worth, WORTH.oddRun) },
  );
  return { ...line, wordings: raised };
}

function countLine({ messages: [first] }: ToldSpan, counts: Map<ToldSpan, number>): Line[] {
  const shown: string[] = [];
  for (const [{ messages, lines }, count] of counts) {
    const like = `${count}× as at message ${messages[0]?.number}: "${oneLine(lines[0]?.about.replace(/[<>]/g, "") ?? "", 40)}"`;
    if (shown.push(like) === 3) break;
  }
  const text = `repeated ${shown.join(", ")}${counts.size > shown.length ? ", and others" : ""}`;
  return first ? [workLine(first, text, [text], WORTH.repeats)] : [];
}

/**
 * Replaces a long, repeated request with a reference to its first occurrence. If the two differ slightly, the request's
 * own words remain as a fuller wording, which is used if there is room.
 */
function referBack(line: Line, first: Line | undefined): Line {
  if (line.kind !== "request" || !first || first === line) return line;
  // An errand of a pattern is no standing order, however it is worded.
  if (line.about.length <= SHORT_REQUEST)
    return { ...line, wordings: line.wordings.map((one) => ({ ...one, worth: Math.min(one.worth, WORTH.request) })) };
  const same = first.about === line.about;
  const text = `[the user, ${same ? "again" : "much"} as in message ${first.message.number}]`;
  const own = same ? [] : line.wordings.slice(0, 2).map((one) => ({ ...one, worth: WORTH.conclusion[1] ?? 0 }));
  return { ...line, wordings: [...wordings([text], WORTH.conclusion), ...own] };
}

/** Where several lines of one span say the same, keeps only the last, and adds a count such as "×3" to it. */
function foldLines(lines: Line[]): Line[] {
  const groups = groupBy(lines, (line) => (line.kind === "request" ? line : verbatim(line)));
  const counts = new Map(Array.from(groups.values(), (same) => [same.at(-1), same.length]));
  return lines.flatMap((line) => {
    const count = counts.get(line);
    if (!count || count === 1) return count ? [line] : [];
    return [{ ...line, wordings: line.wordings.map((one) => ({ ...one, text: `${one.text} ×${count}` })) }];
  });
}
