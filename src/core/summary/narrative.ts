import { clip } from "../../base/text.ts";
import { frame, quote } from "../transcript/quote.ts";
import { charactersFor } from "../transcript/tokens.ts";

/**
 * The narrative as the summary shows it. The model that wrote it read tool output, so it is quoted as untrusted text.
 */
export function narrativePart(narrative: string | undefined, budget: number): string[] {
  if (!narrative) return [];
  const text = quote(narrative.trim());
  return [frame("narrative", clip(text, charactersFor(text, budget)))];
}
