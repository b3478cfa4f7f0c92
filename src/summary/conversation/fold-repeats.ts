import type { TranscriptMessage } from "../../transcript/transcript.ts";
import { wordsIn } from "../../transcript/words.ts";
import { groupBy } from "../../util/lists.ts";
import { oneLine } from "../../util/text.ts";
import { workLine } from "./events.ts";
import { type Line, WORTH, wordings } from "./line.ts";

/** A span with its lines, or several spans that only repeat earlier ones. */
export interface ToldSpan {
  messages: TranscriptMessage[];
  lines: Line[];
}

/** Requests that differ a little, as in a number, are different requests, unless there are this many of them. */
const LEAST_NEAR_REPEATS = 8;
const LEAST_SHARED_WORDS = 0.75;
/** A request is compared with this many recent kinds of request, which keeps the work linear. */
const RECENT_KINDS = 24;
/** A request no longer than this is as cheap to repeat as to refer to. */
const SHORT_REQUEST = 60;

const withoutNumbers = (text: string) => text.replace(/\d+/g, "0");

/** Tells heartbeats, retries and other repeats once, with a count. The lines to `keep` stay as they are. */
export function foldRepeats(spans: ToldSpan[], keep: Set<Line>): ToldSpan[] {
  const requests = spans.flatMap(({ lines }) => lines.filter((line) => line.kind === "request" && !keep.has(line)));
  const firstOf = firstOfEachKind(requests);
  const told = new Map<string, ToldSpan>();
  const folded: ToldSpan[] = [];
  let run: { span: ToldSpan; counts: Map<ToldSpan, number> } | undefined;

  for (const [index, { messages, lines }] of spans.entries()) {
    const key = lines.map((line) => firstOf.get(line)?.about ?? signatureOf(line)).join("\n");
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
      const span = { messages, lines: foldLines(lines.map((line) => referBack(line, firstOf.get(line)))) };
      if (!earlier) told.set(key, span);
      folded.push(span);
      run = undefined;
    }
  }
  return folded;
}

/** Work that differs only in its numbers, such as a time or a duration, is the same work. Words must match. */
function signatureOf({ kind, about }: Line): string {
  return kind === "work" ? withoutNumbers(about) : about.replace(/\d[\d:/T.-]{3,}\d/g, "0");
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

/** Each request that is like others, with the first of them. */
function firstOfEachKind(requests: Line[]): Map<Line, Line> {
  const firstOf = new Map<Line, Line>();
  const kinds: { words: Set<string>; members: Line[] }[] = [];
  let recent: typeof kinds = [];
  for (const same of groupBy(requests, ({ about }) => about).values()) {
    for (const line of same) firstOf.set(line, same[0] ?? line);
    const words = new Set(wordsIn(withoutNumbers(same[0]?.about ?? "")));
    const kind = recent.find((one) => sharedPart(one.words, words) >= LEAST_SHARED_WORDS) ?? { words, members: [] };
    if (!kind.members.length) kinds.push(kind);
    kind.members.push(...same.slice(0, 1));
    recent = [kind, ...recent.filter((one) => one !== kind)].slice(0, RECENT_KINDS);
  }
  const standsFor = new Map<Line, Line>();
  for (const { members, words } of kinds) {
    // In a few words, the one that differs is the point: "fix 12", "fix 13".
    if (members.length < LEAST_NEAR_REPEATS || words.size < 5) continue;
    for (const member of members) standsFor.set(member, members[0] ?? member);
  }
  for (const [line, first] of firstOf) firstOf.set(line, standsFor.get(first) ?? first);
  return firstOf;
}

function sharedPart(one: Set<string>, other: Set<string>): number {
  let shared = 0;
  for (const word of one) if (other.has(word)) shared++;
  return shared / Math.max(one.size, other.size, 1);
}

/** A repeated request that got a new answer points at its first telling. Where it differs, its words follow if they fit. */
function referBack(line: Line, first: Line | undefined): Line {
  if (!first || first === line || line.about.length <= SHORT_REQUEST) return line;
  const same = first.about === line.about;
  const text = `[the user, ${same ? "again" : "much"} as in message ${first.message.number}]`;
  const own = same ? [] : line.wordings.slice(0, 1).map((one) => ({ ...one, worth: WORTH.conclusion[1] ?? 0 }));
  return { ...line, wordings: [...wordings([text], WORTH.conclusion), ...own] };
}

/** Of the lines in one span that say the same, the last stays, with their number. */
function foldLines(lines: Line[]): Line[] {
  const groups = groupBy(lines, (line) => (line.kind === "request" ? line : `${line.kind} ${line.about}`));
  const counts = new Map(Array.from(groups.values(), (same) => [same.at(-1), same.length]));
  return lines.flatMap((line) => {
    const count = counts.get(line);
    if (!count || count === 1) return count ? [line] : [];
    return [{ ...line, wordings: line.wordings.map((one) => ({ ...one, text: `${one.text} ×${count}` })) }];
  });
}
