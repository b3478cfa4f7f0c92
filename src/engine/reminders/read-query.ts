import { slice } from "../../base/text.ts";
import { sentencesIn } from "../../core/summary/prose/shorten.ts";
import { remember } from "../../core/transcript/notes.ts";
import { saidBy } from "../../core/transcript/speaker.ts";
import type { Transcript, TranscriptMessage } from "../../core/transcript/transcript.ts";
import { isFiller, wordsIn } from "../../core/transcript/words.ts";
import { isQuestion, type Purpose, readPurpose, subjectOf } from "./read-purpose.ts";

const QUERY_LENGTH = 500;
/** Only so much of each end of a message is read. The middle of a long one is a paste. */
const END_LENGTH = 2000;
/** A message is a routine if this many of the latest have this share of their words in common with it. */
const ROUTINE = { amongLast: 200, times: 2, share: 0.8 };
/** Without a question, fewer telling words than this are a nod or an order to go on. */
const LEAST_WORDS = 3;
/** A question with no more telling words than this may lean on the message before it. */
const FEW_WORDS = 2;

export interface Query {
  text: string;
  purpose: Purpose;
  /** The words of the reply that the user answers. */
  lastReply: string;
  /** What the user said before, where the question may not name its subject, as "and the other one?" does not. */
  context?: string;
}

/** What the user typed, without the host's frames. Of a long text, its questions come first. */
const typedIn = remember(
  ({ originals }: TranscriptMessage) => {
    const whole = originals
      .map((original) => saidBy("user", original))
      .join("\n")
      .trim();
    if (whole.length <= QUERY_LENGTH) return whole;
    const ends =
      whole.length > 2 * END_LENGTH
        ? `${slice(whole, 0, END_LENGTH)}\n${slice(whole, whole.length - END_LENGTH)}`
        : whole;
    const sentences = ends.split("\n").flatMap(sentencesIn);
    return slice([...new Set([...sentences.filter(isQuestion), ...sentences])].join("\n"), 0, QUERY_LENGTH);
  },
  ({ node, next }) => [node, next?.role],
);

const wordingOf = (text: string) => new Set(wordsIn(text.toLowerCase()).filter((word) => !/\d/.test(word)));

/** Undefined where a message asks for nothing new: it is a nod, or one that a schedule sends again and again. */
export function readQuery({ messages }: Transcript, message: TranscriptMessage): Query | undefined {
  const text = typedIn(message);
  const own = wordingOf(text);
  const purpose = readPurpose(text);
  const telling = new Set(wordsIn(text.toLowerCase()).filter((word) => !isFiller(word))).size;
  if (purpose === "remark" && telling < LEAST_WORDS) return undefined;

  const latest = messages.slice(Math.max(0, message.index - ROUTINE.amongLast), message.index);
  const before = latest.flatMap((one) => (one.role === "user" && typedIn(one)) || []);
  const isAlike = (other: string) => {
    const words = [...wordingOf(other)];
    return words.filter((word) => own.has(word)).length >= ROUTINE.share * Math.max(own.size, words.length);
  };
  if (before.filter(isAlike).length >= ROUTINE.times) return undefined;
  const lastReply = (latest.findLast(({ role }) => role === "assistant")?.originals ?? [])
    .flatMap(({ part }) => (part.kind === "text" ? part.text : []))
    .join("\n");
  const leans = purpose === "inquiry" && own.size > FEW_WORDS && telling <= FEW_WORDS;
  return { text: subjectOf(text), purpose, lastReply, context: leans ? before.at(-1) : undefined };
}
