import { errorCode } from "../base/errors.ts";
import { readComparison } from "../engine/compare/read-comparison.ts";
import type { Engine } from "../engine/engine.ts";
import { ownersReach } from "../engine/reach/reach.ts";
import { type RecallPage, recall } from "../engine/recall/recall.ts";
import { searchForPeople } from "../engine/recall/search-for-people.ts";
import { buildDetail } from "./detail.ts";
import { describeOccurrence, findOccurrences, follow } from "./follow/follow.ts";
import { listFiles } from "./follow/list-files.ts";
import { listLookups } from "./follow/list-lookups.ts";
import { readSessionTree } from "./follow/read-session-tree.ts";
import { type Hit, SHOWN } from "./model.ts";
import { readOverview } from "./overview.ts";
import { readTurn } from "./turn.ts";

const HITS = { usual: 30, most: 200 };

/** All that a page may ask, in the query of a URL. Each job takes what it needs of it. */
export type Asked = ReturnType<typeof readAsked>;

export function readAsked(given: Record<string, string>) {
  const text = (name: string) => given[name] || undefined;
  const whole = (name: string) => Number.parseInt(text(name) ?? "", 10) || undefined;
  const [sessionId = "", query = "", handle = ""] = ["session", "query", "handle"].map(text);
  const [file, agent, project, sort, focus] = ["file", "agent", "project", "sort", "focus"].map(text);
  const [turn, message, page, offset, limit] = ["turn", "message", "page", "offset", "limit"].map(whole);
  const shown = SHOWN.find((name) => name === text("shown"));
  return { sessionId, query, handle, file, agent, project, sort, focus, turn, message, page, offset, limit, shown };
}

/** All that the dashboard asks of a tenant's store. Each takes and gives plain data, so the proxy can run it in a worker. */
export const DASHBOARD_JOBS = {
  overview: (engine: Engine, asked: Asked) => readOverview(engine, { ...asked, session: asked.sessionId }),
  comparison: (engine: Engine, _: Asked) => readComparison(engine),
  session: async ({ store, config }: Engine, { sessionId }: Asked) =>
    buildDetail({ sessionId, ledger: await store.ledger(sessionId), config }),
  files: async ({ store }: Engine, { sessionId }: Asked) => listFiles(await readSessionTree(store, sessionId)),
  lookups: async ({ store }: Engine, { sessionId }: Asked) => listLookups(await readSessionTree(store, sessionId)),
  follow: ({ store }: Engine, asked: Asked) => follow(store, asked),
  turn: (engine: Engine, asked: Asked) => readTurn(engine, { ...asked, turn: asked.turn ?? 0 }),
  async search({ store }: Engine, { query, sessionId, limit = HITS.usual }: Asked): Promise<Hit[]> {
    const asked = { query, sessionId: sessionId || undefined, limit: Math.min(limit, HITS.most) };
    const [hits, sessions] = await Promise.all([searchForPeople(store, asked), store.sessions()]);
    const titles = new Map(sessions.map(({ id, title }) => [id, title]));
    return hits.map((hit) => ({ ...hit, title: titles.get(hit.sessionId) ?? "" }));
  },
  /** A text is stored once, with the first place that held it. So the place that was asked for is looked up. */
  async recall(engine: Engine, asked: Asked): Promise<RecallPage> {
    const { sessionId, message } = asked;
    const page = await recall(engine, ownersReach(sessionId || undefined), asked).catch((error: unknown) => {
      // A model may have been shown a handle of its sub-agent's.
      if (!sessionId || errorCode(error) !== "not_found") throw error;
      return recall(engine, ownersReach(), asked);
    });
    if (!sessionId || !message || page.message === message) return page;
    const [place] = findOccurrences(await readSessionTree(engine.store, sessionId), asked);
    const { around, tool, target, ...text } = page;
    return place ? { ...text, ...describeOccurrence(place, sessionId) } : page;
  },
  flagCompress: ({ store }: Engine, asked: Asked) => store.flagCompress(asked),
};
