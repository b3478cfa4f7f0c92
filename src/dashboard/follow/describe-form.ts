import { formatCount } from "../../base/text.ts";
import { REASONS } from "../../engine/stats/reasons.ts";
import type { Standing } from "./find-form.ts";
import type { Followed, Stage } from "./follow.ts";

// The words in which the dashboard and the command line both say what became of a text.

export const describeForm = (standing: Standing): string =>
  describeCutForm(standing) + (standing.reminded ? ", and a reminder quotes from it" : "");

function describeCutForm({ form, share, isPointedTo }: Standing): string {
  if (form === "quoted") {
    if (share === undefined) return "named in the summary";
    return share === 1
      ? "quoted whole in the summary"
      : `quoted in the summary, ${Math.max(1, Math.floor(100 * share))}% of it`;
  }
  if (form === "left out") return isPointedTo ? "left out, but the summary gives its handle" : "left out";
  if (form === "summarised")
    return "summarised by a cut that has no record of its sources, so what is kept is not known";
  return { whole: "whole", excerpt: "an excerpt", placeholder: "a placeholder" }[form];
}

export const describeCut = ({ kind, reason }: NonNullable<Stage["cut"]>): string =>
  `${kind === "evict" ? "an eviction" : "a compaction"}: ${REASONS[reason]}`;

const quoteAll = (words: string[]) => words.map((word) => `“${word}”`).join(", ");

export function describeHidden({ form, hides, names = [], reminded }: Standing): string {
  if (form === "summarised" && hides === null) return "";
  if (hides === null) return "That cut has no record of its sources, so whether it shows these words is not known.";
  if (!hides) return "";
  if (!hides.length) return "It still shows these words.";
  const holder = form === "quoted" || form === "left out" ? "summary" : form;
  return [
    (form !== "left out" || reminded) && `Of the passage that matches, it does not show ${quoteAll(hides)}.`,
    names.length > 0 && `The ${holder} has ${quoteAll(names)} in another place.`,
  ]
    .filter(Boolean)
    .join(" ");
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
