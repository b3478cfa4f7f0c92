import { errorMessage, unavailable } from "../../base/errors.ts";
import { type Dialect, forbid, sql } from "./database.ts";
import {
  inTheSession,
  ORIGINAL_IDS,
  PASSAGE_IDS,
  RECORDS_TENANT,
  SESSION_ID,
  type Tenant,
  THE_SESSION,
  toKey,
  toUserKey,
} from "./tenant.ts";

// Every query here starts from the session's own rows, and looks each of the others up by a subquery of its own. Given a
// join or an EXISTS, PostgreSQL may choose to read a whole table.

const IN_THE_SESSION = inTheSession(ORIGINAL_IDS);
const NODE_HASH = "(SELECT hash FROM nodes WHERE nodes.id = own.node)";
const ITS_NODES = `FROM session_nodes own WHERE own.session = ${SESSION_ID}`;
const ITS_NODES_ALONE = `${ITS_NODES}
  AND (SELECT 1 FROM session_nodes other WHERE other.node = own.node AND other.session <> own.session LIMIT 1) IS NULL`;
const ITS_ORIGINALS_ALONE = `SELECT original FROM session_originals own WHERE id ${IN_THE_SESSION}
  AND (SELECT 1 FROM session_originals other WHERE other.original = own.original AND other.id <> own.id LIMIT 1) IS NULL`;

const extendedBy = (cuts: string) =>
  `SELECT (SELECT extends FROM cuts WHERE tenant = @tenant AND cuts.id = ${cuts}.id) FROM ${cuts} WHERE id IS NOT NULL`;

/** The session's cuts, less those that another session was sent with, or that a cut which stays is built on. */
const ITS_CUTS_ALONE = `
  WITH RECURSIVE its_cuts (id) AS (
    SELECT cut FROM views WHERE session = ${SESSION_ID}
    UNION SELECT (SELECT cut FROM records WHERE tenant = ${RECORDS_TENANT} AND records.node = ${NODE_HASH}) ${ITS_NODES}
    UNION ${extendedBy("its_cuts")}
  ), needed (id) AS (
    SELECT id FROM its_cuts
    WHERE (SELECT 1 FROM views WHERE tenant = @tenant AND cut = its_cuts.id AND session <> ${SESSION_ID} LIMIT 1) = 1
      OR (SELECT 1 FROM cuts later WHERE tenant = @tenant AND later.extends = its_cuts.id
        AND later.id NOT IN (SELECT id FROM its_cuts WHERE id IS NOT NULL) LIMIT 1) = 1
    UNION ${extendedBy("needed")}
  )
  SELECT id FROM its_cuts EXCEPT SELECT id FROM needed`;

function deletions({ among, unindexPassages }: Dialect): string[] {
  const firstWithEachCut = `FROM views
    WHERE seq ${among(`SELECT min(seq) FROM views WHERE session = ${SESSION_ID} AND cut IS NOT NULL GROUP BY cut`)}`;
  // In this order, as each statement finds its rows through those that later ones delete.
  return [
    `DELETE FROM to_index WHERE id ${IN_THE_SESSION}`,
    unindexPassages(inTheSession(PASSAGE_IDS)),
    `DELETE FROM passages WHERE id ${inTheSession(PASSAGE_IDS)}`,
    `DELETE FROM originals WHERE id ${among(ITS_ORIGINALS_ALONE)}`,
    `DELETE FROM session_originals WHERE id ${IN_THE_SESSION}`,
    `DELETE FROM cuts WHERE tenant = @tenant AND id ${among(ITS_CUTS_ALONE)}`,
    // The record of each cut stays. It holds only hashes and numbers, and if that history comes back it shows that its
    // thinking was produced under a cut.
    `DELETE FROM records WHERE tenant = ${RECORDS_TENANT} AND node ${among(`SELECT ${NODE_HASH} ${ITS_NODES_ALONE}
       EXCEPT SELECT last_node ${firstWithEachCut}
       EXCEPT SELECT last_reply_node ${firstWithEachCut}`)}`,
    `DELETE FROM nodes WHERE id ${among(`SELECT node ${ITS_NODES_ALONE}`)}`,
    `DELETE FROM session_nodes WHERE session = ${SESSION_ID}`,
    `DELETE FROM run_sessions WHERE session = ${SESSION_ID}`,
    `DELETE FROM sketches WHERE session = ${SESSION_ID}`,
    `DELETE FROM trails WHERE session = ${SESSION_ID}`,
    "UPDATE sessions SET parent = NULL WHERE tenant = @tenant AND parent = @session",
    `DELETE FROM views WHERE session = ${SESSION_ID}`,
    "DELETE FROM rounds WHERE tenant = @tenant AND session = @session",
    "DELETE FROM bills WHERE tenant = @tenant AND session = @session",
    `DELETE FROM sessions WHERE ${THE_SESSION}`,
  ];
}

/** Deletes a session's text, except what another session holds. False where it has been used since `idleSince`. */
export function deleteSession(tenant: Tenant, session: string, idleSince = Number.MAX_SAFE_INTEGER): Promise<boolean> {
  return tenant.write([
    forbid(`SELECT 1 FROM sessions WHERE ${THE_SESSION} AND used_at >= @idleSince`, { session, idleSince }),
    ...deletions(tenant.dialect).map((text) => sql(text, { session })),
  ]);
}

export async function forget(tenant: Tenant, sessionIds: string[], { user }: { user?: string } = {}): Promise<void> {
  for (const session of sessionIds.map(toKey)) {
    // In formats 1 and 2 an unlabelled session had another name until its first reply, under which its system prompt is stored too.
    const formers = await tenant.all(
      sql<{ key: string }>(
        `SELECT key FROM sessions WHERE tenant = @tenant AND renamed = 1
           AND head ${tenant.dialect.among(`SELECT ${NODE_HASH} ${ITS_NODES}
             UNION SELECT last_node FROM views WHERE session = ${SESSION_ID} AND last_reply_node IS NULL`)}`,
        { session },
      ),
    );
    for (const { key } of formers) await deleteSession(tenant, key);
    await deleteSession(tenant, session);
  }
  if (user !== undefined)
    await tenant.write([sql("DELETE FROM records WHERE tenant = @tenant || @user", { user: toUserKey(user) })]);
  await tenant.database.reclaim().catch((cause: unknown) => {
    const what = 'the sessions are deleted, but their old bytes stay until "leantail forget --expired" can run';
    throw unavailable(`${what}: ${errorMessage(cause)}`, cause);
  });
}

export async function findSharers(tenant: Tenant, sessionIds: string[]) {
  const texts = `SELECT original FROM session_originals WHERE id ${IN_THE_SESSION} AND kind <> 'system'`;
  const query = `SELECT name, about, texts FROM (
      SELECT session, count(*) AS texts FROM session_originals WHERE original ${tenant.dialect.among(texts)} GROUP BY session
    ) sharing JOIN sessions ON sessions.id = sharing.session WHERE renamed = 0`;
  const sharers = new Map<string, { sessionId: string; user?: string; texts: number }>();
  const leaving = new Set(sessionIds);
  for (const id of sessionIds) {
    const rows = await tenant.all(sql<{ name: string; about: string; texts: number }>(query, { session: toKey(id) }));
    for (const { name, about, texts } of rows) {
      const sessionId = JSON.parse(name);
      const most = Math.max(texts, sharers.get(sessionId)?.texts ?? 0);
      if (!leaving.has(sessionId)) sharers.set(sessionId, { sessionId, user: JSON.parse(about).user, texts: most });
    }
  }
  return [...sharers.values()].sort((a, b) => b.texts - a.texts);
}
