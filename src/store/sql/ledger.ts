import { groupBy } from "../../base/lists.ts";
import type { Observed } from "../../core/policy/record.ts";
import type { Bill, Ledger, SentView } from "../rows.ts";
import { forbid, type Statement, sql } from "./database.ts";
import { RECORDS_TENANT, SESSION_ID, type Tenant, THE_SESSION, toKey, toText } from "./tenant.ts";

const ofView = (column: string) => `(SELECT ${column} FROM views WHERE tenant = @tenant AND id = @view)`;

export function insertView({ id, at, lastNode, lastReplyNode, cut, ...rest }: SentView, session: string): Statement {
  return sql(
    `INSERT INTO views (tenant, id, session, last_node, last_reply_node, cut, at, turn_key, body)
     VALUES (@tenant, @id, ${SESSION_ID}, @lastNode, @lastReplyNode, @cut, @at, @turnKey, @body) ON CONFLICT DO NOTHING`,
    { id, session, lastNode, lastReplyNode, cut, at: Math.round(at), turnKey: rest.turnKey, body: toText(rest) },
  );
}

/** A bill goes by its session's key, since a side request may come before the session's first. */
export function insertBill(
  { view, at, model, ping, longWriteTokens, tier, ...usage }: Bill,
  session: string,
): Statement {
  return sql(
    `INSERT INTO bills (tenant, session, view, at, model, prompt, cache_read, cache_write, long_write, output, ping, tier)
     VALUES (@tenant, @session, @view, @at, @model, @promptTokens, @cacheReadTokens, @cacheWriteTokens, @longWriteTokens, @outputTokens, @ping, @tier)`,
    {
      ...usage,
      longWriteTokens,
      tier,
      session,
      view,
      at: Math.round(at),
      model: toText(model),
      ping: ping ? 1 : undefined,
    },
  );
}

export async function observe(
  tenant: Tenant,
  options: { sessionId: string; bill: Bill; calibration?: number; observed?: Observed },
): Promise<void> {
  const { sessionId, bill, calibration, observed } = options;
  const session = toKey(sessionId);
  const batch = [
    insertBill(bill, session),
    sql(`UPDATE sessions SET revision = revision + 1 WHERE ${THE_SESSION}`, { session }),
  ];
  const learn = sql(
    `UPDATE records SET calibration = @calibration, observed = @observed
       WHERE tenant = ${RECORDS_TENANT} AND node IN (${ofView("last_node")}, ${ofView("last_reply_node")}) AND model = @model`,
    { session, view: bill.view, calibration, observed: observed && toText(observed), model: toText(bill.model) },
  );
  await tenant.write(calibration ? [...batch, learn] : batch, [session]);
}

export interface PingClaim {
  sessionId: string;
  view: string;
  at: number;
  /** A ping after this time makes another needless. */
  notSince: number;
}

export function claimPing(tenant: Tenant, { sessionId, view, at, notSince }: PingClaim): Promise<boolean> {
  const values = { session: toKey(sessionId), view, at: Math.round(at), notSince: Math.round(notSince) };
  const isDue = `SELECT 1 FROM sessions, records
    WHERE ${THE_SESSION} AND renamed = 0 AND head = ${ofView("last_node")}
      AND records.tenant = sessions.tenant || end_user AND node = head AND coalesce(pinged_at, 0) <= @notSince`;
  const batch = [
    forbid(`SELECT 1 WHERE NOT EXISTS (${isDue})`, values),
    sql(
      `UPDATE records SET pinged_at = @at
       WHERE tenant = ${RECORDS_TENANT} AND node IN (${ofView("last_node")}, ${ofView("last_reply_node")})`,
      values,
    ),
  ];
  return tenant.write(batch, [values.session]);
}

type ViewRow = Pick<SentView, "id" | "at" | "lastNode"> & { reply: string | null; cut: string | null; body: string };
type BillRow = Omit<Bill, "view" | "ping" | "tier"> & {
  tier: Bill["tier"] | null;
  view: string | null;
  ping: number | null;
  long: number | null;
  key?: string;
};

const VIEW_COLUMNS = `views.id, at, last_node AS "lastNode", last_reply_node AS reply, cut, body`;
const BILL_COLUMNS = `view, ping, tier, at, model, prompt AS "promptTokens", cache_read AS "cacheReadTokens",
  cache_write AS "cacheWriteTokens", long_write AS "long", output AS "outputTokens"`;

export function selectLedger(session: string | undefined): readonly [Statement<ViewRow>, Statement<BillRow>] {
  const unlisted = "session NOT IN (SELECT key FROM sessions WHERE tenant = @tenant AND renamed = 0)";
  return [
    sql(`SELECT ${VIEW_COLUMNS} FROM views WHERE session = ${SESSION_ID} ORDER BY seq`, { session }),
    sql(
      `SELECT ${BILL_COLUMNS} FROM bills WHERE tenant = @tenant AND ${session ? "session = @session" : unlisted} ORDER BY seq`,
      { session },
    ),
  ];
}

export function toLedger(views: ViewRow[], bills: BillRow[]): Ledger {
  return {
    views: views.map(({ id, at, lastNode, reply, cut, body }) => ({
      id,
      at,
      lastNode,
      lastReplyNode: reply ?? undefined,
      cut: cut ?? undefined,
      ...JSON.parse(body),
    })),
    bills: bills.map(({ ping, long, tier, key: _, ...row }) => ({
      ...row,
      view: row.view ?? undefined,
      model: JSON.parse(row.model),
      ...(ping && { ping: true }),
      ...(tier && { tier }),
      ...(long !== null && { longWriteTokens: long }),
    })),
  };
}

export const ledger = async (tenant: Tenant, sessionId: string | undefined): Promise<Ledger> =>
  toLedger(...(await tenant.read(selectLedger(sessionId === undefined ? undefined : toKey(sessionId)))));

export async function ledgers(tenant: Tenant, sessionIds: string[]): Promise<Map<string, Ledger>> {
  const idsByKey = new Map(sessionIds.map((id) => [toKey(id), id]));
  const values = { keys: toText([...idsByKey.keys()]) };
  const wanted = tenant.dialect.among(`SELECT given.value FROM ${tenant.dialect.list("@keys").table}`);
  const [views, bills] = await tenant.read([
    sql<ViewRow & { key: string }>(
      `SELECT sessions.key, ${VIEW_COLUMNS} FROM sessions CROSS JOIN views
       WHERE sessions.tenant = @tenant AND sessions.key ${wanted} AND views.session = sessions.id ORDER BY seq`,
      values,
    ),
    sql<BillRow>(
      `SELECT session AS key, ${BILL_COLUMNS} FROM bills WHERE tenant = @tenant AND session ${wanted} ORDER BY seq`,
      values,
    ),
  ]);
  const [viewsByKey, billsByKey] = [groupBy(views, ({ key }) => key), groupBy(bills, ({ key }) => key)];
  const ledgerOf = (key: string) => toLedger(viewsByKey.get(key) ?? [], billsByKey.get(key) ?? []);
  return new Map(Array.from(idsByKey, ([key, id]) => [id, ledgerOf(key)]));
}
