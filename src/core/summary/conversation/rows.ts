import { plural } from "../../../base/text.ts";
import { wasSeenLate } from "../../transcript/first-seen.ts";
import { spanHandle } from "../../transcript/hash.ts";
import { frame } from "../../transcript/quote.ts";
import { isRequest } from "../../transcript/speaker.ts";
import type { TranscriptMessage } from "../../transcript/transcript.ts";
import type { ToldSpan } from "./fold-repeats.ts";
import type { Line } from "./line.ts";

/** What stands under one heading: a span, or several old ones. */
export type Row = ToldSpan;

/**
 * Fits the spans into at most `most` rows. The newest get a row each, and the older ones are spread evenly over the
 * rest.
 */
export function shareRows(spans: ToldSpan[], most: number): Row[] {
  if (spans.length <= most) return spans;
  const alone = Math.floor(most / 2);
  const older = spans.length - alone;
  const each = Math.ceil(older / (most - alone));
  const shared = Array.from({ length: Math.ceil(older / each) }, (_, index): Row => {
    const some = spans.slice(index * each, Math.min(older, (index + 1) * each));
    return { messages: some.flatMap(({ messages }) => messages), lines: some.flatMap(({ lines }) => lines) };
  });
  return [...shared, ...spans.slice(older)];
}

/** Each row under its heading, with the wordings that were chosen for its lines. */
export function writeRows(rows: Row[], times: number[], getChosenText: (line: Line) => string | undefined): string[] {
  const dateRow = startDating(times);
  return rows.map(({ messages, lines }) => {
    const [first, last] = [messages[0], messages.at(-1)];
    if (!first || !last) return "";
    const when = dateRow(messages);
    const lost = lines.filter((line) => line.kind === "request" && getChosenText(line) === undefined).length;
    const fields = [`${first.number}–${last.number}`, when, spanHandle(last.node, messages.length)].filter(Boolean);
    if (lost) fields.push(`${plural(lost, "request")} left out`);
    return [`### ${fields.join(" ")}`, ...inFrames(lines, getChosenText)].join("\n");
  });
}

/** Gives each row its time, in order. A day is not repeated, and neither is a time that is only an upper bound. */
function startDating(times: number[]): (messages: TranscriptMessage[]) => string {
  const split = (message: TranscriptMessage | undefined) =>
    new Date(times[message?.index ?? 0] ?? 0).toISOString().split("T");
  let stated = "";
  return (messages) => {
    const [day = "", time = ""] = split(messages[0]);
    const [lastDay = day] = split(messages.findLast(isRequest) ?? messages[0]);
    const before = stated;
    if (wasSeenLate(messages, times)) {
      stated = `by ${lastDay}`;
      return stated === before ? "" : stated;
    }
    stated = lastDay;
    return `${day === before ? "" : `${day} `}${time.slice(0, 5)}Z${lastDay === day ? "" : ` to ${lastDay}`}`;
  };
}

/** Wraps each run of lines between two requests in one `assistant_text` frame. Requests come with their own frames. */
function inFrames(lines: Line[], getChosenText: (line: Line) => string | undefined): string[] {
  const written: string[] = [];
  let run: string[] = [];
  const close = () => {
    if (run.length) written.push(frame("assistant_text", run.join("\n")));
    run = [];
  };
  for (const line of lines) {
    const text = getChosenText(line);
    if (text === undefined) continue;
    if (line.kind === "request") close();
    (line.kind === "request" ? written : run).push(text);
  }
  close();
  return written;
}
