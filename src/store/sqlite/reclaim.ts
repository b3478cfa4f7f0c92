import type Sqlite from "better-sqlite3";
import { unindexQueued } from "./unindex.ts";
import { type RunStep, shrinkFile } from "./upkeep.ts";
import { deleteUnheld } from "./write-ahead.ts";

// A deleted session's text stays in the index and the log until a reclaim has run to its end. So the transaction that
// deletes a session leaves a mark, which is the last thing that a reclaim takes away. The marks are the rows of
// `merges_due` whose id is below zero. The ids are random, so one process cannot take another's new mark for an old one.

const NEW_MARK = "INSERT OR IGNORE INTO merges_due (id) VALUES (-1 - abs(random() >> 12))";

/** The trigger belongs to this connection, and is no part of the file's schema. */
export function markEachDeletion(db: Sqlite.Database): void {
  db.exec(`CREATE TEMP TRIGGER mark_deletion AFTER DELETE ON main.sessions BEGIN ${NEW_MARK}; END`);
}

/** The marks that a reclaim which starts now answers for. It makes one if there is none, as it may be stopped too. */
function takeOnMarks(db: Sqlite.Database): number[] {
  const marks = db.prepare<[], number>("SELECT id FROM merges_due WHERE id < 0").pluck();
  if (!marks.get()) db.exec(NEW_MARK);
  return marks.all();
}

const IS_DUE =
  "SELECT 1 FROM to_unindex UNION ALL SELECT 1 FROM merges_due UNION ALL SELECT 1 FROM written_ahead LIMIT 1";

export const isReclaimDue = (db: Sqlite.Database): boolean => Boolean(db.prepare(IS_DUE).get());

/** Takes the text of deleted sessions out of the file and its log. Wherever it is stopped, it stays due. */
export async function reclaim(run: RunStep): Promise<void> {
  const marks = await run(takeOnMarks);
  await deleteUnheld(run);
  await unindexQueued(run);
  await shrinkFile(run);
  const removal = "DELETE FROM merges_due WHERE id IN (SELECT value FROM json_each(?))";
  await run((db) => db.prepare(removal).run(JSON.stringify(marks)));
}
