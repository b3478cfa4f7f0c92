import { type Database, sql } from "./database.ts";
import { Tenant } from "./tenant.ts";

const firstBill = (test: string) => `(SELECT seq FROM bills WHERE ${test} ORDER BY tenant, session LIMIT 1)`;

// This jumps through the index from one session's bills to the next session's, so it need not read every bill.
const ONE_FOR_EACH_SESSION = `
  WITH RECURSIVE one_for_each_session (seq) AS (
    SELECT ${firstBill("true")}
    UNION ALL
    SELECT (
      SELECT coalesce(
        ${firstBill("tenant = previous.tenant AND session > previous.session")},
        ${firstBill("tenant > previous.tenant")})
      FROM bills previous WHERE previous.seq = one_for_each_session.seq)
    FROM one_for_each_session WHERE seq IS NOT NULL
  )`;

/** Deletes the old bills of sessions that never began. A side request, such as a title, can leave one. */
export async function deleteStrayBills(database: Database, before: number): Promise<void> {
  const strays = await new Tenant(database, "").all(
    sql<{ tenant: string; session: string }>(
      `${ONE_FOR_EACH_SESSION}
       SELECT tenant, session FROM bills one WHERE seq ${database.dialect.among("SELECT seq FROM one_for_each_session")}
         AND (SELECT 1 FROM sessions WHERE sessions.tenant = one.tenant AND sessions.key = one.session) IS NULL
         AND (SELECT min(at) FROM bills WHERE bills.tenant = one.tenant AND bills.session = one.session) < @before`,
      { before },
    ),
  );
  if (!strays.length) return;
  const text = `DELETE FROM bills WHERE tenant = @tenant AND session = @session AND at < @before
    AND (SELECT 1 FROM sessions WHERE tenant = @tenant AND key = @session) IS NULL`;
  await database.write(
    strays.map((stray) => sql(text, { ...stray, before })),
    { exclusive: [] },
  );
}
