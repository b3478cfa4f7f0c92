import type { Edit, Edits } from "../../core/policy/cut.ts";
import { openingText } from "../../core/policy/layout.ts";
import { toHandle } from "../../core/transcript/hash.ts";
import type { Original } from "../../core/transcript/transcript.ts";
import { createQuoteFinder } from "./find-quotes.ts";

/** How an original stands in one view. */
export interface Standing {
  form: "whole" | "excerpt" | "placeholder" | "quoted" | "left out";
  /** What the view has in its place: an excerpt, a placeholder, or the parts of it that the summary shows. */
  standIn?: string;
  /** How much of it the summary quotes, from 0 to 1. */
  share?: number;
  /** The summary gives its handle. */
  isPointedTo?: boolean;
}

/** Gives the function that says what a cut makes of an original. `index` is its message's place in the transcript. */
export function createFormFinder(cut: Edits | undefined): (original: Original, index: number) => Standing {
  const { compaction, pinned, edits = [] } = cut ?? {};
  const summary = openingText({ compaction, pinned }) ?? "";
  const findQuotes = compaction && createQuoteFinder(compaction);
  const editsByPlace = new Map(edits.map((edit): [string, Edit] => [`${edit.message} ${edit.slot}`, edit]));

  return (original, index) => {
    const { part, hash, message } = original;
    const edit = editsByPlace.get(`${index} ${message.originals.indexOf(original)}`);
    const isCarried = compaction?.attachments?.some((one) => one.message === index && one.hash === hash);
    const isSummarised =
      compaction && index < compaction.tailStart && !compaction.survivors.includes(index) && !isCarried;
    const isPinned = () => part.text.trim() && pinned?.includes(part.text.trim());
    if ((!isSummarised && edit?.hash !== hash) || isPinned()) return { form: "whole" };
    if (edit && !isSummarised) return { form: edit.clipped ? "excerpt" : "placeholder", standIn: edit.text };
    const { stretches = [], share } = findQuotes?.(original, index) ?? {};
    if (stretches.length) return { form: "quoted", standIn: stretches.join("\n"), share };
    return { form: "left out", isPointedTo: summary.includes(toHandle(hash)) || undefined };
  };
}

export const isSameStanding = (one: Standing | undefined, other: Standing | undefined): boolean =>
  one?.form === other?.form && one?.standIn === other?.standIn;
