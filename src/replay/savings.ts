import type { Savings } from "../stats/savings.ts";
import { sum } from "../util/lists.ts";
import type { Totals } from "./meter.ts";
import type { Replay } from "./replay.ts";

/**
 * Adds up the figures of several replays. The share saved is measured in dollars, or in uncached input tokens if any
 * model has no price.
 */
export function savingsOfReplays(sessions: Replay[]): Savings {
  const total = (some: Replay[], of: "untouched" | "recorded" | "leantail", key: keyof Totals) =>
    sum(some, (session) => session[of]?.[key] ?? 0);
  const pair = (key: keyof Totals) => ({
    untouched: total(sessions, "untouched", key),
    sent: total(sessions, "leantail", key),
  });
  const unpriced = [...new Set(sessions.flatMap((session) => session.unpriced))];
  const dollars = pair("dollars");
  const measure = unpriced.length || !dollars.untouched ? "bill" : "dollars";
  const shareAgainst = (of: "untouched" | "recorded") => {
    const some = sessions.filter((session) => session[of]);
    const before = total(some, of, measure);
    return before ? 1 - total(some, "leantail", measure) / before : undefined;
  };
  return {
    calls: sum(sessions, ({ modelCalls }) => modelCalls),
    cuts: sum(sessions, ({ evictions, compactions }) => evictions + compactions),
    tokens: pair("tokensSent"),
    dollars: dollars.untouched ? dollars : undefined,
    share: shareAgainst("untouched"),
    againstRecorded: shareAgainst("recorded"),
    facts: {
      needed: sum(sessions, ({ leantail }) => leantail.factsNeeded),
      inView: sum(sessions, ({ leantail }) => leantail.factsInView),
    },
    unpriced,
    estimatedPrices: [...new Set(sessions.flatMap((session) => session.estimatedPrices))],
  };
}
