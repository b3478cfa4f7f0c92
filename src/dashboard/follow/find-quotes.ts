import { sum } from "../../base/lists.ts";
import { oncePerObject } from "../../base/once-per-value.ts";
import { keepLetters, withoutLinkTargets } from "../../base/text.ts";
import { readActivity } from "../../core/transcript/activity.ts";
import type { Original } from "../../core/transcript/transcript.ts";

// A summary keeps no note of what it quotes, so its text is searched. Case, spacing and markup are ignored.

/** A sentence with fewer letters could match anywhere. Logs and code repeat themselves more than people do. */
const LEAST_LETTERS = { said: 12, ofTools: 24 };
/** A read tool's line number, and the language after a code fence. */
const NOT_QUOTED = /^\d{1,7}(?:\t|→)|^```\w*$/;
const SENTENCE_END = /\n|(?<=\D[.!?])\s|(?<=[。！？；])/;

interface Sentence {
  text: string;
  letters: string;
}

interface Quotes {
  sentences: string[];
  /** Their share of the original. Unset for a call, which a summary only names. */
  share?: number;
}

const sentencesOf = oncePerObject(splitIntoSentences);

function splitIntoSentences({ part, call }: Original): Sentence[] {
  if (part.kind === "media" && part.binary) return [];
  const activity = part.kind === "call" && call ? readActivity(call) : undefined;
  // A summary names a call by its command, or by the end of its path.
  const text = activity ? (activity.command ?? activity.target.split("/").slice(-2).join("/")) : part.text;
  return withoutLinkTargets(text)
    .split(SENTENCE_END)
    .map((sentence) => ({ text: sentence.trim(), letters: keepLetters(sentence.trim().replace(NOT_QUOTED, "")) }))
    .filter(({ letters }) => letters);
}

/** Gives the function that finds which sentences of an original a summary holds. */
export function createQuoteFinder(summary: string): (original: Original) => Quotes {
  let index: ReturnType<typeof indexSummary> | undefined;
  return (original) => {
    index ??= indexSummary(summary);
    const { holds, pieces } = index;
    const { part, message } = original;
    const sentences = sentencesOf(original);
    const isToolText = part.kind !== "text" && part.kind !== "call";
    const least = isToolText ? LEAST_LETTERS.ofTools : LEAST_LETTERS.said;
    const isHeld = (letters: string) => letters.length >= least && holds(letters);
    const size = (some: Sentence[]) => sum(some, ({ letters }) => letters.length);
    const isBriefAndQuoted = () =>
      message.role === "user"
        ? summary.includes(`<user_message n="${message.number}"`)
        : sentences.every(({ letters }) => pieces.has(letters));
    const held =
      !isToolText && sentences.every(({ letters }) => letters.length < least) && isBriefAndQuoted()
        ? sentences
        : // A short sentence counts where it stands beside its neighbour.
          sentences.filter(({ letters }, at) =>
            letters.length >= least
              ? holds(letters)
              : isHeld((sentences[at - 1]?.letters ?? "") + letters) ||
                isHeld(letters + (sentences[at + 1]?.letters ?? "")),
          );
    return {
      sentences: [...new Set(held.map(({ text }) => text))],
      share: part.kind === "call" ? undefined : size(held) / size(sentences),
    };
  };
}

function indexSummary(summary: string) {
  const all = keepLetters(withoutLinkTargets(summary));
  const startAt = (letters: string, at: number) => letters.slice(at, at + LEAST_LETTERS.said);
  // Most lines of a long log are ruled out by their start, with no search of the summary.
  const starts = new Set(Array.from({ length: all.length }, (_, at) => startAt(all, at)));
  return {
    holds: (letters: string) => starts.has(startAt(letters, 0)) && all.includes(letters),
    /** Its sentences, and what stands alone between tags, backticks or quotes. */
    pieces: new Set(
      summary.split(/<[^<>\n]{1,60}>|[`"]/).flatMap((piece) => piece.split(SENTENCE_END).map(keepLetters)),
    ),
  };
}
