import type Sqlite from "better-sqlite3";

// FTS5 finds a page of its index by a key, which is the start of the page's first term and can be all of it. When it
// erases that term it keeps the key, so a forgotten word would stay in the file. The tables and the page layout used here
// are part of SQLite's file format: https://sqlite.org/fts5.html#fts5_data_structures
//
// SQLite documents two ways to erase a term, and neither will do. Measured on 3.53: after its `secure-delete` of 1,000 words,
// one still stood whole as a key. Its `optimize` leaves none, but writes the whole index anew. That took 0.23 s of CPU in a store
// of 98 MB, and retention would pay it for each sweep in a store that may be fifty times as large.

/** FTS5 puts this before every term of its main index. */
const MAIN_INDEX = "0";
const PAGE_IDS_IN_A_SEGMENT = 2 ** 37;

const KEYS_THAT_BEGIN_A_TERM = `
  WITH RECURSIVE segments (id) AS (
    SELECT min(segid) FROM passage_search_idx
    UNION ALL
    SELECT (SELECT min(segid) FROM passage_search_idx WHERE segid > segments.id) FROM segments WHERE id IS NOT NULL
  ), terms (bytes) AS MATERIALIZED (SELECT CAST('${MAIN_INDEX}' || value AS BLOB) FROM json_each(?))
  SELECT DISTINCT segid, term AS key,
    (SELECT block FROM passage_search_data WHERE id = segid * ${PAGE_IDS_IN_A_SEGMENT} + pgno / 2) AS page
  FROM segments CROSS JOIN terms CROSS JOIN passage_search_idx
  WHERE segid = segments.id
    AND term = (SELECT max(term) FROM passage_search_idx WHERE segid = segments.id AND term <= bytes)
    AND length(term) > 0 AND term = substr(bytes, 1, length(term))`;

function readVarint(bytes: Buffer, start: number): { value: number; end: number } {
  let value = 0;
  for (let at = start; ; at++) {
    const byte = bytes.readUInt8(at);
    value = value * 128 + (byte % 128);
    if (byte < 128) return { value, end: at + 1 };
  }
}

/** Bytes 2 and 3 of a page say where its footer is. That begins with the place of the first term, its length first. */
function readFirstTerm(page: Buffer): Buffer | undefined {
  const footer = page.readUInt16BE(2);
  if (footer >= page.length) return undefined;
  const { value: length, end } = readVarint(page, readVarint(page, footer).value);
  return page.subarray(end, end + length);
}

/** Gives each page whose key came from one of these erased terms its present first term as its key. */
export function replaceStaleKeys(db: Sqlite.Database, erased: Set<string>): void {
  const found = db
    .prepare<[string], { segid: number; key: Buffer; page: Buffer | null }>(KEYS_THAT_BEGIN_A_TERM)
    .all(JSON.stringify([...erased]));
  // SQLite lets only FTS5 write to these tables, unless it is told otherwise.
  db.unsafeMode(true);
  try {
    const update = db.prepare("UPDATE passage_search_idx SET term = ? WHERE segid = ? AND term = ?");
    const remove = db.prepare("DELETE FROM passage_search_idx WHERE segid = ? AND term = ?");
    for (const { segid, key, page } of found) {
      const first = page && readFirstTerm(page);
      // A merge that is under way has already moved this page's terms to another segment.
      if (!first) remove.run(segid, key);
      else if (!first.subarray(0, key.length).equals(key)) update.run(first, segid, key);
    }
  } finally {
    db.unsafeMode(false);
  }
}
