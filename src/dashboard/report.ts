import type { Config } from "../base/config/schema.ts";
import { pickExplained } from "../engine/stats/explain-saving.ts";
import type { Stats } from "../engine/stats/stats.ts";
import { buildDetail } from "./detail.ts";
import { renderPage } from "./page.ts";

const NOTICE =
  "What leantail would have done to these recorded sessions. The bill is for input, at list prices. Without leantail it is the usage in each log, where that has any. With leantail it is an estimate: the replies are as recorded, and the cache is modelled.";

interface ReportedSession {
  id: string;
  source: { at: number };
  format: string;
  origin: { folder?: string };
  replay: { title: string; model: string };
  stats: Stats;
  ledger?: Parameters<typeof buildDetail>[0]["ledger"];
}

/**
 * The HTML report of a replay. It holds figures, the names of tools, models and projects, and each session's title, but
 * no other text from the sessions.
 */
export function renderReport(sessions: ReportedSession[], config: Config): string {
  return renderPage({
    notice: NOTICE,
    settings: pickExplained(config),
    sessions: sessions.map(({ id, source: { at }, format: agent, origin, replay: { title, model }, stats }) => {
      // A whole path would name the user's home folder.
      const project = origin.folder?.split(/[/\\]/).findLast(Boolean);
      return { heading: { id, title, model, agent, project, at, revision: 0 }, stats };
    }),
    details: Object.fromEntries(
      sessions.flatMap(({ id, ledger }) => (ledger ? [[id, buildDetail({ sessionId: id, ledger, config })]] : [])),
    ),
  });
}
