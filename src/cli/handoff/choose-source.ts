import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { cannotRead, loadRecords, NO_MESSAGES, parseLogs, reading, sourcesIn } from "../../agents/logs/read-log.ts";
import { notFound, refuse } from "../../base/errors.ts";
import { utc } from "../../base/figures.ts";
import { stripControlCodes } from "../../base/log-line.ts";
import { oneLine, plural } from "../../base/text.ts";
import { toListed } from "../../store/list-session.ts";
import type { Store } from "../../store/store.ts";
import { listSessions } from "../describe-sessions.ts";
import { findSession } from "../find-session.ts";
import { indent, tell, warn } from "../output.ts";
import { type FoundSession, findSessionsHere, toLoggedSession, withStoredTwin } from "../sessions-here.ts";

const MOST_OTHERS = 9;

const here = () => ({ env: process.env, cwd: process.cwd(), home: homedir() });

/** A conversation with no reply, such as a lone `/clear`, has no work to hand over. */
const hasWork = ({ session, logged }: FoundSession) => (logged ? logged.log.calls.length > 0 : session.messages > 1);

async function findInFile(store: Store, file: string): Promise<FoundSession> {
  const logs = sourcesIn(file).flatMap((source) =>
    reading(source, () => parseLogs(loadRecords(source, warn)).map((log) => ({ log, source }))),
  );
  const [first, ...more] = logs;
  if (!first) throw cannotRead({ file }, NO_MESSAGES);
  if (more.length)
    throw refuse(`${file} holds ${logs.length} sessions; run handoff in a session's folder, which lists their ids`);
  return withStoredTwin(toLoggedSession(first.log, first.source, process.cwd()), await store.sessions());
}

/** A stored session is looked for in its own folder's logs too, as only a log has its last reply. */
async function findById(store: Store, given: string): Promise<FoundSession> {
  const sessions = await store.sessions();
  const isStored = sessions.some(({ id }) => id.startsWith(given)) || given === "latest";
  const stored = isStored ? await findSession(store, given) : undefined;
  const found = findSessionsHere({ ...here(), cwd: stored?.folder ?? process.cwd() }, { sessions, skip() {} });
  if (stored) return found.find(({ session }) => session.id === stored.id) ?? { session: stored, stored };
  const [one, ...more] = found.filter(({ session }) => session.id.startsWith(given));
  if (more.length) throw notFound(`${more.length + 1} sessions of this folder start with ${given}`);
  if (!one) throw notFound(`no file, stored session or session of this folder is named ${given}`);
  return one;
}

async function findLatest(store: Store): Promise<{ found: FoundSession; others: FoundSession[] }> {
  const skipped: string[] = [];
  const skip = (why: string) => skipped.push(why);
  const all = findSessionsHere(here(), { sessions: await store.sessions(), most: MOST_OTHERS + 1, skip });
  if (skipped.length) tell(`left out ${plural(skipped.length, "log")}, first: ${skipped[0]}`);
  const found = all.find(hasWork) ?? all[0];
  if (!found)
    throw notFound(
      `no session of ${process.cwd()} is in the store or in an agent's logs; run handoff in the project's folder, or name a session or a log`,
    );
  return { found, others: all.filter((one) => one !== found) };
}

/** The session that the user means. It says which on stderr, as the hand-over may go to stdout. */
export async function chooseSource(store: Store, given: string | undefined): Promise<FoundSession> {
  if (given === "") throw refuse("the session's id is empty");
  const { found, others = [] } =
    given === undefined
      ? await findLatest(store)
      : { found: await (existsSync(given) ? findInFile : findById)(store, given), others: [] };
  const { id, agent, updatedAt, title } = found.session;
  tell(`handing over ${id}${agent ? ` of ${agent}` : ""}, last used ${utc(updatedAt)} UTC: ${oneLine(title, 60)}`);
  if (others.length) {
    tell('for another session of this folder, give the start of its id, as in "leantail handoff ID":');
    const table = listSessions(
      others.map(({ session }) => toListed(session)),
      { withProject: false },
    );
    process.stderr.write(`${indent(stripControlCodes(table))}\n`);
  }
  return found;
}
