import type { Config } from "../../base/config/schema.ts";
import { groupBy, sum } from "../../base/lists.ts";
import type { Assignment } from "../../core/policy/mode.ts";
import type { Session, Store } from "../../store/store.ts";
import { tally } from "../stats/tally.ts";
import { compareRates, type Rates } from "./compare-rates.ts";
import type { Work } from "./count-work.ts";

const MEASURES = ["dollars", "calls", "errors", "rereads", "interruptions", "compactions"] as const;
export type Measure = (typeof MEASURES)[number];

export interface Comparison {
  /** The setting as it is now. */
  share: number;
  /** `switched` counts the sessions with a call in the other group's mode. They stay in the group that they drew. */
  groups: Record<"watched" | "cut", { sessions: number; requests: number; switched: number }>;
  /** Each is for one request of the user's. */
  measures: (Rates & { measure: Measure })[];
  /** The models that the dollars leave out. */
  unpriced: string[];
}

type Context = { store: Store; config: Config };

/** Adds up a session, its sub-agents and its forks. */
async function readUnit({ store, config }: Context, sessions: Session[], { group, share }: Assignment) {
  const ledgers = [...(await store.ledgers(sessions.map(({ id }) => id)))];
  const tallies = ledgers.map(([sessionId, ledger]) => tally({ sessionId, ledger, config }));
  const entries = ledgers.flatMap(([, { views }]) => views.map(({ entry }) => entry));
  const count = (key: keyof Work) => sum(entries, ({ work }) => work?.[key] ?? 0);
  return {
    group,
    share,
    switched: entries.some(({ watched = false }) => watched !== (group === "watch")),
    unpriced: tallies.flatMap(({ unpriced }) => unpriced),
    dollars: sum(tallies, ({ billed }) => billed.dollars),
    calls: sum(tallies, ({ billed }) => billed.replies),
    requests: count("requests"),
    errors: count("errors"),
    rereads: count("rereads"),
    interruptions: count("interruptions"),
    compactions: count("compactions"),
  };
}

/** Compares the sessions that drew a lot, from `since` on. No other is counted: whoever chose to watch it had a reason. */
export async function readComparison(context: Context, since = -Infinity): Promise<Comparison> {
  const units: Awaited<ReturnType<typeof readUnit>>[] = [];
  for (const family of groupBy(await context.store.sessions(), ({ compared }) => compared?.unit).values()) {
    const assignment = family[0]?.compared;
    // With a share of 1, nothing was left to chance.
    if (!assignment || assignment.share === 1 || family.some(({ createdAt }) => createdAt < since)) continue;
    const unit = await readUnit(context, family, assignment);
    if (unit.requests && unit.calls) units.push(unit);
  }
  const describeGroup = (wanted: Assignment["group"]) => {
    const own = units.filter(({ group }) => group === wanted);
    const switched = own.filter((one) => one.switched).length;
    return { sessions: own.length, requests: sum(own, ({ requests }) => requests), switched };
  };
  return {
    share: context.config.compare,
    groups: { watched: describeGroup("watch"), cut: describeGroup("cut") },
    measures: MEASURES.map((measure) => ({
      measure,
      ...compareRates(units.map((unit) => ({ ...unit, amount: unit[measure] }))),
    })),
    unpriced: [...new Set(units.flatMap(({ unpriced }) => unpriced))],
  };
}
