import type { Store } from "../store.ts";
import { Connection } from "./connection.ts";
import { forgetSession } from "./forget.ts";
import { matchOriginals } from "./match.ts";
import { findOriginal, readOriginal } from "./originals.ts";
import { findPast, findRecord, timesOf, writeRequest, writeUsage } from "./requests.ts";
import { readRounds, writeRounds } from "./rounds.ts";
import { flagCompress, listSessions, listViews, readTranscript, sessionsOfRun } from "./sessions.ts";

export async function openSqliteStore(path: string, tenant: string): Promise<Store> {
  const db = await Connection.open(path, tenant);
  return {
    findPast: (options) => db.read(() => findPast(db, options)),
    findRecord: (nodes) => db.read(() => findRecord(db, nodes)?.record),
    findRounds: (parents) => db.read(() => readRounds(db, parents)),
    saveRounds: (rounds, sessionId) => db.write(() => writeRounds(db, rounds, sessionId)),
    timesOf: (nodes) => db.read(() => timesOf(db, nodes)),
    commit: (commit) => db.write(() => writeRequest(db, commit)),
    observe: (options) => db.write(() => writeUsage(db, options)),
    match: (options) => db.read(() => matchOriginals(db, options)),
    readOriginal: (id) => db.read(() => readOriginal(db, id)),
    findOriginal: (prefix) => db.read(() => findOriginal(db, prefix)),
    sessions: () => db.read(() => listSessions(db)),
    sessionsOfRun: (run) => db.read(() => sessionsOfRun(db, run)),
    views: (sessionId) => db.read(() => listViews(db, sessionId)),
    flagCompress: (options) => db.write(() => flagCompress(db, options)),
    transcript: (sessionId) => db.read(() => readTranscript(db, sessionId)),
    async forget(sessionId) {
      await db.maintain("secure_delete = ON");
      const found = await db.write(() => forgetSession(db, sessionId));
      await db.maintain("incremental_vacuum", "wal_checkpoint(TRUNCATE)");
      return found;
    },
    close: async () => db.close(),
  };
}
