import { sum } from "../../base/lists.ts";
import { escapeRegExp } from "../../base/text.ts";
import { wordStart } from "../../core/transcript/words.ts";
import { createTermReader } from "../../store/index/terms.ts";
import type { Clue } from "./clues.ts";

/** What a clue gains, as a share of its weight. */
const BONUS = {
  /** It stands exactly as it was typed, and does not only share its stem. */
  asTyped: 0.15,
  /** It stands twice or more, so the text is about it. */
  repeated: 0.2,
  /** It stands in the tool's name, or in the command or path of the call, which say what the whole text is. */
  inCall: 0.7,
};
/** A question's rarest word is often only its asker's way of putting it, so several words tell more than one rare one. */
const SEVERAL_POWER = 0.4;
/** Words that follow each other in the query and in the text are likely to name the same thing. */
const PAIRS_POWER = 0.25;

/** The factor by which the total weight of this many clues is multiplied. */
export const severalCluesWeight = (count: number): number => count ** SEVERAL_POWER;

/** Gives the function that counts the clues which a snippet or its original's label holds, and weighs them there. */
export function clueWeigher(clues: Clue[]): (snippet: string, label: string) => { held: number; weight: number } {
  const termsIn = createTermReader();
  const holderOf = (text: string) => {
    const [terms, lower] = [new Set(termsIn(text)), text.toLowerCase()];
    return (clue: Clue) => (clue.term ? terms.has(clue.term) : lower.includes(clue.text.toLowerCase()));
  };
  const starts = clues.flatMap(({ text, term, isSubword }) =>
    term && !isSubword ? escapeRegExp(wordStart(text)) : [],
  );
  const pairs = starts.slice(1).map((start, index) => new RegExp(`${starts[index]}\\w{0,4}\\W{0,3}${start}`));

  return (snippet, label) => {
    const [inText, inCall, lower] = [holderOf(snippet), holderOf(label), snippet.toLowerCase()];
    const typed = new Set(`${label}\n${snippet}`.match(/\w+/g));
    const bonusOf = (clue: Clue) => {
      const start = wordStart(clue.text);
      const isRepeated = inText(clue) && lower.indexOf(start) !== lower.lastIndexOf(start);
      return (
        (typed.has(clue.text) ? BONUS.asTyped : 0) +
        (isRepeated ? BONUS.repeated : 0) +
        (inCall(clue) ? BONUS.inCall : 0)
      );
    };
    const held = clues.filter((clue) => inText(clue) || inCall(clue));
    const weight =
      sum(held, (clue) => clue.weight * (1 + bonusOf(clue))) *
      severalCluesWeight(held.length) *
      (1 + pairs.filter((pair) => pair.test(lower)).length) ** PAIRS_POWER;
    return { held: held.length, weight };
  };
}
