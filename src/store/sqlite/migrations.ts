import type { Database } from "better-sqlite3";
import { unavailable } from "../../base/errors.ts";

/** "LNTL": tells a leantail store from any other SQLite file. */
const APPLICATION_ID = 0x4c4e544c;

// Entry n takes a store from version n to n + 1. A released entry never changes: add another.
const MIGRATIONS = [
  `
  CREATE TABLE sessions (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    tenant TEXT NOT NULL,
    key TEXT NOT NULL,
    name TEXT NOT NULL,
    title TEXT NOT NULL,
    about TEXT NOT NULL,
    head TEXT NOT NULL,
    frame TEXT NOT NULL,
    compress TEXT,
    renamed INTEGER NOT NULL DEFAULT 0,
    revision INTEGER NOT NULL DEFAULT 0,
    originals INTEGER NOT NULL DEFAULT 0 CONSTRAINT parts_in_one_session CHECK (originals <= 16777216),
    bytes INTEGER NOT NULL DEFAULT 0,
    created_at INTEGER NOT NULL,
    updated_at INTEGER NOT NULL,
    used_at INTEGER NOT NULL,
    UNIQUE (tenant, key)
  );
  CREATE TABLE run_sessions (
    tenant TEXT NOT NULL,
    run TEXT NOT NULL,
    session INTEGER NOT NULL,
    PRIMARY KEY (tenant, run, session)
  ) WITHOUT ROWID;
  CREATE INDEX run_sessions_by_session ON run_sessions (session);
  CREATE TABLE nodes (
    id INTEGER PRIMARY KEY,
    tenant TEXT NOT NULL,
    hash TEXT NOT NULL,
    parent TEXT,
    at INTEGER NOT NULL,
    body TEXT NOT NULL,
    UNIQUE (tenant, hash)
  );
  CREATE TABLE session_nodes (
    session INTEGER NOT NULL,
    node INTEGER NOT NULL,
    PRIMARY KEY (session, node)
  ) WITHOUT ROWID;
  CREATE INDEX session_nodes_by_node ON session_nodes (node);
  CREATE TABLE originals (
    id INTEGER PRIMARY KEY,
    tenant TEXT NOT NULL,
    hash TEXT NOT NULL,
    media_type TEXT,
    text TEXT NOT NULL,
    UNIQUE (tenant, hash)
  );
  CREATE TABLE session_originals (
    id INTEGER PRIMARY KEY,
    tenant TEXT NOT NULL,
    session INTEGER NOT NULL,
    original INTEGER NOT NULL,
    kind TEXT NOT NULL,
    call TEXT,
    message INTEGER NOT NULL,
    at INTEGER NOT NULL,
    UNIQUE (original, session)
  );
  CREATE VIRTUAL TABLE search USING fts5(
    terms, content = '', contentless_delete = 1, detail = none, tokenize = "ascii tokenchars '_'"
  );
  CREATE TABLE cuts (
    tenant TEXT NOT NULL,
    id TEXT NOT NULL,
    extends TEXT,
    body BLOB NOT NULL,
    PRIMARY KEY (tenant, id)
  );
  CREATE TABLE records (
    tenant TEXT NOT NULL,
    node TEXT NOT NULL,
    cut TEXT,
    model TEXT NOT NULL,
    calibration REAL NOT NULL,
    contested INTEGER NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (tenant, node)
  ) WITHOUT ROWID;
  CREATE TABLE rounds (
    tenant TEXT NOT NULL,
    parent TEXT NOT NULL,
    key TEXT NOT NULL,
    session TEXT NOT NULL,
    at INTEGER NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (tenant, parent, key, session)
  );
  CREATE INDEX rounds_by_session ON rounds (tenant, session);
  CREATE TABLE views (
    seq INTEGER PRIMARY KEY,
    tenant TEXT NOT NULL,
    id TEXT NOT NULL,
    session INTEGER NOT NULL,
    last_node TEXT NOT NULL,
    last_reply_node TEXT,
    cut TEXT,
    at INTEGER NOT NULL,
    body TEXT NOT NULL,
    UNIQUE (tenant, id)
  );
  CREATE INDEX views_by_session ON views (session);
  CREATE INDEX views_by_cut ON views (tenant, cut);
  CREATE TABLE bills (
    seq INTEGER PRIMARY KEY,
    tenant TEXT NOT NULL,
    session TEXT NOT NULL,
    view TEXT,
    at INTEGER NOT NULL,
    model TEXT NOT NULL,
    prompt INTEGER NOT NULL,
    cache_read INTEGER NOT NULL,
    cache_write INTEGER NOT NULL,
    output INTEGER NOT NULL
  );
  CREATE INDEX bills_by_session ON bills (tenant, session);
  `,
  `
  ALTER TABLE sessions ADD passages INTEGER NOT NULL DEFAULT 0 CONSTRAINT passages_in_one_session CHECK (passages <= 67108864);
  CREATE TABLE passages (
    id INTEGER PRIMARY KEY,
    tenant TEXT NOT NULL,
    holding INTEGER NOT NULL,
    said INTEGER NOT NULL,
    start INTEGER NOT NULL,
    length INTEGER NOT NULL,
    shape INTEGER NOT NULL
  );
  CREATE VIRTUAL TABLE passage_search USING fts5(terms, content = '', detail = none, tokenize = "ascii tokenchars '_'");
  -- To erase an entry FTS5 reads through a few pages, so they are small.
  INSERT INTO passage_search (passage_search, rank) VALUES ('pgsz', 1000);
  -- At its default of 4, a full merge can stop half way when other writes come between its steps.
  INSERT INTO passage_search (passage_search, rank) VALUES ('usermerge', 2);
  ALTER TABLE sessions ADD controls TEXT;
  ALTER TABLE records ADD observed TEXT;
  ALTER TABLE records ADD pinged_at INTEGER;
  ALTER TABLE bills ADD ping INTEGER;
  ALTER TABLE views ADD turn_key TEXT;
  CREATE INDEX views_by_turn ON views (tenant, turn_key) WHERE turn_key IS NOT NULL;
  CREATE TABLE compaction_points (
    tenant TEXT NOT NULL,
    key TEXT NOT NULL,
    about TEXT NOT NULL,
    tokens INTEGER NOT NULL,
    PRIMARY KEY (tenant, key)
  ) WITHOUT ROWID;
  CREATE TABLE to_index (id INTEGER PRIMARY KEY);
  CREATE TABLE to_unindex (
    first_passage INTEGER PRIMARY KEY,
    passages INTEGER NOT NULL,
    kind TEXT NOT NULL,
    call TEXT,
    media_type TEXT,
    text TEXT NOT NULL
  );
  CREATE TABLE merges_due (id INTEGER PRIMARY KEY AUTOINCREMENT);
  CREATE INDEX cuts_by_base ON cuts (extends, tenant) WHERE extends IS NOT NULL;
  CREATE INDEX sessions_by_name ON sessions (tenant, substr(name, 1, 200));
  CREATE INDEX renamed_sessions_by_head ON sessions (head, tenant) WHERE renamed = 1;
  `,
  `
  ALTER TABLE sessions ADD label TEXT;
  ALTER TABLE sessions ADD end_user TEXT NOT NULL DEFAULT '';
  ALTER TABLE sessions ADD credential TEXT;
  ALTER TABLE sessions ADD parent TEXT;
  ALTER TABLE session_originals ADD standing TEXT;
  CREATE TABLE trails (
    session INTEGER PRIMARY KEY,
    tenant TEXT NOT NULL,
    scope TEXT,
    tip TEXT NOT NULL,
    node TEXT NOT NULL,
    length INTEGER NOT NULL,
    own TEXT,
    kin TEXT NOT NULL,
    ending TEXT NOT NULL
  );
  CREATE TABLE sketches (
    session INTEGER NOT NULL,
    start INTEGER NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (session, start)
  ) WITHOUT ROWID;
  -- Until now the shape of an id told an unlabelled session, and a sub-agent of Claude Code.
  UPDATE sessions SET label = key WHERE name NOT GLOB '"s_${"[0-9a-f]".repeat(12)}"';
  UPDATE sessions SET parent = (
    SELECT key FROM sessions above WHERE above.tenant = sessions.tenant
      AND substr(above.name, 1, 200) = substr(sessions.name, 1, 37) || '"')
  WHERE name GLOB '"${[8, 4, 4, 4, 12].map((digits) => "[0-9a-f]".repeat(digits)).join("-")}/*';
  CREATE INDEX trails_by_tip ON trails (tenant, scope, tip, length, session) WHERE scope IS NOT NULL;
  CREATE INDEX sessions_by_label ON sessions (tenant, label, end_user) WHERE label IS NOT NULL;
  CREATE INDEX sessions_by_parent ON sessions (parent, tenant) WHERE parent IS NOT NULL;
  CREATE INDEX sessions_by_user ON sessions (end_user, tenant) WHERE end_user <> '';
  DROP INDEX sessions_by_name;
  -- Format 1 indexed whole originals. Those that still await an index by passage join the list of all that do.
  INSERT INTO to_index (id) SELECT rowid FROM search WHERE true ON CONFLICT DO NOTHING;
  DROP TABLE search;
  -- Format 2 read a terminal's codes as words, so texts that have any are indexed anew. With another bracket in each code,
  -- a text still gives the terms that it gave then, by which its old entries are erased.
  CREATE TEMP TABLE coloured AS
    SELECT holding, min(id) AS first_passage, count(*) AS passages, max(length) AS length FROM passages
    WHERE holding IN (SELECT held.id FROM session_originals held CROSS JOIN originals WHERE originals.id = held.original
      AND (instr(text, 'u001b[') OR instr(call, 'u001b[')))
    GROUP BY holding;
  INSERT INTO to_unindex (first_passage, passages, kind, call, media_type, text)
    SELECT first_passage, passages, kind, call, iif(length > 0, NULL, media_type), iif(length > 0, text, '""')
    FROM coloured CROSS JOIN session_originals held CROSS JOIN originals WHERE held.id = holding AND originals.id = held.original;
  UPDATE to_unindex SET text = replace(text, 'u001b[', 'u001b('), call = replace(call, 'u001b[', 'u001b(');
  DELETE FROM passages WHERE holding IN (SELECT holding FROM coloured);
  INSERT INTO to_index (id) SELECT holding FROM coloured WHERE true ON CONFLICT DO NOTHING;
  DROP TABLE coloured;
  ALTER TABLE to_index ADD first_passage INTEGER;
  ALTER TABLE to_index ADD indexed INTEGER NOT NULL DEFAULT 0;
  ALTER TABLE session_nodes ADD items_before INTEGER NOT NULL DEFAULT 0;
  ALTER TABLE session_nodes ADD items_through INTEGER NOT NULL DEFAULT 0;
  CREATE INDEX nodes_by_parent ON nodes (parent, tenant);
  WITH RECURSIVE placed (id, tenant, hash, earlier, through) AS (
    SELECT id, tenant, hash, 0, iif(json_valid(body), json_array_length(body), 1) FROM nodes WHERE parent IS NULL
    UNION ALL
    SELECT nodes.id, nodes.tenant, nodes.hash, through, through + iif(json_valid(body), json_array_length(body), 1)
    FROM placed CROSS JOIN nodes WHERE nodes.parent = placed.hash AND nodes.tenant = placed.tenant
  ) UPDATE session_nodes SET items_before = earlier, items_through = through FROM placed WHERE node = placed.id;
  DROP INDEX nodes_by_parent;
  CREATE INDEX session_nodes_by_place ON session_nodes (session, items_before);
  CREATE TABLE written_ahead (original INTEGER PRIMARY KEY);
  ALTER TABLE bills ADD long_write INTEGER;
  ALTER TABLE bills ADD tier TEXT;
  CREATE INDEX sessions_handed_to ON sessions (end_user, tenant) WHERE controls LIKE '%"handover":%';
  `,
];

/** Brings a store up to date. A current one is only read, so it opens while another process writes. */
export function migrate(db: Database, migrations = MIGRATIONS): void {
  const pending = db.transaction(() => {
    const version = Number(db.pragma("user_version", { simple: true }));
    const ours = db.pragma("application_id", { simple: true }) === APPLICATION_ID;
    if (!ours && db.prepare("SELECT 1 FROM sqlite_schema").get()) {
      throw unavailable(`${db.name} is another program's database; name another file with --store`);
    }
    if (version > migrations.length) {
      throw unavailable(`${db.name} has schema version ${version}; upgrade leantail to open it`);
    }
    return migrations.slice(version);
  });
  if (!pending().length) return;
  db.pragma("auto_vacuum = INCREMENTAL");
  db.pragma("journal_mode = WAL");
  db.transaction(() => {
    // Asked again under the write lock, as another process may have got here first.
    for (const migration of pending()) db.exec(migration);
    db.pragma(`application_id = ${APPLICATION_ID}`);
    db.pragma(`user_version = ${migrations.length}`);
  }).immediate();
}
