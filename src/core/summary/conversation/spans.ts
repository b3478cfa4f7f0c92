import { isRequest } from "../../transcript/speaker.ts";
import type { TranscriptMessage } from "../../transcript/transcript.ts";

const SPAN_TURNS = 30;

/** A span is one request and the work that answers it, or `SPAN_TURNS` of that work. */
export function splitIntoSpans(messages: TranscriptMessage[]): TranscriptMessage[][] {
  const spans: TranscriptMessage[][] = [];
  for (const message of messages) {
    const span = spans.at(-1);
    const turns = message.turn - (span?.[0]?.turn ?? 0);
    if (!span || (turns > 0 && isRequest(message)) || turns > SPAN_TURNS) spans.push([message]);
    else span.push(message);
  }
  return spans;
}
