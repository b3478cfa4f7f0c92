import type { Store } from "../store.ts";
import { commitRequest } from "./commit.ts";
import { readCut } from "./cuts.ts";
import { type Database, forbid, type Statement } from "./database.ts";
import { dumpSession, restoreSession } from "./dump.ts";
import { findPast } from "./find-past.ts";
import { forgetSessions } from "./forget.ts";
import { ledgerOf, observe, readLedgers, selectLedger } from "./ledger.ts";
import { matchPassages } from "./match.ts";
import { readBranch, readOutline, timesOf, unpackNodes } from "./nodes.ts";
import { findOriginal, readOriginals } from "./originals.ts";
import { writeRounds } from "./rounds.ts";
import { listSessions, listSubAgents, sessionsOfRun, setCompress } from "./sessions.ts";
import { keyOf, SESSION_ID, Tenant } from "./tenant.ts";

export function sqlStore(database: Database, name: string): Store {
  const tenant = new Tenant(database, name);
  const writeTo = async (sessionId: string, batch: (session: string) => Statement[]) =>
    void (await tenant.write(batch(keyOf(sessionId)), [keyOf(sessionId)]));
  return {
    findPast: (query) => findPast(tenant, query),
    timesOf: (nodes) => timesOf(tenant, nodes),
    commit: (commit) => commitRequest(tenant, commit),
    saveRounds: (all, sessionId) =>
      writeTo(sessionId, (session) => [
        // It may have been forgotten while the reply ran.
        forbid(`SELECT 1 WHERE ${SESSION_ID} IS NULL`, { session }),
        ...all.map((rounds) => writeRounds(rounds, session)),
      ]),
    observe: (options) => observe(tenant, options),
    match: (options) => matchPassages(tenant, options),
    readOriginals: (ids) => readOriginals(tenant, ids),
    findOriginal: (prefix) => findOriginal(tenant, prefix),
    sessions: () => listSessions(tenant),
    subAgents: (sessionIds) => listSubAgents(tenant, sessionIds),
    sessionsOfRun: (run) => sessionsOfRun(tenant, run),
    ledger: async (sessionId) =>
      ledgerOf(...(await tenant.read(selectLedger(sessionId === undefined ? undefined : keyOf(sessionId))))),
    ledgers: (sessionIds) => readLedgers(tenant, sessionIds),
    branch: (node) => readBranch(tenant, node),
    outline: (of) => readOutline(tenant, of),
    unpack: (nodes) => unpackNodes(tenant, nodes),
    readCut: (id) => readCut(tenant, id),
    flagCompress: ({ sessionId, focus }) => writeTo(sessionId, (session) => [setCompress(session, { focus })]),
    dump: (sessionId) => dumpSession(tenant, sessionId),
    restore: (dump) => restoreSession(tenant, dump),
    forget: (sessionIds) => forgetSessions(tenant, sessionIds.map(keyOf)),
    close: () => database.close(),
  };
}
