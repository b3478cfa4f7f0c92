import type { Engine } from "../engine/engine.ts";
import { type RecallOptions, recall } from "../recall/recall.ts";
import { type SearchOptions, search } from "../recall/search.ts";
import { buildDetail } from "./detail.ts";
import { readOverview } from "./overview.ts";
import { readTurn } from "./turn.ts";

/** All that the dashboard asks of a tenant's store. Each takes and gives plain data, so the proxy can run it in a worker. */
export const DASHBOARD_JOBS = {
  overview: (engine: Engine) => readOverview(engine),
  session: async ({ store, config }: Engine, { sessionId }: { sessionId: string }) =>
    buildDetail({ sessionId, ledger: await store.ledger(sessionId), config }),
  turn: ({ store }: Engine, asked: Parameters<typeof readTurn>[1]) => readTurn(store, asked),
  search: ({ store }: Engine, asked: SearchOptions) => search(store, asked),
  recall: ({ store }: Engine, asked: RecallOptions) => recall(store, asked),
  flagCompress: ({ store }: Engine, asked: { sessionId: string; focus?: string }) => store.flagCompress(asked),
};
