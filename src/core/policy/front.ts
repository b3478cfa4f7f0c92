import type { Compaction } from "./cut.ts";

/** A text that opens with a summary, parted where each piece of the summary's front ends. The last part is all the rest. */
export function splitAtFront(text: string, compaction: Compaction | undefined): string[] {
  const ends = compaction?.front ?? [];
  return [0, ...ends].map((start, index) => text.slice(start, ends[index]));
}

/** The blocks of a summary that a later cut may repeat. One with no front is repeated whole, or not at all. */
export function stablePieces(compaction: Compaction | undefined): string[] {
  return compaction ? splitAtFront(compaction.summary, compaction).slice(0, compaction.front?.length || 1) : [];
}

/** How many of those two summaries open with alike. */
export function sharedFront(before: Compaction | undefined, after: Compaction | undefined): number {
  const [earlier, pieces] = [stablePieces(before), stablePieces(after)];
  const differs = before === after ? -1 : pieces.findIndex((piece, index) => piece !== earlier[index]);
  return differs < 0 ? pieces.length : differs;
}
