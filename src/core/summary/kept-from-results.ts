import { lastOfEach } from "../../base/lists.ts";
import { resumingList } from "../../base/resuming-fold.ts";
import { headAndTail } from "../../base/text.ts";
import { readActivity } from "../transcript/activity.ts";
import { findFailure } from "../transcript/failure.ts";
import { framedTextIn, isAboutPlanning } from "../transcript/framed-text.ts";
import { toHandle } from "../transcript/hash.ts";
import { quote } from "../transcript/quote.ts";
import { identifySpeaker } from "../transcript/speaker.ts";
import { estimateTokens } from "../transcript/tokens.ts";
import { type Original, originalsIn, type Transcript, type TranscriptMessage } from "../transcript/transcript.ts";

/**
 * The most tokens that one view keeps of text in tool results that claims to be the user's. A file can fake such text.
 */
const BUDGET_TOKENS = 3000;
const WORDS_LENGTH = 2500;
/** The tokens taken by the label and the frame around each kept text. */
const FRAME_TOKENS = 40;
const MODE_LENGTH = 800;

export const FRAMED_WORDS_LABEL = "printed this, which claims to be from the user:";

/** What stays of a result when the rest of it leaves the view. Both texts are safe to print inside a `tool_text` frame. */
export interface KeptText {
  words?: string;
  /** True if the call was refused, so that the result holds the user's words and no output. */
  refusal?: boolean;
  mode?: string;
}

export const modeExcerpt = (mode: string, { hash }: Original): string =>
  headAndTail(quote(mode), MODE_LENGTH, () => `[… ${toHandle(hash)}]`);

/** Whether a tool wrote this, as a result or, where calls are written as text, in the user's role. */
export function isToolsOutput(original: Original): boolean {
  const speaker = identifySpeaker(original);
  return original.part.kind === "result" ? !original.call?.isRecall && speaker !== "user" : speaker === "tool";
}

const isFile = ({ call }: Original) => Boolean(call && readActivity(call).read);

function hasFramedText(original: Original): boolean {
  if (!isToolsOutput(original)) return false;
  const { words, mode } = framedTextIn(original);
  return words.length > 0 || Boolean(mode);
}

const listFramed = resumingList((messages: TranscriptMessage[]) => originalsIn(messages).filter(hasFramedText));

/**
 * Chooses what to keep of the text that agents put inside tool results: the user's words, within a budget, and the
 * newest announcement of each mode. An announcement found in a file never replaces one from another kind of result.
 */
export function keepFramedText({ messages }: Transcript, budget: number): Map<Original, KeptText> {
  const results = listFramed(messages);
  const carriers = results.flatMap((result) => {
    const { words, likelyReal } = framedTextIn(result);
    if (!words.length) return [];
    const text = headAndTail(quote(words.join("\n")), WORDS_LENGTH, () => `[… ${toHandle(result.hash)}]`);
    // When not all fit, those that are likeliest to be real come first, and of those the short and the recent.
    const trust = (likelyReal ? 4 : 0) + (isFile(result) ? 0 : 2);
    return [{ result, text, rank: trust - text.length / WORDS_LENGTH + result.message.index / messages.length / 4 }];
  });
  const kept = new Map<Original, KeptText>();
  let left = Math.min(budget, BUDGET_TOKENS);
  for (const { result, text } of carriers.sort((a, b) => b.rank - a.rank)) {
    const cost = estimateTokens(text) + FRAME_TOKENS;
    if (cost > left) continue;
    left -= cost;
    kept.set(result, {
      words: text,
      refusal: Boolean(findFailure(result)) && result.part.text.length < text.length + 300,
    });
  }
  const announcements = results.filter((result) => framedTextIn(result).mode);
  const modeIn = (result: Original) => framedTextIn(result).mode ?? "";
  for (const result of lastOfEach(announcements, (one) => `${isAboutPlanning(modeIn(one))} ${isFile(one)}`))
    kept.set(result, { ...kept.get(result), mode: modeExcerpt(modeIn(result), result) });
  return kept;
}
