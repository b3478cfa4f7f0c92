import { formatCount } from "../../base/text.ts";
import { REASONS } from "../../engine/stats/reasons.ts";
import type { Standing } from "./find-form.ts";
import type { Followed, Stage } from "./follow.ts";

// The words in which the dashboard and the command line both say what became of a text.

export function describeForm({ form, share, isPointedTo }: Standing): string {
  if (form === "quoted") {
    if (share === undefined) return "named in the summary";
    return share === 1
      ? "quoted whole in the summary"
      : `quoted in the summary, ${Math.max(1, Math.floor(100 * share))}% of it`;
  }
  if (form === "left out") return isPointedTo ? "left out, but the summary gives its handle" : "left out";
  return { whole: "whole", excerpt: "an excerpt", placeholder: "a placeholder" }[form];
}

export const describeCut = ({ kind, reason }: NonNullable<Stage["cut"]>): string =>
  `${kind === "evict" ? "an eviction" : "a compaction"}: ${REASONS[reason]}`;

export function describeHidden({ hides, standIn }: Stage): string {
  if (!hides || !standIn) return "";
  return hides.length
    ? `It does not show ${hides.map((word) => `“${word}”`).join(", ")}.`
    : "It still shows these words.";
}

/** How the first of the followed texts stands in its session's latest view. */
export function describeLatest({ trails: [trail, ...copies], turns }: Followed): string {
  const last = trail?.stages.at(-1);
  if (!last) return "No model call has carried it.";
  const copy = copies.map(({ stages }) => stages.at(-1)).find((one) => one?.to === turns && one.form === "whole");
  const again =
    copy && (last.form !== "whole" || last.to < turns)
      ? ` The same text is whole in message ${formatCount(copy.message)}.`
      : "";
  if (last.to < turns)
    return `Not in the latest view: the client's history last held it in turn ${formatCount(last.to)}.${again}`;
  const since =
    last.form === "whole"
      ? ""
      : `, since turn ${formatCount(last.from)}${last.cut ? ` (${describeCut(last.cut)})` : ""}`;
  const view = last.watched ? "In the latest view, had it been sent" : "In the latest view";
  return `${view}: ${describeForm(last)}${since}. ${describeHidden(last)}`.trim() + again;
}
