import { remember } from "../transcript/notes.ts";
import type { Original, Transcript, TranscriptMessage } from "../transcript/transcript.ts";
import { wordsIn } from "../transcript/words.ts";

const MOST_CHARACTERS = 8000;
/** A word that the assistant has used in this many messages is a habit of its own, and tells nothing new. */
const MOST_USES = 2;
/** An agent often makes a call or two more before it says what it saw. */
const REPLIES_READ = 3;

/** A text's different words, less the shortest, which in most languages only join the others. */
export const tellingWords = (text: string): string[] => [
  ...new Set(wordsIn(text.toLowerCase()).filter((word) => word.length > 3 || /[^a-z]{2}/.test(word))),
];

const wordsOf = remember(({ part }: Original) =>
  part.kind === "text" ? tellingWords(part.text.slice(0, MOST_CHARACTERS)) : [],
);

/** For each word, the indices of the first messages in which the assistant said it. */
const firstUses = remember(({ messages }: Transcript) => {
  const uses = new Map<string, number[]>();
  for (const { role, index, originals } of messages) {
    if (role !== "assistant") continue;
    for (const original of originals)
      for (const word of wordsOf(original)) {
        const known = uses.get(word);
        if (!known) uses.set(word, [index]);
        else if (known.length < MOST_USES && known.at(-1) !== index) known.push(index);
      }
  }
  return uses;
});

/** How new a word was when the assistant said it in this message: 1 the first time, and soon 0. Later talk never changes it. */
export function freshness(transcript: Transcript, word: string, { index }: TranscriptMessage): number {
  const before = firstUses(transcript).get(word)?.indexOf(index) ?? -1;
  return before < 0 ? 0 : 1 / (1 + before);
}

/** The assistant's messages that came next. */
export function repliesAfter({ messages, turnStarts }: Transcript, { turn }: TranscriptMessage): TranscriptMessage[] {
  const next = messages.slice(turnStarts[turn + 1] ?? Infinity, turnStarts[turn + 1 + REPLIES_READ]);
  return next.filter(({ role }) => role === "assistant");
}

/** The words that the assistant took up just after this message, each with a weight of at most 1. */
export function freshWordsAfter(transcript: Transcript, message: TranscriptMessage): Map<string, number> {
  const fresh = new Map<string, number>();
  for (const reply of repliesAfter(transcript, message))
    for (const word of reply.originals.flatMap((original) => wordsOf(original))) {
      const weight = freshness(transcript, word, reply) / Math.sqrt(reply.turn - message.turn);
      if (weight > (fresh.get(word) ?? 0)) fresh.set(word, weight);
    }
  return fresh;
}
