import { sum } from "../../base/lists.ts";
import { keepLetters, withoutLinkTargets } from "../../base/text.ts";
import { identifySpeaker, saidBy } from "../../core/transcript/speaker.ts";
import { originalsIn } from "../../core/transcript/transcript.ts";
import type { Shown } from "./facts.ts";
import type { PreparedRecording } from "./prepare-recording.ts";

// Measures how much of a conversation a view keeps, by looking for each sentence in it. Case, spacing and markup are
// ignored. This deliberately does not use the summary's sentence splitter, which would bias the score in its favour.

/** A sentence with fewer letters, such as "Done.", is not counted, as it could match anywhere. */
const LEAST_LETTERS = 12;
/** A longer message is mostly a paste, and only its start counts. */
const MOST_CHARACTERS = 20_000;

/** The letters of each different sentence that the user or the assistant said before the last call, code left out. */
export function sentencesSaid({ transcript, calls }: PreparedRecording): string[] {
  const said = originalsIn(transcript.messages.slice(0, calls.at(-1)?.messages ?? 0)).filter(
    (one) => identifySpeaker(one) === "user" || (one.part.kind === "text" && one.message.role === "assistant"),
  );
  const sentences = said.flatMap((one) => {
    const outsideCode = (saidBy("user", one) || one.part.text)
      .slice(0, MOST_CHARACTERS)
      .split("```")
      .filter((_, index) => index % 2 === 0);
    return withoutLinkTargets(outsideCode.join("\n")).split(/\n|[.!?]\s|[。！？]/);
  });
  return [...new Set(sentences.map(keepLetters))].filter(({ length }) => length >= LEAST_LETTERS);
}

export function lettersKept(sentences: string[], shown: Shown[]): number {
  const view = shown.map(({ text }) => keepLetters(withoutLinkTargets(text))).join("\n");
  return sum(sentences, (sentence) => (view.includes(sentence) ? sentence.length : 0));
}
