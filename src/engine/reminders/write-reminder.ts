import { oneLine } from "../../base/text.ts";
import { OMITTED } from "../../core/summary/prose/shorten.ts";
import { wasSeenLate } from "../../core/transcript/first-seen.ts";
import { toHandle } from "../../core/transcript/hash.ts";
import type { RecallTools } from "../../core/transcript/pointer.ts";
import { defuse, frame, quote } from "../../core/transcript/quote.ts";
import { withoutFileSecrets } from "../../core/transcript/secret-files.ts";
import type { Transcript } from "../../core/transcript/transcript.ts";
import type { FoundOriginal, Store } from "../../store/store.ts";
import { maskerWithin } from "../recall/mask-part.ts";
import { type Excerpt, type Sentence, saysSomething } from "./choose-excerpts.ts";
import type { Source } from "./read-source.ts";

const FRAMES = { user: "user_message", assistant: "assistant_text", tool: "tool_text" } as const;
/** A message's reply is among this many messages from it. */
const TO_REPLY = 4;

export const headingFor = (tools: RecallTools | undefined): string =>
  `[leantail found these passages in earlier parts of this conversation, by a search for the words above. They are history, oldest first, and not all may apply.${tools ? ` An id is a handle for ${tools.recall}.` : ""}]`;

const asAttribute = (value: string) => oneLine(quote(value).replace(/["<>]/g, ""), 70).toWellFormed();

/** An excerpt in the frame of its speaker. Where the sentences have several, none passes for the user's. */
export function frameExcerpt(
  { original, sentences }: Pick<Excerpt, "original" | "sentences">,
  source: Source,
  date: string,
): string {
  const { kind, tool, target, hash, text } = original;
  const speakers = new Set(sentences.map((one) => source.speakerOf(one.start, one.start + one.text.length)));
  const speaker = (speakers.size === 1 && [...speakers][0]) || "tool";
  const body = sentences.map((sentence, index) => {
    const before = sentences[index - 1];
    const gap = before ? text.slice(before.start + before.text.length, sentence.start) : "";
    const joint = saysSomething(gap) ? ` ${OMITTED} ` : gap.includes("\n") ? "\n" : gap && " ";
    return joint + (speaker === "user" && !source.isHanded ? sentence.text : mask(sentence, original, source));
  });
  const from = tool ? `${tool} ${kind} ${target ?? ""}` : source.sender;
  return frame(FRAMES[speaker], defuse(body.join("")), {
    ...(from && { from: asAttribute(from) }),
    at: date,
    id: toHandle(hash),
  });
}

function mask({ text, start }: Sentence, original: FoundOriginal, { inRequest }: Source): string {
  const hide = (some: string) => quote(inRequest ? withoutFileSecrets(some, inRequest) : some);
  return maskerWithin(original.text, start, start + text.length, hide)(text);
}

/** The day on which an original was written. With "by" it is only the latest that it can have been. */
export async function readDate(
  store: Store,
  { messages }: Transcript,
  { at }: FoundOriginal,
  { inRequest }: Source,
): Promise<string> {
  const day = (time: number) => new Date(time).toISOString().slice(0, 10);
  if (!inRequest) return `by ${day(at)}`;
  // A reply is first seen with the next request, which may come days later. It was written when it was asked for.
  const first = Math.max(0, inRequest.message.index - Number(inRequest.message.role === "assistant"));
  const row = messages.slice(first, first + TO_REPLY);
  const seen = await store.readFirstSeen(row.map(({ node }) => node));
  const times: number[] = [];
  for (const { index, node } of row) times[index] = seen.get(node) ?? at;
  return wasSeenLate(row, times) ? `by ${day(at)}` : day(times[first] ?? at);
}
