import { groupBy, sum } from "../../base/lists.ts";
import { keepLetters, withoutLinkTargets } from "../../base/text.ts";
import type { Compaction } from "../../core/policy/cut.ts";
import { traceQuotes } from "../../core/summary/trace-quotes.ts";
import type { Original } from "../../core/transcript/transcript.ts";

interface Quotes {
  /** The parts of the original that the summary shows, in order. */
  stretches: string[];
  /** Their share of it. Unset for a call, which a summary only names. */
  share?: number;
}

/** Gives the function that says which parts of an original a summary shows. `index` is its message's place in the transcript. */
export function createQuoteFinder({ summary, quotes }: Compaction): (original: Original, index: number) => Quotes {
  const recorded = quotes && groupBy(quotes, ([, , , , message, slot]) => `${message} ${slot}`);
  return (original, index) => {
    const { part, message } = original;
    // A cut of format 1 or 2 has no record, so any of its words may be this original's.
    const ranges = recorded
      ? (recorded.get(`${index} ${message.originals.indexOf(original)}`) ?? []).map(([, , start, end]) => ({
          start,
          end,
        }))
      : traceQuotes(summary, [{ text: summary, from: [original] }]);
    let shownUpTo = 0;
    const stretches = ranges
      .toSorted((a, b) => a.start - b.start)
      .map(({ start, end }) => {
        const stretch = part.text.slice(Math.max(start, shownUpTo), end);
        shownUpTo = Math.max(shownUpTo, end);
        return stretch;
      })
      .filter(Boolean);
    const size = (text: string) => keepLetters(withoutLinkTargets(text)).length;
    const isMeasured = stretches.length > 0 && part.kind !== "call";
    return { stretches, share: isMeasured ? Math.min(1, sum(stretches, size) / size(part.text)) : undefined };
  };
}
