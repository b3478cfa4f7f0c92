import { sum } from "../../base/lists.ts";
import { escapeRegExp } from "../../base/text.ts";

/** Matches within this many characters of each other count as one passage. */
const PASSAGE_LENGTH = 400;
const MOST_OCCURRENCES = 5000;

/** A string to look for in a text, and how much a match of it is worth. */
export interface Needle {
  text: string;
  weight: number;
  /** If set, the needle matches only as a whole word, and case matters. */
  exact?: boolean;
}

/** Finds the passage whose distinct needles have the greatest total weight. Returns its midpoint and that weight. */
export function bestPassage(text: string, needles: Needle[]): { middle: number; weight: number } {
  const found = needles.flatMap((needle) => occurrences(text, needle)).sort((a, b) => a.at - b.at);
  const inside = new Map<Needle, number>();
  let best = { middle: 0, weight: 0, span: 0 };
  let first = 0;
  for (const { at, needle } of found) {
    inside.set(needle, (inside.get(needle) ?? 0) + 1);
    // Drop matches from the front while they are too far back or their needle occurs again, to keep the passage short.
    for (let oldest = found[first]; oldest; oldest = found[++first]) {
      const count = inside.get(oldest.needle) ?? 0;
      if (count === 1 && at - oldest.at <= PASSAGE_LENGTH) break;
      if (count === 1) inside.delete(oldest.needle);
      else inside.set(oldest.needle, count - 1);
    }
    const weight = sum(inside.keys(), (held) => held.weight);
    const span = at + needle.text.length - (found[first]?.at ?? at);
    const gain = weight - best.weight;
    if (gain > 1e-9 || (gain > -1e-9 && span < best.span))
      best = { middle: at + needle.text.length - span / 2, weight, span };
  }
  return best;
}

function occurrences(text: string, needle: Needle): { at: number; needle: Needle }[] {
  const source = escapeRegExp(needle.text);
  const pattern = needle.exact ? new RegExp(`\\b${source}\\b`, "g") : new RegExp(source, "gi");
  const found = [];
  for (const { index } of text.matchAll(pattern)) {
    if (found.push({ at: index, needle }) === MOST_OCCURRENCES) break;
  }
  return found;
}
