import type { ToolPolicy } from "../../base/config/schema.ts";
import { formatCount, headAndTail } from "../../base/text.ts";
import { pointerTo, type RecallTools } from "../transcript/pointer.ts";
import type { Original, ToolCall, Transcript, TranscriptMessage } from "../transcript/transcript.ts";
import type { WorkingSet } from "../working-set/working-set.ts";
import type { KeptText } from "./kept-from-results.ts";

/** What every part of the summary is built from. */
export interface SummarySource {
  transcript: Transcript;
  /** The messages before the tail, and their calls. */
  messages: TranscriptMessage[];
  calls: ToolCall[];
  times: number[];
  tools?: RecallTools;
  working: WorkingSet;
  /** From 0 to 1: how well a text matches the focus. Always 0 without one. */
  relevance(text: string): number;
  policyFor(call: ToolCall | undefined): ToolPolicy;
  /** For each tool result that carries the user's words or announces a mode, the text to keep in the view. */
  framedText(): Map<Original, KeptText>;
  /** The folder that most files are in. */
  root: string | undefined;
  /** Puts a short mark in place of that folder. */
  shortenPaths(text: string): string;
}

/**
 * Shortens `text`, which comes from `original`, to its head and tail if it is longer than `length`. The original's
 * handle is printed in the gap.
 */
export function excerpt(source: SummarySource, original: Original, text: string, length: number): string {
  const gap = (omitted: number) => `[… ${formatCount(omitted)} characters left out: ${pointerTo(original, source)}]`;
  return headAndTail(text, length, gap);
}

/** From 0 for the first message to just under 1 for the last before the tail. */
export const scoreRecency = ({ index }: { index: number }, { messages }: SummarySource): number =>
  index / messages.length;
