import { createTurns } from "../../base/turns.ts";
import type { HiddenRounds, StoredOriginal } from "../rows.ts";
import type { Commit } from "../store.ts";
import { commitRequest } from "./commit.ts";
import { forgetPoints, learnPoint, points } from "./compaction-points.ts";
import { readCut } from "./cuts.ts";
import { type Database, forbid, type Statement } from "./database.ts";
import { dumpSession, restoreSession } from "./dump.ts";
import { findStoredState } from "./find-stored-state.ts";
import { findSharers, forget } from "./forget.ts";
import { indexWaiting } from "./index-waiting.ts";
import {
  findHandedTo,
  findInFolder,
  findNamed,
  findOlderSessions,
  findSessions,
  readDescendants,
  readTrails,
} from "./known-sessions.ts";
import { claimPing, ledger, ledgers, observe } from "./ledger.ts";
import { match } from "./match.ts";
import { readBranch, readFirstSeen, readOutline, unpackNodes } from "./nodes.ts";
import { findOriginal, isMuchText, readOriginals, writeOriginals } from "./originals.ts";
import { findTurn, findUnheld } from "./rewrites.ts";
import { findOlderRounds, readRounds, withdrawRounds, writeRounds } from "./rounds.ts";
import { flagCompress, listSessions, sessionsOfRun, swapControls } from "./sessions.ts";
import { listHeld } from "./standings.ts";
import { SESSION_ID, Tenant, toKey } from "./tenant.ts";

/** A session may have been forgotten while a reply ran. */
async function writeIfStored(tenant: Tenant, sessionId: string, batch: (session: string) => Statement[]) {
  const session = toKey(sessionId);
  await tenant.write([forbid(`SELECT 1 WHERE ${SESSION_ID} IS NULL`, { session }), ...batch(session)], [session]);
}

/** Each is a method of the store, which fills in the first parameter. */
const CALLS = {
  findStoredState,
  /** The user's sessions under a label, or else the unlabelled ones that ended on a path. */
  findSessions,
  readTrails,
  findInFolder,
  /** The user's sessions with this label, and then anyone's session with this id. */
  findNamed,
  findHandedTo,
  /** These sessions, those that started them, and the sub-agents of all those. */
  readFamily: (tenant: Tenant, sessionIds: string[]) => readDescendants(tenant, sessionIds, true),
  /** The unlabelled sessions of formats 1 and 2 that hold this node, and their hidden rounds under these parents. */
  findOlderSessions,
  findOlderRounds,
  readRounds,
  /** Deletes the rounds, and marks these originals as foreign. */
  withdrawRounds,
  /** All of a session's originals, or those with these hashes. */
  listHeld,
  /** The session's latest request whose newest turn had the first of these keys to match, or else its latest. */
  findTurn,
  /** Those of these originals' hashes that the session does not hold. */
  findUnheld,
  /** When each node was first seen, for as many of them as are stored. */
  readFirstSeen,
  /** Adds originals to a session, if it exists, without any message that holds them. */
  keepOriginals: (tenant: Tenant, sessionId: string, originals: StoredOriginal[]) =>
    writeIfStored(tenant, sessionId, (session) => writeOriginals(tenant.dialect, originals, session, true)),
  learnPoint,
  points,
  forgetPoints,
  saveRounds: (tenant: Tenant, all: HiddenRounds[], sessionId: string) =>
    writeIfStored(tenant, sessionId, (session) => all.map((rounds) => writeRounds(rounds, session))),
  /** Without a `calibration` it only records the bill. */
  observe,
  /** Notes that a view is about to be pinged. False where the session has gone on, or another replica has just pinged it. */
  claimPing,

  /**
   * The newest matches of each probe. Without `sessionIds` it reaches every session, and bounds its work, so that a
   * large store is no slower than a small one.
   */
  match,
  readOriginals,
  /** As the first of these sessions holds it, or of any where they are unset. One that still has it in use comes first. */
  findOriginal,

  /** The latest first: all of them, or one end user's. */
  sessions: listSessions,
  /** The ids of those of these sessions that exist, and of their sub-agents at any depth. */
  withSubAgents: async (tenant: Tenant, ids: string[]) => (await readDescendants(tenant, ids)).map(({ id }) => id),
  /** The ids of the sessions that were seen under a run. */
  sessionsOfRun,
  /** Without a session, the bills that belong to none that is listed. */
  ledger,
  /** The ledger of each of these sessions, by its id, in one round trip. */
  ledgers,
  /** The client's own objects, for each node from the first to this one. */
  branch: readBranch,
  /** A session's nodes on all its branches, each after its parent. */
  outline: readOutline,
  /** The client's own objects for each of these nodes. */
  unpack: unpackNodes,
  readCut,
  /** Has the session's next main request compact it. */
  flagCompress,
  /** False where the session's controls are no longer `from`. */
  setControls: swapControls,

  dump: dumpSession,
  /** Adds what the store lacks, so a second time changes nothing. */
  restore: restoreSession,
  /** Deletes the sessions' text, but for what another session holds, and gives the space back. */
  forget,
  /** The other sessions that hold texts of these, those with the most first. System prompts do not count. */
  findSharers,
};

/** One tenant's data. A method that cannot reach the data rejects with a `store_unavailable` error. */
export type Store = ReturnType<typeof sqlStore>;

/** `indexSoon` is called when a commit has left text to be indexed that its caller will not see to. */
export function sqlStore(database: Database, name: string, indexSoon: (sessionId: string) => void = () => {}) {
  const tenant = new Tenant(database, name);
  // Two runs for one session would each do the work, and one would then throw it away.
  const inTurn = createTurns();
  return {
    ...tenant.bind(CALLS),
    /** False where what it assumes no longer holds, as after a parallel request or a `forget`. Nothing is written then. */
    async commit(commit: Commit) {
      const isStored = await commitRequest(tenant, commit);
      if (isStored && !commit.indexLater && isMuchText(commit.originals)) indexSoon(commit.session.id);
      return isStored;
    },
    /** Indexes, in short steps, the session's originals that were committed with `indexLater`. */
    indexWaiting: (sessionId: string) => inTurn(sessionId, () => indexWaiting(tenant, toKey(sessionId))),
    /** Closes the database, for every tenant. */
    close: () => database.close(),
  };
}
