import { groupBy } from "../../../base/lists.ts";
import { oneLine } from "../../../base/text.ts";
import type { TranscriptMessage } from "../../transcript/transcript.ts";
import { workLine } from "./events.ts";
import { findRepeats, verbatim } from "./find-repeats.ts";
import { type Line, WORTH, wordings } from "./line.ts";

/** A span with its lines, or several spans that only repeat earlier ones. */
export interface ToldSpan {
  messages: TranscriptMessage[];
  lines: Line[];
}

/** A request no longer than this is as cheap to repeat as to refer to. */
const SHORT_REQUEST = 60;

/**
 * Replaces heartbeats, retries and other repeats with one copy and a count. A span with a line in `keep` is not folded.
 */
export function foldRepeats(spans: ToldSpan[], keep: Set<Line>): ToldSpan[] {
  const firstOccurrences = findRepeats(spans.flatMap(({ lines }) => lines.filter((line) => !keep.has(line))));
  const told = new Map<string, ToldSpan>();
  const folded: ToldSpan[] = [];
  let run: { span: ToldSpan; counts: Map<ToldSpan, number> } | undefined;

  for (const [index, { messages, lines }] of spans.entries()) {
    const key = lines.map((line) => (firstOccurrences.get(line) ?? line).about).join("\n");
    const earlier = told.get(key);
    // The newest span stays in full, as it says how things stand now.
    if (earlier && lines.length && index < spans.length - 1 && !lines.some((line) => keep.has(line))) {
      if (!run) {
        run = { span: { messages: [], lines: [] }, counts: new Map() };
        folded.push(run.span);
      }
      run.span.messages.push(...messages);
      run.counts.set(earlier, (run.counts.get(earlier) ?? 0) + 1);
      run.span.lines = countLine(run.span, run.counts);
    } else {
      const span = { messages, lines: foldLines(lines.map((line) => referBack(line, firstOccurrences.get(line)))) };
      if (!earlier) told.set(key, span);
      folded.push(span);
      run = undefined;
    }
  }
  return folded;
}

function countLine({ messages: [first] }: ToldSpan, counts: Map<ToldSpan, number>): Line[] {
  const shown: string[] = [];
  for (const [{ messages, lines }, count] of counts) {
    const like = `${count}× as at message ${messages[0]?.number}: "${oneLine(lines[0]?.about.replace(/[<>]/g, "") ?? "", 40)}"`;
    if (shown.push(like) === 3) break;
  }
  const text = `repeated ${shown.join(", ")}${counts.size > shown.length ? ", and others" : ""}`;
  return first ? [workLine(first, text, [text], WORTH.answer)] : [];
}

/**
 * Replaces a long, repeated request with a reference to its first occurrence. If the two differ slightly, the request's
 * own words remain as a fuller wording, which is used if there is room.
 */
function referBack(line: Line, first: Line | undefined): Line {
  if (line.kind !== "request" || !first || first === line || line.about.length <= SHORT_REQUEST) return line;
  const same = first.about === line.about;
  const text = `[the user, ${same ? "again" : "much"} as in message ${first.message.number}]`;
  const own = same ? [] : line.wordings.slice(0, 1).map((one) => ({ ...one, worth: WORTH.conclusion[1] ?? 0 }));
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
