import { keepLetters, withoutColour, withoutLinkTargets } from "../../base/text.ts";
import type { Match, Range } from "../../engine/recall/match-query.ts";

// What a cut's record says of one original. `shown` are the ranges of its text that the view has.

/** What is not shown of a stretch of the text. */
function leftOutOf(text: string, shown: Range[], [start, end]: Range): string {
  const inside = shown.filter(([from, to]) => from < end && to > start);
  const gaps = inside.map(([from], index) => text.slice(inside[index - 1]?.[1] ?? start, from));
  return withoutColour(gaps.join("") + text.slice(inside.at(-1)?.[1] ?? start, end));
}

/** The share of a text's letters and digits that is shown. */
export function measureShare(text: string, shown: Range[]): number {
  const size = (some: string) => keepLetters(withoutLinkTargets(some)).length;
  return Math.max(0, 1 - size(leftOutOf(text, shown, [0, text.length])) / (size(withoutColour(text)) || 1));
}

/** The words of a query that are not shown where its passage has them. Of several passages, the best kept counts. */
export function listHidden(text: string, shown: Range[], passages: Match[][]): string[] {
  const isHidden = ({ start, end }: Match) => keepLetters(leftOutOf(text, shown, [start, end]));
  return passages
    .map((passage) => passage.filter(isHidden).map(({ piece }) => piece))
    .reduce((best, hidden) => (hidden.length < best.length ? hidden : best));
}
