import type Sqlite from "better-sqlite3";

// A deleted session's text stays in the index and the log until a reclaim has run to its end. So the transaction that
// deletes a session leaves a mark, which is the last thing that a reclaim takes away. The marks are the rows of
// `merges_due` whose id is below zero. The ids are random, so one process cannot take another's new mark for an old one.

const NEW_MARK = "INSERT OR IGNORE INTO merges_due (id) VALUES (-1 - abs(random() >> 12))";

/** The trigger belongs to this connection, and is no part of the file's schema. */
export function markEachDeletion(db: Sqlite.Database): void {
  db.exec(`CREATE TEMP TRIGGER mark_deletion AFTER DELETE ON main.sessions BEGIN ${NEW_MARK}; END`);
}

/** The marks that a reclaim which starts now answers for. It makes one if there is none, as it may be stopped too. */
export function takeOnMarks(db: Sqlite.Database): number[] {
  const marks = db.prepare<[], number>("SELECT id FROM merges_due WHERE id < 0").pluck();
  if (!marks.get()) db.exec(NEW_MARK);
  return marks.all();
}

export function removeMarks(db: Sqlite.Database, marks: number[]): void {
  db.prepare("DELETE FROM merges_due WHERE id IN (SELECT value FROM json_each(?))").run(JSON.stringify(marks));
}
