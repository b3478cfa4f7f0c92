import { LeantailError, messageOf } from "../../util/errors.ts";
import { forbid, sql } from "./database.ts";
import { holding } from "./find-past.ts";
import { inTheSession, ORIGINAL_IDS, PASSAGE_IDS } from "./id-ranges.ts";
import { SESSION_ID, type Tenant, THE_SESSION } from "./tenant.ts";

const IN_THE_SESSION = inTheSession(ORIGINAL_IDS);
const ITS_NODES_ALONE = `SELECT node FROM session_nodes own WHERE session = ${SESSION_ID}
  AND NOT EXISTS (SELECT 1 FROM session_nodes other WHERE other.node = own.node AND other.session <> own.session)`;
const FIRST_WITH_EACH_CUT = `FROM views
  WHERE seq IN (SELECT min(seq) FROM views WHERE session = ${SESSION_ID} AND cut IS NOT NULL GROUP BY cut)`;

const DELETIONS = [
  `DELETE FROM search WHERE rowid ${IN_THE_SESSION}`,
  `DELETE FROM passage_search WHERE rowid ${inTheSession(PASSAGE_IDS)}`,
  `DELETE FROM passages WHERE id ${inTheSession(PASSAGE_IDS)}`,
  `DELETE FROM originals WHERE id IN (SELECT original FROM session_originals own WHERE id ${IN_THE_SESSION}
     AND NOT EXISTS (SELECT 1 FROM session_originals other WHERE other.original = own.original AND other.id <> own.id))`,
  `DELETE FROM session_originals WHERE id ${IN_THE_SESSION}`,
  // The record of each cut stays. It holds only hashes and numbers, and if that history comes back it shows that its
  // thinking was produced under a cut.
  `DELETE FROM records WHERE tenant = @tenant AND node IN (SELECT hash FROM nodes WHERE id IN (${ITS_NODES_ALONE}))
     AND node NOT IN (SELECT last_node ${FIRST_WITH_EACH_CUT}
       UNION SELECT coalesce(last_reply_node, last_node) ${FIRST_WITH_EACH_CUT})`,
  `DELETE FROM nodes WHERE id IN (${ITS_NODES_ALONE})`,
  `DELETE FROM session_nodes WHERE session = ${SESSION_ID}`,
  `DELETE FROM run_sessions WHERE session = ${SESSION_ID}`,
  `DELETE FROM views WHERE session = ${SESSION_ID}`,
  "DELETE FROM rounds WHERE tenant = @tenant AND session = @session",
  "DELETE FROM bills WHERE tenant = @tenant AND session = @session",
  `DELETE FROM sessions WHERE ${THE_SESSION}`,
  `DELETE FROM cuts WHERE tenant = @tenant AND id IN (
     WITH RECURSIVE used (id) AS (
       SELECT id FROM cuts WHERE tenant = @tenant
         AND EXISTS (SELECT 1 FROM views WHERE views.tenant = @tenant AND views.cut = cuts.id)
       UNION SELECT extends FROM used JOIN cuts ON cuts.tenant = @tenant AND cuts.id = used.id
     ) SELECT id FROM cuts WHERE tenant = @tenant EXCEPT SELECT id FROM used)`,
];

/** Deletes a session's text, except what another session holds. False where it has been used since `idleSince`. */
export function deleteSession(tenant: Tenant, session: string, idleSince = Number.MAX_SAFE_INTEGER): Promise<boolean> {
  return tenant.write([
    forbid(`SELECT 1 FROM sessions WHERE ${THE_SESSION} AND used_at >= @idleSince`, { session, idleSince }),
    ...DELETIONS.map((text) => sql(text, { session })),
  ]);
}

export async function forgetSessions(tenant: Tenant, sessions: string[]): Promise<void> {
  for (const session of sessions) {
    // An unlabelled session had another name until its first reply, under which its system prompt is stored too.
    const formers = await tenant.all(
      sql<{ key: string }>(
        `SELECT key FROM sessions former WHERE tenant = @tenant AND renamed = 1 AND EXISTS (${holding("former.head")})`,
        { session },
      ),
    );
    for (const { key } of formers) await deleteSession(tenant, key);
    await deleteSession(tenant, session);
  }
  await tenant.database.reclaim().catch((cause: unknown) => {
    const what = 'the sessions are deleted, but their old bytes stay until "leantail forget --expired" can run';
    throw new LeantailError("store_unavailable", `${what}: ${messageOf(cause)}`, { cause });
  });
}
