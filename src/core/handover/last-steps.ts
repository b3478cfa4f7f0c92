import { type Claim, grant } from "../summary/claims.ts";
import { describeCall } from "../summary/conversation/describe-call.ts";
import { plainOriginal } from "../summary/prose/plain-text.ts";
import { shorten } from "../summary/prose/shorten.ts";
import { excerpt, type SummarySource } from "../summary/source.ts";
import type { Written } from "../summary/trace-quotes.ts";
import { readActivity } from "../transcript/activity.ts";
import { readOutcome } from "../transcript/outcome.ts";
import { frame, quote } from "../transcript/quote.ts";
import { withoutFileSecrets } from "../transcript/secret-files.ts";
import { frameRequest, identifySpeaker, isRequest, saidBy } from "../transcript/speaker.ts";
import { type Original, originalsIn, type ToolCall, type TranscriptMessage } from "../transcript/transcript.ts";
import { unpack } from "../transcript/wrapping.ts";

const MOST_CALLS = 6;
const REQUEST_LENGTHS = [300, 1500];
const REPLY_LENGTHS = [400, 2000, 6000];
const CLOSING_LENGTH = 8000;
const OUTPUT_LENGTHS = { usual: [200, 800], failed: [600, 3000] };
/** A last request such as "ok" says nothing of the work, so the telling starts up to this many requests back. */
const MOST_REQUESTS = 3;

/** How a session ends. `closing` is the index of its last reply, where that makes no call, and else its length. */
export function findEnding(messages: TranscriptMessage[]): { closing: number; how: string } {
  const reply = messages.findLast(({ role }) => role === "assistant");
  const isFinal = reply && !reply.originals.some(({ call }) => call);
  const closing = isFinal ? reply.index : messages.length;
  if (messages.slice((reply?.index ?? -1) + 1).some(isRequest))
    return { closing, how: "before any reply to the user's last words" };
  return { closing, how: isFinal ? "with a reply" : "in the middle of the work, before any final reply" };
}

function tellStep(call: ToolCall, source: SummarySource): string[] {
  const label = describeCall(call, source.shortenPaths).label(300);
  const [result] = call.results;
  if (result?.part.kind !== "result") return [frame("assistant_text", `[${label}, with no result]`)];
  const { verdict } = readOutcome(result);
  const heading = verdict && verdict !== "ok" ? `${verdict}: ${label}` : label;
  const { read, changed, command } = readActivity(call);
  // A file is on disk, and the receipt for an edit speaks of the old agent's tools.
  const isOfFile = heading === label && (read || (changed.length && !command));
  const output = isOfFile ? "" : quote(withoutFileSecrets(unpack(result).output, result)).trim();
  const shown = OUTPUT_LENGTHS[heading === label ? "usual" : "failed"].map(
    (length) => output && ` ${frame("tool_text", excerpt(source, result, output, length))}`,
  );
  return ["", ...shown].map((text) => frame("assistant_text", `[${heading}${text}]`));
}

/** The user's last request, and the end of the work on it, more fully than the conversation tells them. */
export function lastSteps(source: SummarySource, budget: number): Written[] {
  const { messages } = source;
  const requests = messages.filter(isRequest).slice(-MOST_REQUESTS);
  const worked = source.calls.at(-1)?.message.index ?? -1;
  const since = originalsIn(messages.slice((requests.findLast(({ index }) => index < worked) ?? requests[0])?.index));
  const isCall = ({ part, call }: Original) => part.kind === "call" && call && !call.kind && !call.isRecall;
  const from = since.filter(isCall).slice(-MOST_CALLS)[0]?.message.index ?? 0;
  const { closing } = findEnding(messages);
  const claims = since.flatMap((original): Claim[] => {
    const { part, message, call } = original;
    const claim = (texts: string[], rank: Claim["rank"]) => [{ texts, rank, relevance: 0 }];
    const recency = message.index / messages.length;
    if (identifySpeaker(original) === "user") {
      const wording = (length: number) => excerpt(source, original, saidBy("user", original), length);
      return claim(
        REQUEST_LENGTHS.map((length) => frameRequest(original, wording(length))),
        [9 + recency, 5 + recency],
      );
    }
    if (message.index < from) return [];
    if (call && isCall(original)) return claim(tellStep(call, source), [6 + recency, 3 + recency, 1 + recency]);
    const words = message.role === "assistant" && part.kind === "text" && plainOriginal(original);
    if (!words) return [];
    const texts = REPLY_LENGTHS.map((length) => frame("assistant_text", shorten(words, length)));
    if (message.index < closing) return claim(texts, [5 + recency, 2 + recency, recency]);
    // The user is likeliest to answer this one, so it keeps its code and its markup.
    const whole = excerpt(source, original, quote(part.text).trim(), CLOSING_LENGTH);
    return claim([...texts.slice(0, 2), frame("assistant_text", whole)], [8, 7.5, 4]);
  });
  return grant(claims, budget);
}
