import { boundaryAt } from "../../base/text.ts";

export const BYTES_PER_TOKEN = 3;

/** Counts bytes, not characters, so that a Chinese character costs about one token. Calibration corrects the rest. */
export function estimateTokens(text: string): number {
  return Math.ceil(Buffer.byteLength(text) / BYTES_PER_TOKEN);
}

/** About how many characters of this text make up that many tokens. */
export function charactersFor(text: string, tokens: number): number {
  return Math.max(0, Math.floor((text.length * tokens) / Math.max(1, estimateTokens(text))));
}

/** As much of a text's start as takes no more than that many tokens. */
export function startWithin(text: string, tokens: number): string {
  let start = text;
  // Its characters may differ in size, so one guess can be too long.
  while (estimateTokens(start) > tokens) start = start.slice(0, boundaryAt(start, charactersFor(start, tokens)));
  return start;
}
