import { activityOf, labelOf } from "../transcript/activity.ts";
import { failureOf } from "../transcript/failure.ts";
import { describeMedia } from "../transcript/media.ts";
import { pointerTo } from "../transcript/pointer.ts";
import { frame, quote } from "../transcript/quote.ts";
import { speakerOf } from "../transcript/speaker.ts";
import { instructionKind, isRecallTool } from "../transcript/tool-kinds.ts";
import { type Original, originalsOf, type ToolCall, type TranscriptMessage } from "../transcript/transcript.ts";
import { lastOfEach } from "../util/lists.ts";
import { oneLine } from "../util/text.ts";
import { type Claim, grant } from "./claims.ts";
import { excerpt, recencyOf, type Source } from "./source.ts";

const SPAN_TURNS = 30;
const REPORT_TOOL = /^(task|agent|wait_agent|delegate_task|task_?output)$/i;

// How much each kind of line is worth. Age then scales it, so an old conclusion outlasts a recent command.
const WORTH = { conclusion: 8, changed: 7, report: 3, failed: 2.5, attached: 2.5, read: 2, remark: 1.5, ran: 1.2 };

type Line = { texts: string[]; worth: number; about: string };

/** Part 2: the work, span by span. A span runs from one user message to the next, or for `SPAN_TURNS`. */
export function digests(source: Source, budget: number): string[] {
  const claims = spansOf(source.messages).flatMap((span) => {
    const heading = headingOf(span, source);
    const recency = recencyOf(span.at(-1) ?? span[0], source);
    const originals = originalsOf(span);
    const calls = originals.flatMap(({ part, call }) => (part.kind === "call" && call ? [call] : []));
    const told = callsToTell(calls);
    const lines = [
      ...fileLines(calls),
      ...originals.flatMap((one) =>
        one.part.kind === "call" && one.call && told.has(one.call)
          ? callLines(one.call, source)
          : textLines(one, source),
      ),
    ];
    return lines.map(
      ({ texts, worth, about }, index): Claim => ({
        texts,
        heading,
        rank: worth * (0.2 + recency ** 3) + index / 1e6,
        relevance: source.relevance(about),
      }),
    );
  });
  return grant(claims, budget).lines;
}

type Span = [TranscriptMessage, ...TranscriptMessage[]];

const askedIn = ({ originals }: TranscriptMessage) => originals.find((original) => speakerOf(original) === "user");

function spansOf(messages: TranscriptMessage[]): Span[] {
  const spans: Span[] = [];
  for (const message of messages) {
    const span = spans.at(-1);
    const turns = message.turn - (span?.[0].turn ?? 0);
    if (!span || (turns > 0 && askedIn(message)) || turns >= SPAN_TURNS) spans.push([message]);
    else span.push(message);
  }
  return spans;
}

function headingOf(span: Span, { times }: Source): string {
  const [first] = span;
  const time = new Date(times[first.index] ?? 0).toISOString().slice(0, 16).replace("T", " ");
  const asked = span.map(askedIn).findLast(Boolean);
  const topic = asked ? `asked: ${oneLine(quote(asked.part.text), 70)}` : "no new request";
  return `### Messages ${first.number}–${span.at(-1)?.number} · ${time}Z · ${topic}`;
}

function fileLines(calls: ToolCall[]): Line[] {
  const done = calls.filter(({ results }) => !results.some(failureOf));
  const changed = new Set(done.flatMap((call) => activityOf(call).changed));
  const read = new Set(done.flatMap((call) => activityOf(call).read?.path ?? []).filter((path) => !changed.has(path)));
  return Object.entries({ changed, read })
    .filter(([, paths]) => paths.size)
    .map(([verb, paths]) => {
      const about = quote(listPaths([...paths]));
      const texts = [300, 1200].map((length) => `${verb}: ${oneLine(about, length)}`);
      return { texts, worth: verb === "changed" ? WORTH.changed : WORTH.read, about };
    });
}

