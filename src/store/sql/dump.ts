import { refuse } from "../../base/errors.ts";
import { groupBy } from "../../base/lists.ts";
import { upgradeDump } from "../older-formats.ts";
import { type Bill, type SessionDump, trailSchema } from "../rows.ts";
import { type CutRow, chainFrom, insertCut, toStoredCut } from "./cuts.ts";
import { sql } from "./database.ts";
import { indexWaiting } from "./index-waiting.ts";
import { insertBill, insertView, selectLedger, toLedger } from "./ledger.ts";
import { type NodeRow, OWN_NODES, toStoredNode, writeNodes } from "./nodes.ts";
import { isMuchText, type OriginalRow, SELECT_ORIGINALS, toStoredOriginal, writeOriginals } from "./originals.ts";
import { RECORD_COLUMNS, type RecordRow, toStoredRecord, writeRecord } from "./records.ts";
import { parseRounds, selectOwnRounds, writeRounds } from "./rounds.ts";
import { joinRun, SELECT_SESSIONS, type SessionRow, setControls, toSessionState, writeSession } from "./sessions.ts";
import {
  inTheSession,
  ORIGINAL_IDS,
  RECORDS_TENANT,
  SESSION_ID,
  type Tenant,
  THE_SESSION,
  toKey,
  toText,
} from "./tenant.ts";
import { joinSketches, selectSketches, writeTrail } from "./trails.ts";

const OWN_RECORDS = `FROM records WHERE tenant = ${RECORDS_TENANT} AND node IN (SELECT hash ${OWN_NODES})`;

export async function dumpSession(tenant: Tenant, sessionId: string): Promise<SessionDump | undefined> {
  const values = { session: toKey(sessionId), known: "" };
  const [[row], [trail], sketches, nodes, originals, cuts, records, rounds, runs, views, bills] = await tenant.read([
    sql<SessionRow>(`${SELECT_SESSIONS} WHERE ${THE_SESSION}`, values),
    sql<{ ending: string }>(`SELECT ending FROM trails WHERE session = ${SESSION_ID}`, values),
    selectSketches(values.session),
    sql<NodeRow>(`SELECT hash, parent, at, body ${OWN_NODES} ORDER BY nodes.id`, values),
    sql<OriginalRow>(`${SELECT_ORIGINALS} AND held.id ${inTheSession(ORIGINAL_IDS)} ORDER BY held.id`, values),
    sql<CutRow>(
      `${chainFrom(`SELECT cut FROM views WHERE session = ${SESSION_ID} UNION SELECT cut ${OWN_RECORDS}`)} ORDER BY id`,
      values,
    ),
    sql<RecordRow>(`SELECT ${RECORD_COLUMNS} ${OWN_RECORDS} ORDER BY node`, values),
    selectOwnRounds(values.session),
    sql<{ run: string }>(`SELECT run FROM run_sessions WHERE session = ${SESSION_ID} ORDER BY run`, values),
    ...selectLedger(values.session),
  ]);
  return (
    row && {
      session: toSessionState(row),
      ...(trail && { trail: trailSchema.parse({ ...JSON.parse(trail.ending), sketches: joinSketches(sketches) }) }),
      nodes: nodes.map(toStoredNode),
      originals: originals.map(toStoredOriginal),
      cuts: cuts.map(toStoredCut),
      records: records.map(toStoredRecord),
      rounds: rounds.map(parseRounds),
      runs: runs.map(({ run }) => run),
      ...toLedger(views, bills),
    }
  );
}

export async function restoreSession(tenant: Tenant, given: SessionDump): Promise<void> {
  const dump = upgradeDump(given);
  const { id, label, user } = dump.session;
  const session = toKey(id);
  const [[row], ...ledger] = await tenant.read([
    sql<SessionRow>(`${SELECT_SESSIONS} WHERE ${THE_SESSION}`, { session }),
    ...selectLedger(session),
  ]);
  const present = row && toSessionState(row);
  if (present && (present.label !== label || present.user !== user))
    throw refuse(`the id ${id} is that of another user's or another label's session here`);
  const { bills } = toLedger(...ledger);
  const batch = [
    ...writeSession(dump.session, { onlyIfNewer: true }),
    ...(dump.session.controls ? [setControls(session, dump.session.controls, { onlyIfUnset: true })] : []),
    ...(dump.trail ? writeTrail(dump.session, dump.trail) : []),
    ...dump.runs.map((run) => joinRun(run, session)),
    ...writeOriginals(tenant.dialect, dump.originals, session),
    ...writeNodes(tenant.dialect, dump.nodes, session),
    ...dump.cuts.map(insertCut),
    ...dump.records.map((record) => writeRecord(record, session, "keep")),
    ...dump.rounds.map((rounds) => writeRounds(rounds, session)),
    ...dump.views.map((view) => insertView(view, session)),
    ...billsBeyond(bills, dump.bills).map((bill) => insertBill(bill, session)),
  ];
  await tenant.write(batch, [session]);
  if (isMuchText(dump.originals)) await indexWaiting(tenant, session);
}

/** A bill has no id, and a retry can cost the same as its first try, so equal ones are counted. */
function billsBeyond(held: Bill[], given: Bill[]): Bill[] {
  const billKey = (bill: Bill) => toText([bill.view, bill.at, bill.promptTokens, bill.outputTokens]);
  const unmatched = groupBy(held, billKey);
  return given.filter((bill) => !unmatched.get(billKey(bill))?.pop());
}
