import type { PartEdit, Rewrite } from "../transcript/message.ts";
import { estimateTokens } from "../transcript/tokens.ts";
import type { Original, Transcript, TranscriptMessage } from "../transcript/transcript.ts";
import { sum } from "../util/lists.ts";
import type { Edit, Edits } from "./cut.ts";
import type { Range } from "./record.ts";
import { appliesTo } from "./shrunk-results.ts";

/** A cut applied to a transcript: what the view holds, and its size in estimated tokens. */
export interface Layout extends Edits {
  kept: TranscriptMessage[];
  edited: Map<Original, Edit>;
  withoutThinking: Set<TranscriptMessage>;
  tokens: number;
}

export function layOut(transcript: Transcript, { compaction, edits, pinned }: Edits, removedThinking: Range[]): Layout {
  const { messages } = transcript;
  const kept = compaction
    ? [...compaction.survivors.flatMap((index) => messages[index] ?? []), ...messages.slice(compaction.tailStart)]
    : messages;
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
  const tokens =
    transcript.preamble.tokens +
    estimateTokens(openingText({ compaction, pinned }) ?? "") +
    sum(kept, (message) => message.tokens + (withoutThinking.has(message) ? 0 : message.thinkingTokens)) -
    sum(edited, ([original, edit]) => tokensSavedBy(original, edit));
  return { compaction, edits, pinned, kept, edited, withoutThinking, tokens };
}

/** What leantail itself puts at the start of a view: the summary, and any pinned text. */
export function openingText({ compaction, pinned }: Omit<Edits, "edits">): string | undefined {
  return compaction && pinned ? `${compaction.summary}\n\n${pinned}` : (compaction?.summary ?? pinned);
}

export const tokensSavedBy = (original: Original, edit: Edit): number => original.tokens - estimateTokens(edit.text);

export function isUntouched({ compaction, pinned, edited, withoutThinking }: Layout): boolean {
  return !compaction && !pinned && !edited.size && !withoutThinking.size;
}

export function toRewrite({ compaction, pinned, kept, edited, withoutThinking }: Layout): Rewrite {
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
  return {
    summary: openingText({ compaction, pinned }),
    kept: kept.map((message, place) => ({
      message: message.source,
      edits: message.originals.map((original) => changes.get(original)).filter((edit) => edit !== undefined),
      dropThinking: withoutThinking.has(message),
      dropCitations: message.source.cites && place < (compaction?.withoutCitations ?? 0),
    })),
  };
}
