import type { Config } from "../base/config/schema.ts";
import { addStats } from "../engine/stats/add-stats.ts";
import type { Stats } from "../engine/stats/stats.ts";
import { tally } from "../engine/stats/tally.ts";
import { tallySessions } from "../engine/stats/tally-sessions.ts";
import type { Session, Store } from "../store/store.ts";
import type { Listed, ListQuery, Overview } from "./model.ts";
import { selectSessions } from "./select-sessions.ts";

/** The bills of no session have no revision, so they are counted again this often. */
const STRAYS_MS = 30_000;

type Counts = Map<string | undefined, { version: string; config: Config; stats: Stats }>;

/** An open page asks every two seconds, so a session is counted again only when it, or the settings, have changed. */
const counted = new WeakMap<Store, Counts>();

const sessionVersion = ({ createdAt, revision }: Session) => `${createdAt} ${revision}`;

export async function readOverview(
  { store, config }: { store: Store; config: Config },
  query: ListQuery,
): Promise<Overview> {
  const before = counted.get(store);
  const stillValid = (id: string | undefined, version: string) => {
    const known = before?.get(id);
    return known?.version === version && known.config === config ? known.stats : undefined;
  };
  const listed = await store.sessions();
  const changed = listed.filter((session) => !stillValid(session.id, sessionVersion(session)));
  const recounted = await tallySessions({ store, sessions: changed, config });

  const now: Counts = new Map();
  const sessions = listed.map((session): Listed => {
    const { id, title, model, agent, folder: project, updatedAt: at, revision, compressPending } = session;
    const version = sessionVersion(session);
    const stats = recounted.get(id) ?? stillValid(id, version) ?? addStats([]);
    now.set(id, { version, config, stats });
    return { heading: { id, title, model, agent, project, at, revision, compressPending }, stats };
  });
  const version = `${sessions.length} ${Math.floor(Date.now() / STRAYS_MS)}`;
  const strays =
    stillValid(undefined, version) ?? tally({ sessionId: "", ledger: await store.ledger(undefined), config });
  now.set(undefined, { version, config, stats: strays });
  counted.set(store, now);
  return selectSessions({ all: sessions, strays, settings: config, query });
}
