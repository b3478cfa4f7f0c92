import { groupBy } from "../../util/lists.ts";
import type { Bill, SessionDump } from "../rows.ts";
import { type CutRow, chainFrom, insertCut, toStoredCut } from "./cuts.ts";
import { sql } from "./database.ts";
import { inTheSession, ORIGINAL_IDS } from "./id-ranges.ts";
import { insertBill, insertView, selectLedger, toLedger } from "./ledger.ts";
import { OWN_NODES, selectNodes, toStoredNode, writeNodes } from "./nodes.ts";
import { type OriginalRow, SELECT_ORIGINALS, toStoredOriginal, writeOriginals } from "./originals.ts";
import { RECORD_COLUMNS, type RecordRow, toStoredRecord, writeRecord } from "./records.ts";
import { parseRounds, writeRounds } from "./rounds.ts";
import { joinRun, SELECT_SESSIONS, type SessionRow, setControls, toSessionState, writeSession } from "./sessions.ts";
import { SESSION_ID, type Tenant, THE_SESSION, toKey, toText } from "./tenant.ts";

const OWN_RECORDS = `FROM records WHERE tenant = @tenant AND node IN (SELECT hash ${OWN_NODES})`;

export async function dumpSession(tenant: Tenant, sessionId: string): Promise<SessionDump | undefined> {
  const values = { session: toKey(sessionId), known: "" };
  const [[row], nodes, originals, cuts, records, rounds, runs, views, bills] = await tenant.read([
    sql<SessionRow>(`${SELECT_SESSIONS} WHERE ${THE_SESSION}`, values),
    selectNodes(values.session),
    sql<OriginalRow>(`${SELECT_ORIGINALS} AND held.id ${inTheSession(ORIGINAL_IDS)} ORDER BY held.id`, values),
    sql<CutRow>(
      `${chainFrom(`SELECT cut FROM views WHERE session = ${SESSION_ID} UNION SELECT cut ${OWN_RECORDS}`)} ORDER BY id`,
      values,
    ),
    sql<RecordRow>(`SELECT ${RECORD_COLUMNS} ${OWN_RECORDS} ORDER BY node`, values),
    sql<{ body: string }>(
      "SELECT body FROM rounds WHERE tenant = @tenant AND session = @session ORDER BY parent, key",
      values,
    ),
    sql<{ run: string }>(`SELECT run FROM run_sessions WHERE session = ${SESSION_ID} ORDER BY run`, values),
    ...selectLedger(values.session),
  ]);
  return (
    row && {
      session: toSessionState(row),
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

export async function restoreSession(tenant: Tenant, dump: SessionDump): Promise<void> {
  const session = toKey(dump.session.id);
  const { bills } = toLedger(...(await tenant.read(selectLedger(session))));
  const batch = [
    ...writeSession(dump.session, { onlyIfNewer: true }),
    ...(dump.session.controls ? [setControls(session, dump.session.controls, { onlyIfUnset: true })] : []),
    ...dump.runs.map((run) => joinRun(run, session)),
    ...writeOriginals(tenant.dialect, dump.originals, session),
    ...writeNodes(tenant.dialect, dump.nodes, session),
    ...dump.cuts.map(insertCut),
    ...dump.records.map((record) => writeRecord(record, "keep")),
    ...dump.rounds.map((rounds) => writeRounds(rounds, session)),
    ...dump.views.map((view) => insertView(view, session)),
    ...billsBeyond(bills, dump.bills).map((bill) => insertBill(bill, session)),
  ];
  await tenant.write(batch, [session]);
}

/** A bill has no id, and a retry can cost the same as its first try, so equal ones are counted. */
function billsBeyond(held: Bill[], given: Bill[]): Bill[] {
  const billKey = (bill: Bill) => toText([bill.view, bill.at, bill.promptTokens, bill.outputTokens]);
  const unmatched = groupBy(held, billKey);
  return given.filter((bill) => !unmatched.get(billKey(bill))?.pop());
}
