import { setImmediate as breathe } from "node:timers/promises";
import type Sqlite from "better-sqlite3";
import { splitIntoPassages, termsOfPassage } from "../index/passages.ts";
import { createTermReader } from "../index/terms.ts";
import { unlessDamaged } from "../sql/damage.ts";
import { type OriginalRow, toStoredOriginal } from "../sql/originals.ts";
import { replaceStaleKeys } from "./index-keys.ts";
import { mergePassages } from "./merge-passages.ts";
import type { RunStep } from "./upkeep.ts";

// The search index keeps no copy of a passage, so it can delete one only if it is told the terms again. That is too slow
// for the transaction that deletes a session, which only copies the originals to the table `to_unindex`. They are
// worked off here in short steps, and the next process goes on where one stopped. Meanwhile no search finds them, as
// their rows in `passages` are gone.

/** Erasing an entry in place is slow. Once more than this share of the index goes, all of it is written anew instead. */
const MOST_ERASED_IN_PLACE = 1 / 50;
const TERMS_IN_A_STEP = { inPlace: 2000, marked: 50_000 };
const ORIGINALS_IN_A_READ = 200;
const CHARACTERS_IN_A_READ = 1_000_000;

/**
 * Queues the originals of the passages whose ids pass `range`. Media is indexed by its label alone, as a passage of no
 * length. That length is what tells it from text, since another session may have stored the same bytes the other way.
 */
export const queueForUnindexing = (range: string): string => `
  INSERT INTO to_unindex (first_passage, passages, kind, call, media_type, text)
  SELECT first_passage, passages, kind, call, iif(length > 0, NULL, media_type), iif(length > 0, text, '""')
  FROM (SELECT holding, min(id) AS first_passage, count(*) AS passages, max(length) AS length
    FROM passages WHERE id ${range} GROUP BY holding)
  CROSS JOIN session_originals held CROSS JOIN originals WHERE held.id = holding AND originals.id = held.original`;

type Queued = OriginalRow & { first_passage: number; passages: number };

interface Passage {
  id: number;
  terms: string[];
}

function readQueue(db: Sqlite.Database): Queued[] {
  const rows: Queued[] = [];
  let characters = 0;
  const query = `SELECT first_passage, passages, kind, call, media_type, text, '' AS hash, '' AS name, 0 AS message, 0 AS at
    FROM to_unindex ORDER BY first_passage LIMIT ${ORIGINALS_IN_A_READ}`;
  for (const row of db.prepare<[], Queued>(query).iterate()) {
    rows.push(row);
    characters += row.text.length;
    if (characters >= CHARACTERS_IN_A_READ) break;
  }
  return rows;
}

/** A damaged original no longer gives its terms, so the whole index is read for them. */
function readEntries(db: Sqlite.Database, { first_passage, passages }: Queued): Passage[] {
  db.exec("CREATE VIRTUAL TABLE IF NOT EXISTS temp.entries USING fts5vocab(main, passage_search, instance)");
  const query =
    "SELECT doc AS id, group_concat(term, ' ') AS terms FROM entries WHERE doc >= ? AND doc < ? GROUP BY doc";
  const rows = db.prepare<number[], { id: number; terms: string }>(query).all(first_passage, first_passage + passages);
  return rows.map(({ id, terms }) => ({ id, terms: terms.split(" ") }));
}

async function* splitIntoSteps(run: RunStep, originals: Queued[], mostTerms: number): AsyncGenerator<Passage[]> {
  const termsIn = createTermReader();
  let step: Passage[] = [];
  let count = 0;
  for (const row of originals) {
    const original = unlessDamaged(() => toStoredOriginal(row));
    if (!original) {
      yield await run((db) => readEntries(db, row));
      continue;
    }
    for (const [index, passage] of splitIntoPassages(original).entries()) {
      const terms = termsOfPassage(original, passage, termsIn);
      step.push({ id: row.first_passage + index, terms });
      count += terms.length;
      if (count < mostTerms) continue;
      yield step;
      [step, count] = [[], 0];
    }
  }
  if (step.length) yield step;
}

function deleteEntries(db: Sqlite.Database, passages: Passage[]): void {
  // Another process may be working on the same originals. To delete a passage twice would damage the index.
  const isIndexed = db.prepare("SELECT 1 FROM passage_search_docsize WHERE id = ?");
  const remove = db.prepare("INSERT INTO passage_search (passage_search, rowid, terms) VALUES ('delete', ?, ?)");
  for (const { id, terms } of passages) if (isIndexed.get(id)) remove.run(BigInt(id), terms.join(" "));
}

function eraseInPlace(db: Sqlite.Database, passages: Passage[]): void {
  db.exec("INSERT INTO passage_search (passage_search, rank) VALUES ('secure-delete', 1)");
  deleteEntries(db, passages);
  // FTS5 holds the deletions in memory until a command such as this one, and only then erases them.
  db.exec("INSERT INTO passage_search (passage_search, rank) VALUES ('secure-delete', 0)");
  replaceStaleKeys(db, new Set(passages.flatMap(({ terms }) => terms)));
}

/** The terms stay in the file until the index is merged, so the need for that is noted in the same transaction. */
function markAsDeleted(db: Sqlite.Database, passages: Passage[]): void {
  deleteEntries(db, passages);
  db.exec("INSERT INTO merges_due DEFAULT VALUES");
}

function clearIfNothingStays(db: Sqlite.Database): void {
  if (db.prepare("SELECT 1 FROM passages LIMIT 1").get() || !db.prepare("SELECT 1 FROM to_unindex LIMIT 1").get())
    return;
  db.exec("INSERT INTO passage_search (passage_search) VALUES ('delete-all'); DELETE FROM to_unindex");
}

/** It stops counting as soon as it knows, so a small deletion reads few sessions. */
function isSmallPartOfIndex(db: Sqlite.Database): boolean {
  const queued = Number(db.prepare("SELECT total(passages) FROM to_unindex").pluck().get());
  let staying = 0;
  for (const passages of db.prepare<[], number>("SELECT passages FROM sessions").pluck().iterate()) {
    staying += passages;
    if (queued <= staying * MOST_ERASED_IN_PLACE) return true;
  }
  return false;
}

/** Takes every term of the deleted sessions out of the search index. */
export async function unindexQueued(run: RunStep): Promise<void> {
  const write = (step: (db: Sqlite.Database) => void) => run((db) => db.transaction(step).immediate(db));
  await write(clearIfNothingStays);
  const inPlace = await run(isSmallPartOfIndex);
  for (let originals = await run(readQueue); originals.length; originals = await run(readQueue)) {
    for await (const passages of splitIntoSteps(run, originals, TERMS_IN_A_STEP[inPlace ? "inPlace" : "marked"])) {
      await write((db) => (inPlace ? eraseInPlace : markAsDeleted)(db, passages));
      await breathe();
    }
    const done = JSON.stringify(originals.map(({ first_passage }) => first_passage));
    await write((db) =>
      db.prepare("DELETE FROM to_unindex WHERE first_passage IN (SELECT value FROM json_each(?))").run(done),
    );
  }

  const lastDue = await run((db) => db.prepare("SELECT max(id) FROM merges_due WHERE id > 0").pluck().get());
  if (lastDue === null) return;
  await mergePassages(run);
  await write((db) => db.prepare("DELETE FROM merges_due WHERE id BETWEEN 1 AND ?").run(lastDue));
}
