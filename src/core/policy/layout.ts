import { groupBy, sum } from "../../base/lists.ts";
import { oncePerObject } from "../../base/once-per-value.ts";
import type { OpeningPiece, PartEdit, Rewrite } from "../transcript/message.ts";
import { estimateTokens } from "../transcript/tokens.ts";
import { type Original, originalsIn, type Transcript, type TranscriptMessage } from "../transcript/transcript.ts";
import { findCarried } from "./carried.ts";
import type { Compaction, Edit, Edits, Reminder } from "./cut.ts";
import { splitAtFront } from "./front.ts";
import type { Range } from "./record.ts";
import { standsIn, tokensInReminders } from "./reminders.ts";
import { appliesTo } from "./shrunk-results.ts";
import { sizeIn, tokensInEdit } from "./size-in.ts";

/** A cut applied to a transcript: what the view holds, and its size in estimated tokens. */
export interface Layout extends Edits {
  kept: TranscriptMessage[];
  /** The attachments that follow the summary, with their captions. */
  carried: Map<Original, string>;
  edited: Map<Original, Edit>;
  withoutThinking: Set<TranscriptMessage>;
  /** Those of the cut's reminders whose messages are in the view. */
  reminders: Reminder[];
  tokens: number;
}

export function layOut(transcript: Transcript, cut: Edits, removedThinking: Range[]): Layout {
  const { compaction, edits, pinned } = cut;
  const { messages } = transcript;
  const kept = compaction
    ? [...compaction.survivors.flatMap((index) => messages[index] ?? []), ...messages.slice(compaction.tailStart)]
    : messages;
  const carried = findCarried(transcript, compaction);
  const edited = new Map<Original, Edit>();
  for (const edit of edits) {
    const original = messages[edit.message]?.originals[edit.slot];
    if (appliesTo(edit, original)) edited.set(original, edit);
  }
  const withoutThinking = new Set(
    kept.filter(
      ({ index, source }) => source.thinking && removedThinking.some(([from, to]) => from <= index && index < to),
    ),
  );
  const isKept = (index: number) =>
    !compaction || index >= compaction.tailStart || compaction.survivors.includes(index);
  const reminders = cut.reminders?.filter((one) => isKept(one.message) && standsIn(transcript, one)) ?? [];
  const tokens =
    transcript.preamble.tokens +
    tokensInOpening({ compaction, pinned }) +
    tokensInReminders(reminders) +
    sum(carried, ([original, caption]) => original.tokens + estimateTokens(caption)) +
    sum(kept, (message) => message.tokens + (withoutThinking.has(message) ? 0 : message.thinkingTokens)) -
    sum(edited, ([original, edit]) => tokensSavedBy(original, edit));
  return { compaction, edits, pinned, kept, carried, edited, withoutThinking, reminders, tokens };
}

/** The originals that have a place in a view, whole or as a placeholder. */
export const originalsShown = ({ carried, kept }: Layout): Original[] =>
  carried.size ? [...carried.keys(), ...originalsIn(kept)] : originalsIn(kept);

/** What the attachments that follow the summary take in a view. */
export const tokensCarried = (layout: Layout): number =>
  sum(layout.carried, ([original, caption]) => sizeIn(layout, original) + estimateTokens(caption));

/** What leantail itself puts at the start of a view: the summary, and any pinned text. */
export function openingText({ compaction, pinned }: Omit<Edits, "edits">): string | undefined {
  return compaction && pinned ? `${compaction.summary}\n\n${pinned}` : (compaction?.summary ?? pinned);
}

const tokensInSummary = oncePerObject(({ summary }: Compaction) => estimateTokens(summary));

export function tokensInOpening({ compaction, pinned }: Omit<Edits, "edits">): number {
  return compaction && !pinned
    ? tokensInSummary(compaction)
    : estimateTokens(openingText({ compaction, pinned }) ?? "");
}

export const tokensSavedBy = (original: Original, edit: Edit): number => original.tokens - tokensInEdit(edit);

export function isUntouched({ compaction, pinned, edited, withoutThinking, reminders }: Layout): boolean {
  return !compaction && !pinned && !edited.size && !withoutThinking.size && !reminders.length;
}

function toOpening(layout: Layout): OpeningPiece[] {
  const text = openingText(layout);
  const attachments = [...layout.carried].flatMap(([original, caption]): OpeningPiece[] => [
    caption,
    layout.edited.get(original)?.text ?? { message: original.message.source, part: original.part },
  ]);
  return text === undefined ? [] : [...splitAtFront(text, layout.compaction), ...attachments];
}

export function toRewrite(layout: Layout): Rewrite {
  const { compaction, kept, edited, withoutThinking } = layout;
  const changes = new Map<Original, PartEdit>();
  const change = (original: Original, fields: Omit<PartEdit, "part">) =>
    changes.set(original, { ...changes.get(original), ...fields, part: original.part });
  for (const [original, { text }] of edited) {
    const isArgument = original.part.kind === "argument";
    change(original, isArgument ? {} : { replace: text });
    // Models copy markers out of their own past calls, so a dropped argument's notice goes in the result.
    const result = original.call?.results[0];
    if (isArgument && text && result) change(result, { append: text });
  }
  const reminders = groupBy(layout.reminders, ({ message }) => message);
  return {
    opening: toOpening(layout),
    kept: kept.map((message, place) => ({
      message: message.source,
      edits: message.originals.map((original) => changes.get(original)).filter((edit) => edit !== undefined),
      dropThinking: withoutThinking.has(message),
      dropCitations: message.source.cites && place < (compaction?.withoutCitations ?? 0),
      reminders: reminders.get(message.index)?.map(({ text }) => text),
    })),
  };
}
