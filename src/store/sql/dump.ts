import { groupBy } from "../../util/lists.ts";
import type { Bill, SessionDump } from "../rows.ts";
import { type CutRow, chainFrom, insertCut, storedCutOf } from "./cuts.ts";
import { sql } from "./database.ts";
import { inTheSession, ORIGINAL_IDS } from "./id-ranges.ts";
import { insertBill, insertView, ledgerOf, selectLedger } from "./ledger.ts";
import { nodeOf, OWN_NODES, selectNodes, writeNodes } from "./nodes.ts";
import { type OriginalRow, originalOf, SELECT_ORIGINALS, writeOriginals } from "./originals.ts";
import { RECORD_COLUMNS, type RecordRow, storedRecordOf, writeRecord } from "./records.ts";
import { roundsOf, writeRounds } from "./rounds.ts";
import { joinRun, SELECT_SESSIONS, type SessionRow, sessionOf, writeSession } from "./sessions.ts";
import { keyOf, SESSION_ID, type Tenant, THE_SESSION, toText } from "./tenant.ts";

const OWN_RECORDS = `FROM records WHERE tenant = @tenant AND node IN (SELECT hash ${OWN_NODES})`;

export async function dumpSession(tenant: Tenant, sessionId: string): Promise<SessionDump | undefined> {
  const values = { session: keyOf(sessionId), known: "" };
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
      session: sessionOf(row),
      nodes: nodes.map(nodeOf),
      originals: originals.map(originalOf),
      cuts: cuts.map(storedCutOf),
      records: records.map(storedRecordOf),
      rounds: rounds.map(roundsOf),
      runs: runs.map(({ run }) => run),
      ...ledgerOf(views, bills),
    }
  );
}

export async function restoreSession(tenant: Tenant, dump: SessionDump): Promise<void> {
  const session = keyOf(dump.session.id);
  const { bills } = ledgerOf(...(await tenant.read(selectLedger(session))));
  const batch = [
    ...writeSession(dump.session, { onlyIfNewer: true }),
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
  const textOf = (bill: Bill) => toText([bill.view, bill.at, bill.promptTokens, bill.outputTokens]);
  const unmatched = groupBy(held, textOf);
  return given.filter((bill) => !unmatched.get(textOf(bill))?.pop());
}
