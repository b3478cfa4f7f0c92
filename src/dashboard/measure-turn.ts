import { groupBy, sum } from "../base/lists.ts";
import { type Layout, openingText, tokensCarried, tokensSavedBy } from "../core/policy/layout.ts";
import { tokensInReminders } from "../core/policy/reminders.ts";
import { sumLayers, type ViewFigures } from "../core/policy/view-figures.ts";
import { estimateTokens } from "../core/transcript/tokens.ts";
import type { Transcript, TranscriptMessage } from "../core/transcript/transcript.ts";

/** Shares out the size that is on record for the turn among its messages, so that the rows add up to the heading. */
export function measureTurn(transcript: Transcript, layout: Layout, entry: ViewFigures | undefined) {
  const tokens = {
    whole: entry ? sumLayers(entry.whole) : transcript.tokens,
    sent: entry ? sumLayers(entry.sent) : layout.tokens,
    fixed: entry ? (entry.sent.fixed ?? 0) : transcript.preamble.tokens,
    summary: entry ? (entry.sent.summary ?? 0) : estimateTokens(openingText(layout) ?? ""),
  };
  const reminders = groupBy(layout.reminders, ({ message }) => message);
  const estimate = (message: TranscriptMessage) =>
    message.tokens +
    tokensInReminders(reminders.get(message.index)) +
    (layout.withoutThinking.has(message) ? 0 : message.thinkingTokens) -
    sum(message.originals, (original) => {
      const edit = layout.edited.get(original);
      return edit ? tokensSavedBy(original, edit) : 0;
    });
  const factor =
    (tokens.sent - tokens.fixed - tokens.summary) / (sum(layout.kept, estimate) + tokensCarried(layout)) || 1;
  const scale = (estimated: number) => Math.round(estimated * factor);
  const sentTokens = new Map<TranscriptMessage, number>();
  let soFar = 0;
  for (const message of layout.kept) {
    sentTokens.set(message, scale(soFar + estimate(message)) - scale(soFar));
    soFar += estimate(message);
  }
  return { tokens, scale, sentTokens };
}
