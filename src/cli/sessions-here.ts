import { isAbsolute } from "node:path";
import type { Where } from "../agents/agent.ts";
import { agentOfLog } from "../agents/index.ts";
import { findLogs, usualPlaces } from "../agents/logs/find-logs.ts";
import { identifyLog, type Log, type LogSource, loadRecords, parseLogs, reading } from "../agents/logs/read-log.ts";
import { readOpeningRecords } from "../agents/logs/read-records.ts";
import { buildRequest, type Origin } from "../agents/logs/recording.ts";
import { CONVENTIONS } from "../agents/traits.ts";
import { errorMessage } from "../base/errors.ts";
import { toRealPath } from "../base/links.ts";
import { sha256 } from "../core/transcript/hash.ts";
import { dumpOfRequest } from "../engine/archive/dump-of-request.ts";
import type { SessionDump, SessionState } from "../store/rows.ts";
import type { Session } from "../store/store.ts";

/** A request is stored a little after its agent has logged it. */
export const SETTLING_MS = 60_000;
const SAME_START_MS = 15_000;

/** A session in an agent's log, as the store would hold it. It has the agent's own id, where the log gives one. */
export interface LoggedSession {
  source: LogSource;
  log: Log;
  dump: SessionDump;
}

/** One conversation, which may be in the store, in a log, or in both. `session` is the later of the two. */
export interface FoundSession {
  session: SessionState;
  stored?: Session;
  logged?: LoggedSession;
}

/** A hash can only be tried against a folder, which is `cwd`. */
const nameFolder = ({ folder, folderHash }: Origin, cwd: string) =>
  folder || [cwd, toRealPath(cwd)].find((one) => folderHash && sha256(one) === folderHash);

/** A log's session, with the agent that wrote it and the folder that its own records name. */
export const withOrigin = (dump: SessionDump, { format, origin }: Log, cwd: string): SessionDump => ({
  ...dump,
  session: { ...dump.session, agent: agentOfLog(format), folder: nameFolder(origin, cwd) ?? dump.session.folder },
});

export function toLoggedSession(log: Log, source: LogSource, cwd: string): LoggedSession {
  const { wire: format, times, origin } = log;
  const dump = dumpOfRequest({
    format,
    request: buildRequest(log),
    times,
    conventions: CONVENTIONS,
    // A sub-agent's log may carry its parent's id.
    sessionId: (!origin.isSubAgent && origin.id) || undefined,
    undatedAt: Math.round(source.at),
  });
  return { source, log, dump: withOrigin(dump, log, cwd) };
}

/** Some agents send no id with their requests. */
const beganAlike = (one: SessionState, other: SessionState) =>
  (["agent", "folder", "title"] as const).every((key) => one[key] && one[key] === other[key]) &&
  Math.abs(one.createdAt - other.createdAt) < SAME_START_MS;

/** Joins a log's session to the stored one that is the same conversation, if there is one. */
export function withStoredTwin(logged: LoggedSession, sessions: Session[]): FoundSession {
  const { session } = logged.dump;
  const own = sessions.filter(({ user }) => user === undefined);
  const alike = own.filter((one) => one.label === undefined && beganAlike(one, session));
  const stored =
    own.find(({ id, label }) => (label ?? id) === session.id) ?? (alike.length === 1 ? alike[0] : undefined);
  const later = stored && stored.updatedAt > session.updatedAt ? stored : session;
  return { session: { ...later, id: stored?.id ?? session.id }, stored, logged };
}

/** The sessions in a log that are of this folder. Most logs name theirs in their first lines, and the others' are read no further. */
function readIfHere(source: LogSource, cwd: string, isHere: (folder?: string) => boolean): LoggedSession[] {
  const isElsewhere = (origin: Origin = {}) => (origin.folder || origin.folderHash) && !isHere(nameFolder(origin, cwd));
  const opening = source.session === undefined ? readOpeningRecords(source.file) : [];
  if (isElsewhere(identifyLog(opening)?.reader.readOrigin?.(opening))) return [];
  return parseLogs(loadRecords(source, () => {}))
    .filter(({ origin }) => !origin.isSubAgent && !isElsewhere(origin))
    .map((log) => toLoggedSession(log, source, cwd))
    .filter(({ dump }) => isHere(dump.session.folder));
}

/**
 * The user's sessions in the folder `where.cwd`, the latest first: those among `sessions`, which are the store's, and those
 * in the agents' logs. A session's folder is the one that its host stated. Sub-agents and end users' sessions are left out.
 * With `most`, only so many are given, and older logs are not read. `skip` is told of each log that cannot be read.
 */
export function findSessionsHere(
  where: Where,
  { sessions, most = Infinity, skip }: { sessions: Session[]; most?: number; skip(why: string): void },
): FoundSession[] {
  const here = toRealPath(where.cwd);
  const isHere = (folder = "") => isAbsolute(folder) && toRealPath(folder) === here;
  const own = sessions.filter(
    ({ parent, user, folder }) => parent === undefined && user === undefined && isHere(folder),
  );
  const found = new Map(own.map((stored): [string, FoundSession] => [stored.id, { session: stored, stored }]));
  const latestFirst = () => [...found.values()].sort((a, b) => b.session.updatedAt - a.session.updatedAt);

  const sources = usualPlaces(where).flatMap((place) => findLogs(place, skip));
  for (const source of sources.sort((a, b) => b.at - a.at)) {
    // A log's last message is no later than its last write.
    if (source.at < (latestFirst()[most - 1]?.session.updatedAt ?? 0) - SETTLING_MS) break;
    try {
      for (const logged of reading(source, () => readIfHere(source, where.cwd, isHere))) {
        const one = withStoredTwin(logged, sessions);
        if (!found.get(one.session.id)?.logged) found.set(one.session.id, one);
      }
    } catch (error) {
      skip(errorMessage(error));
    }
  }
  return latestFirst().slice(0, most);
}
