import type { Database } from "better-sqlite3";
import { LeantailError } from "../../util/errors.ts";

/** "LNTL": tells a leantail store from any other SQLite file. */
const APPLICATION_ID = 0x4c4e544c;

// Entry n takes a store from version n to n + 1. A released entry never changes: add another.
// Text from users is kept as a JSON string, which carries the lone surrogates and NULs that SQL text cannot.
const MIGRATIONS = [
  `
  CREATE TABLE sessions (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    tenant TEXT NOT NULL,
    name TEXT NOT NULL,
    title TEXT NOT NULL,
    format TEXT NOT NULL,
    model TEXT NOT NULL,
    head TEXT NOT NULL,
    messages INTEGER NOT NULL,
    renamed INTEGER NOT NULL DEFAULT 0,
    compress TEXT,
    created_at INTEGER NOT NULL,
    updated_at INTEGER NOT NULL,
    UNIQUE (tenant, name)
  );
  CREATE TABLE run_sessions (
    tenant TEXT NOT NULL,
    run TEXT NOT NULL,
    session INTEGER NOT NULL,
    PRIMARY KEY (tenant, run, session)
  ) WITHOUT ROWID;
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
    tenant TEXT NOT NULL,
    node TEXT NOT NULL,
    session INTEGER NOT NULL,
    PRIMARY KEY (tenant, node, session)
  ) WITHOUT ROWID;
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
    tool TEXT,
    target TEXT,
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
    contested INTEGER NOT NULL DEFAULT 0,
    body TEXT NOT NULL,
    PRIMARY KEY (tenant, node)
  ) WITHOUT ROWID;
  CREATE TABLE rounds (
    tenant TEXT NOT NULL,
    parent TEXT NOT NULL,
    key TEXT NOT NULL,
    session INTEGER,
    body TEXT NOT NULL,
    PRIMARY KEY (tenant, parent, key)
  );
  CREATE TABLE views (
    tenant TEXT NOT NULL,
    id TEXT NOT NULL,
    session INTEGER NOT NULL,
    last_node TEXT NOT NULL,
    last_reply_node TEXT,
    cut TEXT,
    model TEXT NOT NULL,
    at INTEGER NOT NULL,
    stats TEXT NOT NULL,
    replies INTEGER NOT NULL DEFAULT 0,
    prompt_tokens INTEGER NOT NULL DEFAULT 0,
    cache_read_tokens INTEGER NOT NULL DEFAULT 0,
    cache_write_tokens INTEGER NOT NULL DEFAULT 0,
    output_tokens INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (tenant, id)
  );
  CREATE INDEX views_by_session ON views (session, at);
  `,
];

/** Brings a store up to date. A current one is only read, so it opens while another process writes. */
export function migrate(db: Database, migrations = MIGRATIONS): void {
  const pending = db.transaction(() => {
    const version = Number(db.pragma("user_version", { simple: true }));
    const ours = db.pragma("application_id", { simple: true }) === APPLICATION_ID;
    if (!ours && db.prepare("SELECT 1 FROM sqlite_schema").get()) {
      throw new LeantailError("store_unavailable", `${db.name} is another program's database`);
    }
    if (version > migrations.length) {
      throw new LeantailError(
        "store_unavailable",
        `${db.name} has schema version ${version}; upgrade leantail to open it`,
      );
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
