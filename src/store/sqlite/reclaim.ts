import type Sqlite from "better-sqlite3";
import { removeMarks, takeOnMarks } from "./deletion-marks.ts";
import { unindexQueued } from "./unindex.ts";
import { finishMerge, mergeStep, type RunStep, STEP_PAGES, shrinkFile } from "./upkeep.ts";

export const isReclaimDue = (db: Sqlite.Database): boolean =>
  Boolean(db.prepare("SELECT 1 FROM to_unindex UNION ALL SELECT 1 FROM merges_due LIMIT 1").get());

/** Takes the text of deleted sessions out of the file and its log. Wherever it is stopped, it stays due. */
export async function reclaim(run: RunStep): Promise<void> {
  const marks = await run(takeOnMarks);
  await unindexQueued(run);
  // The index of format version 1 can only be merged as a whole. It is empty once the upgrade is over.
  await run((db) => mergeStep(db, "search", -STEP_PAGES));
  await finishMerge(run, "search");
  await shrinkFile(run);
  await run((db) => removeMarks(db, marks));
}
