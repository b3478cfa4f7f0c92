import type { SessionDump } from "../../store/rows.ts";
import type { Store } from "../../store/store.ts";

/** A log that has grown since it was imported goes into the same session. An export keeps its id. */
export async function joinEarlierImport(store: Store, dump: SessionDump): Promise<SessionDump> {
  const { session, trail, nodes, originals, views } = dump;
  if (!trail || views.length || session.label !== undefined || session.user !== undefined) return dump;
  const firstReply = originals.find(({ kind }) => kind === "assistant" || kind === "call");
  const holders =
    firstReply &&
    (await store.findSessions({ credential: "", hashes: [firstReply.hash], at: { system: "", tips: [] } })).holders;
  const ids = [...(holders?.values() ?? [])].flat().map(({ id }) => id);
  const path = new Set(nodes.map(({ hash }) => hash));
  // A session that a client is using has that client's credential, and is left to it.
  const earlier = (await store.readTrails(ids)).find(
    (one) => one.label === undefined && !one.credential && path.has(one.head),
  );
  return earlier
    ? { ...dump, session: { ...session, id: earlier.id }, trail: { ...trail, line: earlier.trail.line } }
    : dump;
}