// Long absolute paths mostly repeat their root, which is worth saying once.
function listPaths(paths: string[]): string {
  let root = paths[0]?.replace(/[^/]*$/, "") ?? "";
  while (root && !paths.every((path) => path.startsWith(root))) root = root.replace(/[^/]*\/$/, "");
  if (paths.length < 2 || root.length < 12) return paths.join(", ");
  return `(in ${root}) ${paths.map((path) => path.slice(root.length)).join(", ")}`;
}

/** Of calls that repeat with the same outcome, the last says it all. */
function callsToTell(calls: ToolCall[]): Set<ToolCall> {
  const work = calls.filter(({ part }) => !instructionKind(part.tool) && !isRecallTool(part.tool));
  return new Set(lastOfEach(work, (call) => `${labelOf(call)} ${call.results.some(failureOf)}`));
}

function callLines(call: ToolCall, source: Source): Line[] {
  const result = call.results.at(-1);
  if (!result) return [];
  const label = labelOf(call, 160);
  const failure = failureOf(result);
  if (failure) {
    const text = `failed: ${label} ${frame("tool_text", failure.lines[0] ?? "")} ${pointerTo(result, source)}`;
    return [{ texts: [text], worth: WORTH.failed, about: `${label} ${failure.lines.join(" ")}` }];
  }
  if (REPORT_TOOL.test(call.part.tool)) return [reportLine(`report from ${label}`, result, source)];
  const match = bestMatch([result, ...call.arguments], source);
  if (match) {
    const text = `${label} holds ${frame("tool_text", match.line)} ${pointerTo(match.original, source)}`;
    return [{ texts: [text], worth: WORTH.ran, about: text }];
  }
  const { read, changed, command } = activityOf(call);
  return read || (changed.length && !command) ? [] : [{ texts: [`ran: ${label}`], worth: WORTH.ran, about: label }];
}

/** The line of tool text that best matches the focus, if any does. */
function bestMatch(originals: Original[], { relevance }: Source) {
  let best: { original: Original; line: string; score: number } | undefined;
  for (const original of originals.filter(({ part }) => relevance(part.text))) {
    for (const line of quote(original.part.text).split("\n")) {
      const score = relevance(line);
      if (score > (best?.score ?? 0)) best = { original, line: oneLine(line, 240), score };
    }
  }
  return best;
}

function reportLine(label: string, original: Original, source: Source): Line {
  const about = quote(original.part.text);
  const texts = [200, 900].map(
    (length) => `${label}: ${frame("tool_text", oneLine(about, length))} ${pointerTo(original, source)}`,
  );
  return { texts, worth: original.tokens > 200 ? WORTH.report : WORTH.ran / 2, about };
}

function textLines(original: Original, source: Source): Line[] {
  const { part, message, call } = original;
  if (part.kind === "media") {
    const text = `${call ? labelOf(call) : "attached"}: ${oneLine(quote(describeMedia(part)), 120)} ${pointerTo(original, source)}`;
    return [{ texts: [text], worth: WORTH.attached, about: text }];
  }
  if (speakerOf(original) === "notice") return original.tokens > 200 ? [reportLine("notice", original, source)] : [];
  if (part.kind !== "text" || message.role !== "assistant" || !part.text.trim()) return [];

  const about = quote(part.text.trim());
  const next = source.transcript.messages[message.index + 1];
  // What the assistant says as it hands back to the user is a conclusion; what it says between calls is a remark.
  const concludes = next?.role !== "assistant" && !message.originals.some((other) => other.part.kind === "call");
  const wording = (length: number) =>
    frame("assistant_text", excerpt(source, original, about, length), { n: message.number });
  if (concludes) return [{ texts: [700, 2000, 6000].map(wording), worth: WORTH.conclusion, about }];
  return [{ texts: [500, 2000].map(wording), worth: WORTH.remark * (about.length > 200 ? 1.5 : 0.5), about }];
}
