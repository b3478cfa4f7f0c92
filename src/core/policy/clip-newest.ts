import { sum } from "../../base/lists.ts";
import { formatCount, headAndTail } from "../../base/text.ts";
import { pointerTo } from "../transcript/pointer.ts";
import { charactersFor } from "../transcript/tokens.ts";
import { messagesOfTurn, type Original, originalsIn, type Transcript } from "../transcript/transcript.ts";
import { createEdit } from "./evict.ts";
import type { Layout } from "./layout.ts";
import { layOutNewCut, type RequestState } from "./request-state.ts";

const LEAST_KEPT_TOKENS = 200;

export const clippableIn = (transcript: Transcript): Original[] =>
  originalsIn(messagesOfTurn(transcript, transcript.newestTurn)).filter(
    ({ part }) => part.kind === "result" && !part.fixed,
  );

/** The last resort: where the newest turn's results are what overflows the window, the largest keep their head and tail. */
export function clipNewest(state: RequestState, layout: Layout): Layout {
  const { transcript, limits } = state;
  const results = clippableIn(transcript)
    .filter((original) => !layout.edited.has(original))
    .sort((a, b) => b.tokens - a.tokens);
  const spare = limits.window - (layout.tokens - sum(results, ({ tokens }) => tokens));
  // Where the rest overflows without them, clipping would lose text and mend nothing.
  if (spare <= 0) return layout;

  const each = Math.max(LEAST_KEPT_TOKENS, Math.min(limits.clipped, spare / 2) / results.length);
  const edits = [...layout.edits];
  let excess = layout.tokens - limits.window;
  for (const result of results) {
    if (excess <= 0 || result.tokens <= each * 2) break;
    const { text } = result.part;
    // A recalled page may be clipped in its turn. With the offset, each recall still shows more than the last.
    const gap = (omitted: number, offset: number) =>
      `[clipped to fit the context window: ${formatCount(omitted)} characters from offset ${offset} · ${pointerTo(result, state)}]`;
    edits.push({ ...createEdit(result, headAndTail(text, charactersFor(text, each), gap)), clipped: true });
    excess -= result.tokens - each * 2;
  }
  return layOutNewCut(state, { compaction: layout.compaction, edits });
}
