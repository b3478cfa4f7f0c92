import type { Config } from "../config/schema.ts";
import { savingsOfReplays } from "../replay/savings.ts";
import type { ReplayedSession } from "../replay/worker.ts";
import { buildDetail } from "./detail.ts";
import { renderPage } from "./page.ts";

const NOTICE =
  "What leantail would have done to these recorded sessions. Every figure is an estimate: the replies are as recorded, the cache is modelled, and the bill is for input at list prices.";

/**
 * The HTML report of a replay. It holds figures, the names of tools and models, and each session's title, but no other
 * text from the sessions.
 */
export function renderReport(sessions: ReplayedSession[], config: Config): string {
  const named = sessions
    .toSorted((a, b) => b.untouched.bill - a.untouched.bill)
    .map((session, index) => ({ ...session, id: String(index + 1) }));
  const cards = named.map((session) => {
    const { id, title, model, format: agent, at } = session;
    return { id, title, model, agent, at, revision: 0, ...savingsOfReplays([session]) };
  });
  const details = named.map(({ id, entries = [] }) => {
    const views = entries.map((view, index) => ({ ...view, id: String(index) }));
    return [id, buildDetail({ sessionId: id, ledger: { views, bills: [] }, config })];
  });
  return renderPage({
    overview: { notice: NOTICE, total: savingsOfReplays(sessions), sessions: cards },
    details: Object.fromEntries(details),
  });
}
