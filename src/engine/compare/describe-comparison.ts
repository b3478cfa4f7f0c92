import { formatCount, plural } from "../../base/text.ts";
import { LEAST_SESSIONS } from "./compare-rates.ts";
import type { Comparison, Measure } from "./read-comparison.ts";

const NAMES: Record<Measure, string> = {
  dollars: "cost",
  calls: "model calls",
  errors: "tool errors",
  rereads: "files read again",
  interruptions: "interruptions",
  compactions: "the agent's own compactions",
};

function write(measure: Measure, value: number | undefined, signDisplay: "auto" | "exceptZero" = "auto"): string {
  const asMoney = measure === "dollars" && ({ style: "currency", currency: "USD" } as const);
  return value?.toLocaleString("en-US", { ...asMoney, maximumSignificantDigits: 3, signDisplay }) ?? "-";
}

/** The words and figures of a comparison, for the command line and the dashboard alike. Undefined where there is none. */
export function describeComparison({ share, groups, measures, unpriced }: Comparison) {
  const { watched, cut } = groups;
  if (!share && !watched.sessions && !cut.sessions) return undefined;
  const size = ({ sessions, requests }: typeof cut) =>
    `${plural(sessions, "session")} (${plural(requests, "request")})`;
  const switched = watched.switched + cut.switched;
  return {
    lead: `By lot, leantail only watched ${size(watched)} and cut ${size(cut)}.`,
    headings: ["for each request", "with leantail", "watched", "cut", "difference", "99% interval"],
    rows: measures.map(({ measure, verdict, difference, ...rates }) => {
      const signed = (value?: number) => write(measure, value, "exceptZero");
      return [
        NAMES[measure],
        verdict,
        write(measure, rates.watched),
        write(measure, rates.cut),
        signed(difference?.estimate),
        difference ? `${signed(difference.low)} to ${signed(difference.high)}` : "-",
      ];
    }),
    notes: [
      Math.min(watched.sessions, cut.sessions) < LEAST_SESSIONS
        ? `An interval takes at least ${LEAST_SESSIONS} sessions in each group.`
        : "No clear difference is no proof of none: the true one may lie anywhere in the interval.",
      "Cost is the reported usage at list prices. A session counts once, with its sub-agents and forks.",
      ...(switched
        ? [`Sessions that were switched to the other mode count in the group that they drew: ${formatCount(switched)}.`]
        : []),
      ...(unpriced.length ? [`The cost leaves out ${unpriced.join(", ")}, for want of a price.`] : []),
      ...(share ? [] : ["compare is now 0, so no new session joins either group."]),
    ],
  };
}
