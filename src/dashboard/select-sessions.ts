import { clamp, sum } from "../base/lists.ts";
import { addStats } from "../engine/stats/add-stats.ts";
import { type ExplainedSettings, explainSaving } from "../engine/stats/explain-saving.ts";
import { computeSavings } from "../engine/stats/savings.ts";
import type { Stats } from "../engine/stats/stats.ts";
import type { Card, Listed, ListQuery } from "./model.ts";

// A report runs this in the browser, so it imports nothing of Node's.

const PAGE_SESSIONS = 50;

const COLUMNS: Record<string, (card: Card) => number | undefined> = {
  at: ({ at }) => at,
  turns: ({ calls }) => calls,
  cuts: ({ cuts }) => cuts,
  tokens: ({ tokens }) => tokens.sent,
  bill: ({ dollars }) => dollars?.sent,
  net: ({ share, watched, calls }) => (watched?.calls === calls ? watched.share : share),
  facts: ({ facts }) => (facts?.needed ? facts.inView / facts.needed : undefined),
};

function compareBy(sort: string): (a: Card, b: Card) => number {
  const [name, sign] = sort.startsWith("-") ? [sort.slice(1), -1] : [sort, 1];
  if (name === "title") return (a, b) => sign * b.title.localeCompare(a.title);
  const read = Object.hasOwn(COLUMNS, name) ? COLUMNS[name] : undefined;
  // A session that lacks the figure comes last either way.
  const rank = (card: Card) => sign * (read?.(card) ?? -sign * Number.MAX_VALUE);
  return (a, b) => rank(b) - rank(a) || 0;
}

/**
 * The sessions that a query selects. Its figures are for all of them, on whatever page. `strays` are the bills that
 * belong to no session. Only the total of all sessions has them.
 */
export function selectSessions(all: Listed[], settings: ExplainedSettings, query: ListQuery, strays?: Stats) {
  const { session, agent, project, sort = "at" } = query;
  const chosen = all.filter(
    ({ heading }) =>
      (!session || heading.id === session) &&
      (!agent || heading.agent === agent) &&
      (!project || heading.project === project),
  );
  const isEverything = !session && !agent && !project;
  const total = addStats([...chosen.map(({ stats }) => stats), ...(strays && isEverything ? [strays] : [])]);
  const cards = chosen
    .map(
      ({ heading, stats }): Card => ({
        ...heading,
        ...computeSavings(stats),
        isLive: stats.calls > 0 && !stats.played,
      }),
    )
    .sort(compareBy(sort));
  const pages = Math.max(1, Math.ceil(cards.length / PAGE_SESSIONS));
  const page = clamp(query.page ?? 1, 1, pages);
  const listValues = (key: "agent" | "project") =>
    session ? [] : [...new Set(all.flatMap(({ heading }) => heading[key] || []))].sort();
  return {
    total: computeSavings(total),
    why: explainSaving(total, settings),
    sessions: query.page ? cards.slice((page - 1) * PAGE_SESSIONS, page * PAGE_SESSIONS) : cards,
    count: cards.length,
    page,
    pages,
    /** It changes whenever one of these sessions does. */
    version: `${cards.length} ${sum(cards, ({ revision }) => revision)}`,
    /** What there is to filter by. */
    agents: listValues("agent"),
    projects: listValues("project"),
  };
}
