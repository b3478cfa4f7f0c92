import { createTurns } from "../../base/turns.ts";
import type { Store } from "../store.ts";
import { commitRequest } from "./commit.ts";
import { forgetPoints, learnPoint, listPoints } from "./compaction-points.ts";
import { readCut } from "./cuts.ts";
import { type Database, forbid, type Statement } from "./database.ts";
import { dumpSession, restoreSession } from "./dump.ts";
import { findStoredState } from "./find-stored-state.ts";
import { findSharers, forgetSessions } from "./forget.ts";
import { indexWaiting } from "./index-waiting.ts";
import { findNamed, findOlderSessions, findSessions, readDescendants, readTrails } from "./known-sessions.ts";
import { claimPing, observe, readLedgers, selectLedger, toLedger } from "./ledger.ts";
import { matchPassages } from "./match.ts";
import { readBranch, readFirstSeen, readOutline, unpackNodes } from "./nodes.ts";
import { findOriginal, isMuchText, readOriginals, writeOriginals } from "./originals.ts";
import { findTurn, findUnheld } from "./rewrites.ts";
import { findOlderRounds, parseRounds, selectOwnRounds, withdrawRounds, writeRounds } from "./rounds.ts";
import { listSessions, sessionsOfRun, setCompress, swapControls } from "./sessions.ts";
import { listHeld } from "./standings.ts";
import { SESSION_ID, Tenant, toKey } from "./tenant.ts";

/** A session may have been forgotten while a reply ran. */
const ifStored = (session: string) => forbid(`SELECT 1 WHERE ${SESSION_ID} IS NULL`, { session });

/** `indexSoon` is called when a commit has left text to be indexed that its caller will not see to. */
export function sqlStore(database: Database, name: string, indexSoon = () => {}): Store {
  const tenant = new Tenant(database, name);
  // Two runs for one session would each do the work, and one would then throw it away.
  const inTurn = createTurns();
  const writeTo = async (sessionId: string, batch: (session: string) => Statement[]) =>
    void (await tenant.write(batch(toKey(sessionId)), [toKey(sessionId)]));
  return {
    findStoredState: (query) => findStoredState(tenant, query),
    findSessions: (query) => findSessions(tenant, query),
    readTrails: (sessionIds) => readTrails(tenant, sessionIds),
    findNamed: (options) => findNamed(tenant, options),
    readFamily: (sessionIds) => readDescendants(tenant, sessionIds, true),
    findOlderSessions: (node) => findOlderSessions(tenant, node),
    findOlderRounds: (parents) => findOlderRounds(tenant, parents),
    readRounds: async (sessionId) => (await tenant.all(selectOwnRounds(toKey(sessionId)))).map(parseRounds),
    withdrawRounds: (sessionId, rounds, hashes) =>
      writeTo(sessionId, (session) => withdrawRounds(tenant.dialect, session, rounds, hashes)),
    listHeld: (sessionId, hashes) => listHeld(tenant, sessionId, hashes),
    findTurn: (options) => findTurn(tenant, options),
    findUnheld: (sessionId, hashes) => findUnheld(tenant, sessionId, hashes),
    readFirstSeen: (nodes) => readFirstSeen(tenant, nodes),
    async commit(commit) {
      const isStored = await commitRequest(tenant, commit);
      if (isStored && !commit.indexLater && isMuchText(commit.originals)) indexSoon();
      return isStored;
    },
    indexWaiting: (sessionId) => inTurn(sessionId, () => indexWaiting(tenant, toKey(sessionId))),
    keepOriginals: (sessionId, originals) =>
      writeTo(sessionId, (session) => [ifStored(session), ...writeOriginals(tenant.dialect, originals, session, true)]),
    learnPoint: (point) => learnPoint(tenant, point),
    points: () => listPoints(tenant),
    forgetPoints: () => forgetPoints(tenant),
    saveRounds: (all, sessionId) =>
      writeTo(sessionId, (session) => [ifStored(session), ...all.map((rounds) => writeRounds(rounds, session))]),
    observe: (options) => observe(tenant, options),
    claimPing: (claim) => claimPing(tenant, claim),
    match: (options) => matchPassages(tenant, options),
    readOriginals: (ids) => readOriginals(tenant, ids),
    findOriginal: (prefix, sessionIds) => findOriginal(tenant, prefix, sessionIds),
    sessions: (of) => listSessions(tenant, of),
    withSubAgents: async (sessionIds) => (await readDescendants(tenant, sessionIds)).map(({ id }) => id),
    sessionsOfRun: (run) => sessionsOfRun(tenant, run),
    ledger: async (sessionId) =>
      toLedger(...(await tenant.read(selectLedger(sessionId === undefined ? undefined : toKey(sessionId))))),
    ledgers: (sessionIds) => readLedgers(tenant, sessionIds),
    branch: (node) => readBranch(tenant, node),
    outline: (of) => readOutline(tenant, of),
    unpack: (nodes) => unpackNodes(tenant, nodes),
    readCut: (id) => readCut(tenant, id),
    flagCompress: ({ sessionId, focus }) => writeTo(sessionId, (session) => [setCompress(session, { focus })]),
    setControls: (sessionId, change) => swapControls(tenant, sessionId, change),
    dump: (sessionId) => dumpSession(tenant, sessionId),
    restore: (dump) => restoreSession(tenant, dump),
    forget: (sessionIds, also) => forgetSessions(tenant, sessionIds.map(toKey), also?.user),
    findSharers: (sessionIds) => findSharers(tenant, sessionIds),
    close: () => database.close(),
  };
}
