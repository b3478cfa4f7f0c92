import { oncePerObject } from "../../base/once-per-value.ts";
import type { Summary } from "../summary/build-summary.ts";
import type { Piece } from "../summary/front.ts";
import { estimateTokens } from "../transcript/tokens.ts";
import type { Compaction } from "./cut.ts";

export function storePieces(front: Summary["front"]): Pick<Compaction, "front" | "told"> {
  if (!front.length) return {};
  return {
    front: front.map(({ endsAt }) => endsAt),
    told: front.map(({ text, end, basis }) => ({ length: text.length, end, basis })),
  };
}

/** The pieces that a later summary may repeat. It takes over their quotes too, so it needs those. */
export function readPieces(compaction: Compaction | undefined): Piece[] {
  if (!compaction?.told || !compaction.quotes) return [];
  const blocks = stablePieces(compaction);
  return compaction.told.map(({ length, end, basis }, index) => ({
    text: blocks[index]?.slice(-length) ?? "",
    end,
    basis,
  }));
}

const measureFront = oncePerObject(({ summary, front }: Compaction) =>
  estimateTokens(summary.slice(0, front?.at(-1) ?? 0)),
);

export const tokensInFront = (compaction: Compaction | undefined): number =>
  compaction ? measureFront(compaction) : 0;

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
