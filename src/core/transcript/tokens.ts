export const BYTES_PER_TOKEN = 3;

/** Counts bytes, not characters, so that a Chinese character costs about one token. Calibration corrects the rest. */
export function estimateTokens(text: string): number {
  return Math.ceil(Buffer.byteLength(text) / BYTES_PER_TOKEN);
}

/** About how many characters of this text make up that many tokens. */
export function charactersFor(text: string, tokens: number): number {
  return Math.max(0, Math.floor((text.length * tokens) / Math.max(1, estimateTokens(text))));
}
