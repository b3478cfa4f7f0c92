import { setImmediate as breathe } from "node:timers/promises";
import type Sqlite from "better-sqlite3";
import { type RunStep, STEP_PAGES } from "./upkeep.ts";

// FTS5 keeps its segments on levels. A deletion is itself an entry that names the term, and a merge drops such entries
// only if it writes to the top level. A full merge moves all segments there first, unless they share a level already, and
// then the deleted terms would stay in the file. So two rows of filler make sure that the segments are on two levels.

/** Their ids are below every session's range. Each term of the large one fills a page. */
const LARGE_FILLER = { id: 1, terms: [..."vwxyz"].map((letter) => letter.repeat(1100)) };
const SMALL_FILLER = { id: 2, terms: ["filler"] };

/** Merges some pages of the index. A negative number starts a merge of all of it. False where nothing was to do. */
function mergeStep(db: Sqlite.Database, pages: number): boolean {
  const changes = db.prepare("SELECT total_changes()").pluck();
  const before = Number(changes.get());
  db.exec(`INSERT INTO passage_search (passage_search, rank) VALUES ('merge', ${pages})`);
  return Number(changes.get()) - before > 1;
}

function startMerge(db: Sqlite.Database): void {
  const insert = db.prepare("INSERT INTO passage_search (rowid, terms) VALUES (?, ?)");
  const remove = db.prepare("INSERT INTO passage_search (passage_search, rowid, terms) VALUES ('delete', ?, ?)");
  // This puts a segment of several pages above the lowest level. One of a single page would be moved down again.
  insert.run(BigInt(LARGE_FILLER.id), LARGE_FILLER.terms.join(" "));
  mergeStep(db, -1);
  // This puts a segment on the lowest level.
  insert.run(BigInt(SMALL_FILLER.id), SMALL_FILLER.terms.join(" "));
  mergeStep(db, -STEP_PAGES);
  for (const { id, terms } of [LARGE_FILLER, SMALL_FILLER]) remove.run(BigInt(id), terms.join(" "));
}

/** Writes the whole index of passages anew, with no trace of the entries that are marked as deleted. */
export async function mergePassages(run: RunStep): Promise<void> {
  await run((db) => db.transaction(startMerge).immediate(db));
  while (await run((db) => mergeStep(db, STEP_PAGES))) await breathe();
}
