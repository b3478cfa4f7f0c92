import { sum } from "../../base/lists.ts";
import { formatCount, headAndTail } from "../../base/text.ts";
import { pointerTo } from "../transcript/pointer.ts";
import { charactersFor } from "../transcript/tokens.ts";
import { messagesOfTurn, originalsIn } from "../transcript/transcript.ts";
import { createEdit } from "./evict.ts";
import type { Layout } from "./layout.ts";
import { layOutNewCut, type RequestState } from "./request-state.ts";

const LEAST_KEPT_TOKENS = 200;

/** The last resort: where the newest turn's results are what overflows the window, the largest keep their head and tail. */
export function clipNewest(state: RequestState, layout: Layout): Layout {
  const { transcript, limits } = state;
  const results = originalsIn(messagesOfTurn(transcript, transcript.newestTurn))
    .filter((original) => original.part.kind === "result" && !original.part.fixed && !layout.edited.has(original))
    .sort((a, b) => b.tokens - a.tokens);
  const spare = limits.window - (layout.tokens - sum(results, ({ tokens }) => tokens));
  // Where the rest overflows without them, clipping would lose text and mend nothing.
  if (spare <= 0) return layout;

  const each = Math.max(LEAST_KEPT_TOKENS, Math.min(limits.tail, spare / 2) / results.length);
  const edits = [...layout.edits];
  let excess = layout.tokens - limits.window;
  for (const result of results) {
    if (excess <= 0 || result.tokens <= each * 2) break;
    const { text } = result.part;
    const gap = (omitted: number) =>
      `[clipped to fit the context window: ${formatCount(omitted)} characters · ${pointerTo(result, state)}]`;
    edits.push({ ...createEdit(result, headAndTail(text, charactersFor(text, each), gap)), clipped: true });
    excess -= result.tokens - each * 2;
  }
  return layOutNewCut(state, { compaction: layout.compaction, edits });
}
