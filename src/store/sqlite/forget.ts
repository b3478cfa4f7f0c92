import type { Connection } from "./connection.ts";
import { idRange } from "./originals.ts";
import { sessionRow } from "./sessions.ts";

/**
 * Deletes a session's text, except what another session holds. Its records stay: they hold only hashes and numbers,
 * and if that history comes back they show that its thinking was produced under a cut.
 */
export function forgetSession(db: Connection, name: string): boolean {
  const session = sessionRow(db, name)?.id;
  if (session === undefined) return false;
  deleteSession(db, session);
  // An unlabelled session had another name until its first reply. That one goes with the last session that continued it.
  const abandoned = db.all<{ id: number }>(
    `SELECT id FROM sessions WHERE tenant = @tenant AND renamed AND NOT EXISTS
       (SELECT 1 FROM session_nodes held WHERE held.tenant = @tenant AND node = head AND session != sessions.id)`,
  );
  for (const { id } of abandoned) deleteSession(db, id);

  db.run(`DELETE FROM originals WHERE tenant = @tenant AND id NOT IN (SELECT original FROM session_originals)`);
  db.run(
    `DELETE FROM nodes WHERE tenant = @tenant AND hash NOT IN (SELECT node FROM session_nodes WHERE tenant = @tenant)`,
  );
  db.run(
    `WITH RECURSIVE used (id) AS (
       SELECT cut FROM views WHERE tenant = @tenant AND cut IS NOT NULL
       UNION SELECT extends FROM used JOIN cuts ON cuts.tenant = @tenant AND cuts.id = used.id WHERE extends IS NOT NULL
     ) DELETE FROM cuts WHERE tenant = @tenant AND id NOT IN used`,
  );
  db.run("INSERT INTO search (search) VALUES ('optimize')");
  return true;
}

function deleteSession(db: Connection, session: number): void {
  db.run(
    "DELETE FROM search WHERE rowid IN (SELECT id FROM session_originals WHERE id BETWEEN @first AND @last)",
    idRange(session),
  );
  db.run("DELETE FROM session_originals WHERE id BETWEEN @first AND @last", idRange(session));
  for (const table of ["session_nodes", "run_sessions", "rounds", "views"])
    db.run(`DELETE FROM ${table} WHERE session = @session`, { session });
  db.run("DELETE FROM sessions WHERE id = @session", { session });
}
