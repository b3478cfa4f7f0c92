import type Sqlite from "better-sqlite3";
import { removeMarks, takeOnMarks } from "./deletion-marks.ts";
import { unindexQueued } from "./unindex.ts";
import { type RunStep, shrinkFile } from "./upkeep.ts";
import { deleteUnheld } from "./write-ahead.ts";

const IS_DUE =
  "SELECT 1 FROM to_unindex UNION ALL SELECT 1 FROM merges_due UNION ALL SELECT 1 FROM written_ahead LIMIT 1";

export const isReclaimDue = (db: Sqlite.Database): boolean => Boolean(db.prepare(IS_DUE).get());

/** Takes the text of deleted sessions out of the file and its log. Wherever it is stopped, it stays due. */
export async function reclaim(run: RunStep): Promise<void> {
  const marks = await run(takeOnMarks);
  await deleteUnheld(run);
  await unindexQueued(run);
  await shrinkFile(run);
  await run((db) => removeMarks(db, marks));
}
