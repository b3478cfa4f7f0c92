import { errorCode } from "../base/errors.ts";
import type { Engine } from "../engine/engine.ts";
import { ownersReach } from "../engine/reach/reach.ts";
import { type RecallOptions, type RecallPage, recall } from "../engine/recall/recall.ts";
import type { SearchOptions } from "../engine/recall/search.ts";
import { searchForPeople } from "../engine/recall/search-for-people.ts";
import { buildDetail } from "./detail.ts";
import { describeOccurrence, findOccurrences, follow, type Subject } from "./follow/follow.ts";
import { listFiles } from "./follow/list-files.ts";
import { listLookups } from "./follow/list-lookups.ts";
import { readSessionTree } from "./follow/read-session-tree.ts";
import type { Hit, ListQuery } from "./model.ts";
import { readOverview } from "./overview.ts";
import { readTurn } from "./turn.ts";

/** All that the dashboard asks of a tenant's store. Each takes and gives plain data, so the proxy can run it in a worker. */
export const DASHBOARD_JOBS = {
  overview: (engine: Engine, query: ListQuery) => readOverview(engine, query),
  session: async ({ store, config }: Engine, { sessionId }: { sessionId: string }) =>
    buildDetail({ sessionId, ledger: await store.ledger(sessionId), config }),
  files: async ({ store }: Engine, sessionId: string) => listFiles(await readSessionTree(store, sessionId)),
  lookups: async ({ store }: Engine, sessionId: string) => listLookups(await readSessionTree(store, sessionId)),
  follow: ({ store }: Engine, asked: Parameters<typeof follow>[1]) => follow(store, asked),
  turn: readTurn,
  async search({ store }: Engine, asked: SearchOptions): Promise<Hit[]> {
    const [hits, sessions] = await Promise.all([searchForPeople(store, asked), store.sessions()]);
    const titles = new Map(sessions.map(({ id, title }) => [id, title]));
    return hits.map((hit) => ({ ...hit, title: titles.get(hit.sessionId) ?? "" }));
  },
  /** A text is stored once, with the first place that held it. So the place that was asked for is looked up. */
  async recall(engine: Engine, asked: RecallOptions & Partial<Subject>): Promise<RecallPage> {
    const { sessionId, message } = asked;
    const page = await recall(engine, ownersReach(sessionId || undefined), asked).catch((error: unknown) => {
      // A model may have been shown a handle of its sub-agent's.
      if (!sessionId || errorCode(error) !== "not_found") throw error;
      return recall(engine, ownersReach(), asked);
    });
    if (!sessionId || !message || page.message === message) return page;
    const [place] = findOccurrences(await readSessionTree(engine.store, sessionId), { ...asked, sessionId });
    const { around, tool, target, ...text } = page;
    return place ? { ...text, ...describeOccurrence(place, sessionId) } : page;
  },
  flagCompress: ({ store }: Engine, asked: { sessionId: string; focus?: string }) => store.flagCompress(asked),
};
