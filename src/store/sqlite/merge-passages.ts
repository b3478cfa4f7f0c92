import type Sqlite from "better-sqlite3";
import { finishMerge, mergeStep, type RunStep, STEP_PAGES } from "./upkeep.ts";

// FTS5 keeps its segments on levels. A deletion is itself an entry that names the term, and a merge drops such entries
// only if it writes to the top level. A full merge moves all segments there first, unless they share a level already, and
// then the deleted terms would stay in the file. So two rows of filler make sure that the segments are on two levels.

/** Their ids are below every session's range. Each term of the large one fills a page. */
const LARGE_FILLER = { id: 1, terms: [..."vwxyz"].map((letter) => letter.repeat(1100)) };
const SMALL_FILLER = { id: 2, terms: ["filler"] };

function startMerge(db: Sqlite.Database): void {
  const insert = db.prepare("INSERT INTO passage_search (rowid, terms) VALUES (?, ?)");
  const remove = db.prepare("INSERT INTO passage_search (passage_search, rowid, terms) VALUES ('delete', ?, ?)");
  // This puts a segment of several pages above the lowest level. One of a single page would be moved down again.
  insert.run(BigInt(LARGE_FILLER.id), LARGE_FILLER.terms.join(" "));
  mergeStep(db, "passage_search", -1);
  // This puts a segment on the lowest level.
  insert.run(BigInt(SMALL_FILLER.id), SMALL_FILLER.terms.join(" "));
  mergeStep(db, "passage_search", -STEP_PAGES);
  for (const { id, terms } of [LARGE_FILLER, SMALL_FILLER]) remove.run(BigInt(id), terms.join(" "));
}

/** Writes the whole index of passages anew, with no trace of the entries that are marked as deleted. */
export async function mergePassages(run: RunStep): Promise<void> {
  await run((db) => db.transaction(startMerge).immediate(db));
  await finishMerge(run, "passage_search");
}
