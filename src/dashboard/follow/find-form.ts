import { groupBy } from "../../base/lists.ts";
import { withoutColour } from "../../base/text.ts";
import type { Edit, Edits } from "../../core/policy/cut.ts";
import { findAnchors } from "../../core/transcript/anchors.ts";
import { toHandle } from "../../core/transcript/hash.ts";
import type { Original } from "../../core/transcript/transcript.ts";
import { joinRanges, type Match, type Range } from "../../engine/recall/match-query.ts";
import { listHidden, measureShare } from "./read-quotes.ts";

/** How an original stands in one view. */
export interface Standing {
  /** `summarised` is all that is known where the cut has no record of its sources. */
  form: "whole" | "excerpt" | "placeholder" | "quoted" | "left out" | "summarised";
  /** What the view has in its place: an excerpt, a placeholder, or the parts of it that the summary shows. */
  standIn?: string;
  /** How much of it the summary quotes, from 0 to 1. Unset for a call, which a summary only names. */
  share?: number;
  /** The summary gives its handle. */
  isPointedTo?: boolean;
  /** What reminders have brought back of it. */
  reminded?: string;
  /** The words of a query that are gone from their passage. Null where the cut has no record. */
  hides?: string[] | null;
  /** Those of them that are names which the placeholder or the summary has in another place. */
  names?: string[];
}

/** `index` is its message's place in the transcript. `passages` are those of a query, in its text. */
export type FormFinder = (original: Original, index: number, passages?: Match[][]) => Standing;

const PIN = /<(user_message|tool_text)>(.*?)<\/\1>/gs;

const toRanges = (quotes: [number, number, number, number, ...number[]][]): Range[] =>
  joinRanges(quotes.map(([, , start, end]) => [start, end]));

/** Gives the function that says what a cut makes of an original, by the cut's own record. */
export function createFormFinder(cut: Edits | undefined): FormFinder {
  const { compaction, pinned, edits = [], reminders = [] } = cut ?? {};
  const summary = compaction?.summary ?? "";
  const quotesByPlace = compaction?.quotes && groupBy(compaction.quotes, ([, , , , at, slot]) => `${at} ${slot}`);
  const editsByPlace = new Map(edits.map((edit): [string, Edit] => [`${edit.message} ${edit.slot}`, edit]));
  const remindedByHash = groupBy(
    reminders.flatMap(({ sources }) => sources),
    ({ hash }) => hash,
  );
  const pins = Array.from(pinned?.matchAll(PIN) ?? [], ([, , text = ""]) => `\n${text.trim()}\n`);

  return (original, index, passages = []) => {
    const { part, hash, message } = original;
    const place = `${index} ${message.originals.indexOf(original)}`;
    const edit = editsByPlace.get(place);
    const isCarried = compaction?.attachments?.some((one) => one.message === index && one.hash === hash);
    const isSummarised =
      compaction && index < compaction.tailStart && !compaction.survivors.includes(index) && !isCarried;
    const isPinned = () => part.text.trim() && pins.some((pin) => pin.includes(`\n${part.text.trim()}\n`));
    if ((!isSummarised && edit?.hash !== hash) || isPinned()) return { form: "whole" };

    const excerpt = (ranges: Range[]) => withoutColour(ranges.map((range) => part.text.slice(...range)).join("\n"));
    const brought = joinRanges(remindedByHash.get(hash)?.map(({ start, end }) => [start, end]) ?? []);
    /** What the view shows of it in all, given what the cut's text does. That is undefined where there is no record. */
    const judge = (shown: Range[] | undefined, cutText: string): Omit<Standing, "form"> => {
      const reminded = excerpt(brought) || undefined;
      if (!passages.length) return { reminded };
      const hides = listHidden(part.text, joinRanges([...(shown ?? []), ...brought]), passages);
      if (!shown && hides.length) return { reminded, hides: null };
      const names = hides.filter((word) => cutText.includes(word) && findAnchors(cutText).has(word));
      return { reminded, hides, names };
    };
    if (edit && !isSummarised) {
      const form = edit.clipped ? "excerpt" : "placeholder";
      return { form, standIn: edit.text, ...judge(edit.quotes && toRanges(edit.quotes), edit.text) };
    }
    if (!quotesByPlace) return { form: "summarised", ...judge(undefined, summary) };
    const shown = toRanges(quotesByPlace.get(place) ?? []);
    if (!shown.length)
      return { form: "left out", isPointedTo: summary.includes(toHandle(hash)) || undefined, ...judge([], summary) };
    const share = part.kind === "call" ? undefined : measureShare(part.text, shown);
    return { form: "quoted", standIn: excerpt(shown), share, ...judge(shown, summary) };
  };
}

export const isSameStanding = (one: Standing | undefined, other: Standing | undefined): boolean =>
  (["form", "standIn", "reminded", "names"] as const).every((key) => `${one?.[key]}` === `${other?.[key]}`);
