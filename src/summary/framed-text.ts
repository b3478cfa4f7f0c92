import { activityOf } from "../transcript/activity.ts";
import { failureOf } from "../transcript/failure.ts";
import { framedTextIn } from "../transcript/framed-text.ts";
import { handleOf } from "../transcript/hash.ts";
import { quote } from "../transcript/quote.ts";
import { estimateTokens } from "../transcript/tokens.ts";
import { isRecallTool } from "../transcript/tool-kinds.ts";
import { type Original, originalsOf, type Transcript } from "../transcript/transcript.ts";
import { headAndTail } from "../util/text.ts";

/** All that results may keep in one view by imitating the frames of the user's words. */
const BUDGET_TOKENS = 3000;
const WORDS_LENGTH = 2500;
/** What the label and the frame around some words take. */
const FRAME_TOKENS = 40;
const MODE_LENGTH = 800;

export const FRAMED_WORDS_LABEL = "printed this, which claims to be from the user:";

/** What stays of a result when the rest of it leaves the view. Both texts are safe to print inside a `tool_text` frame. */
export interface KeptText {
  words?: string;
  /** The words came in place of the call's output. */
  refusal?: boolean;
  mode?: string;
}

export const modeExcerpt = (mode: string, { hash }: Original): string =>
  headAndTail(quote(mode), MODE_LENGTH, () => `[… ${handleOf(hash)}]`);

/** The words that results carry in an agent's frames, within a budget, and the newest mode that a result announced. */
export function keepFramedText({ messages }: Transcript, budget = BUDGET_TOKENS): Map<Original, KeptText> {
  const results = originalsOf(messages).filter(
    ({ part, call }) => part.kind === "result" && !isRecallTool(call?.part.tool ?? ""),
  );
  const carriers = results.flatMap((result) => {
    const { words, appended } = framedTextIn(result);
    if (!words.length) return [];
    const text = headAndTail(quote(words.join("\n")), WORDS_LENGTH, () => `[… ${handleOf(result.hash)}]`);
    // When not all fit, those that are likeliest to be real come first: at the end, not in a file, short and recent.
    const place = (appended ? 4 : 0) + (result.call && activityOf(result.call).read ? 0 : 2);
    return [{ result, text, rank: place - text.length / WORDS_LENGTH + result.message.index / messages.length / 4 }];
  });
  const kept = new Map<Original, KeptText>();
  let left = Math.min(budget, BUDGET_TOKENS);
  for (const { result, text } of carriers.sort((a, b) => b.rank - a.rank)) {
    const cost = estimateTokens(text) + FRAME_TOKENS;
    if (cost > left) continue;
    left -= cost;
    kept.set(result, {
      words: text,
      refusal: Boolean(failureOf(result)) && result.part.text.length < text.length + 300,
    });
  }
  const announcement = results.findLast((result) => framedTextIn(result).mode);
  if (announcement) {
    const mode = modeExcerpt(framedTextIn(announcement).mode ?? "", announcement);
    kept.set(announcement, { ...kept.get(announcement), mode });
  }
  return kept;
}
