import { homedir } from "node:os";
import { openStore } from "../store/open-store.ts";
import type { SessionDump } from "../store/rows.ts";
import type { Store } from "../store/store.ts";
import { warn } from "./output.ts";
import { type FoundSession, findSessionsHere } from "./sessions-here.ts";

/** The sessions of this folder, and a store that holds their text. */
export interface ArchiveHere {
  store: Store;
  sessionIds: string[];
  found: FoundSession[];
  /** The agent of each session, where that is known. */
  agents: Map<string, string | undefined>;
}

const ONLY_TEXT = { trail: undefined, cuts: [], records: [], rounds: [], runs: [], views: [], bills: [] };

/**
 * Reads this folder's sessions from the store and the agents' logs. Where there are logs, all go into one store in memory,
 * so that they are ranked together and the user's store gains nothing. Those that are not `isWanted` are left out of it.
 */
export async function withArchiveHere<T>(
  store: Store,
  work: (archive: ArchiveHere) => Promise<T>,
  isWanted: (dump: SessionDump) => boolean = () => true,
): Promise<T> {
  const sessions = await store.sessions();
  const found = findSessionsHere({ env: process.env, home: homedir(), cwd: process.cwd() }, { sessions, skip: warn });
  const storedIds = await store.withSubAgents(found.flatMap(({ stored }) => stored?.id ?? []));
  const sessionIds = [...new Set([...storedIds, ...found.map(({ session }) => session.id)])];
  const named = [...sessions, ...found.map(({ session }) => session)].filter(({ agent }) => agent);
  const about = { sessionIds, found, agents: new Map(named.map(({ id, agent }) => [id, agent])) };
  if (!found.some(({ logged }) => logged)) return work({ store, ...about });

  const temporary = await openStore(":memory:");
  async function add(dump?: SessionDump) {
    if (dump && isWanted(dump)) await temporary.restore({ ...dump, ...ONLY_TEXT });
  }
  try {
    // The store's copy goes first, as it knows what was taken back.
    for (const id of storedIds) await add(await store.dump(id));
    for (const { stored, logged } of found)
      await add(logged && { ...logged.dump, session: stored ?? logged.dump.session });
    return await work({ store: temporary, ...about });
  } finally {
    await temporary.close();
  }
}
