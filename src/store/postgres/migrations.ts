import type { ClientBase } from "pg";
import { unavailable } from "../../base/errors.ts";

/** The tables have a schema of their own, so they can share a database with others. */
export const SCHEMA = "leantail";
/** "LNTL", as the key of the lock that replicas migrate under. */
const MIGRATION_LOCK = 0x4c4e544c;

// Entry n takes a store from version n to n + 1. A released entry never changes: add another.
// The "C" collation compares bytes and folds only ASCII letters, as SQLite does.
const MIGRATIONS = [
  `
  CREATE TABLE sessions (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    tenant text COLLATE "C" NOT NULL,
    key text COLLATE "C" NOT NULL,
    name text NOT NULL,
    title text NOT NULL,
    about text NOT NULL,
    head text COLLATE "C" NOT NULL,
    frame text COLLATE "C" NOT NULL,
    compress text,
    renamed integer NOT NULL DEFAULT 0,
    revision bigint NOT NULL DEFAULT 0,
    originals bigint NOT NULL DEFAULT 0 CONSTRAINT parts_in_one_session CHECK (originals <= 16777216),
    bytes bigint NOT NULL DEFAULT 0,
    created_at bigint NOT NULL,
    updated_at bigint NOT NULL,
    used_at bigint NOT NULL,
    UNIQUE (tenant, key)
  );
  CREATE TABLE run_sessions (
    tenant text COLLATE "C" NOT NULL,
    run text COLLATE "C" NOT NULL,
    session bigint NOT NULL,
    PRIMARY KEY (tenant, run, session)
  );
  CREATE INDEX run_sessions_by_session ON run_sessions (session);
  CREATE TABLE nodes (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    tenant text COLLATE "C" NOT NULL,
    hash text COLLATE "C" NOT NULL,
    parent text COLLATE "C",
    at bigint NOT NULL,
    body text NOT NULL,
    UNIQUE (tenant, hash)
  );
  CREATE TABLE session_nodes (
    session bigint NOT NULL,
    node bigint NOT NULL,
    PRIMARY KEY (session, node)
  );
  CREATE INDEX session_nodes_by_node ON session_nodes (node);
  CREATE TABLE originals (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    tenant text COLLATE "C" NOT NULL,
    hash text COLLATE "C" NOT NULL,
    media_type text,
    text text COLLATE "C" NOT NULL,
    UNIQUE (tenant, hash)
  );
  CREATE TABLE session_originals (
    id bigint PRIMARY KEY,
    tenant text COLLATE "C" NOT NULL,
    session bigint NOT NULL,
    original bigint NOT NULL,
    kind text NOT NULL,
    call text,
    message bigint NOT NULL,
    at bigint NOT NULL,
    UNIQUE (original, session)
  );
  CREATE INDEX session_originals_by_tenant ON session_originals (tenant, id);
  CREATE TABLE search (
    rowid bigint PRIMARY KEY,
    terms text[] COLLATE "C" NOT NULL
  );
  CREATE INDEX search_by_term ON search USING gin (terms) WITH (gin_pending_list_limit = 512);
  CREATE TABLE cuts (
    tenant text COLLATE "C" NOT NULL,
    id text COLLATE "C" NOT NULL,
    extends text COLLATE "C",
    body bytea NOT NULL,
    PRIMARY KEY (tenant, id)
  );
  CREATE TABLE records (
    tenant text COLLATE "C" NOT NULL,
    node text COLLATE "C" NOT NULL,
    cut text COLLATE "C",
    model text NOT NULL,
    calibration double precision NOT NULL,
    contested integer NOT NULL,
    body text NOT NULL,
    PRIMARY KEY (tenant, node)
  );
  CREATE TABLE rounds (
    tenant text COLLATE "C" NOT NULL,
    parent text COLLATE "C" NOT NULL,
    key text COLLATE "C" NOT NULL,
    session text COLLATE "C" NOT NULL,
    at bigint NOT NULL,
    body text NOT NULL,
    PRIMARY KEY (tenant, parent, key, session)
  );
  CREATE INDEX rounds_by_session ON rounds (tenant, session);
  CREATE TABLE views (
    seq bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    tenant text COLLATE "C" NOT NULL,
    id text COLLATE "C" NOT NULL,
    session bigint NOT NULL,
    last_node text COLLATE "C" NOT NULL,
    last_reply_node text COLLATE "C",
    cut text COLLATE "C",
    at bigint NOT NULL,
    body text NOT NULL,
    UNIQUE (tenant, id)
  );
  CREATE INDEX views_by_session ON views (session);
  CREATE INDEX views_by_cut ON views (tenant, cut);
  CREATE TABLE bills (
    seq bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    tenant text COLLATE "C" NOT NULL,
    session text COLLATE "C" NOT NULL,
    view text COLLATE "C",
    at bigint NOT NULL,
    model text NOT NULL,
    prompt bigint NOT NULL,
    cache_read bigint NOT NULL,
    cache_write bigint NOT NULL,
    output bigint NOT NULL
  );
  CREATE INDEX bills_by_session ON bills (tenant, session);
  `,
  `
  ALTER TABLE sessions ADD passages bigint NOT NULL DEFAULT 0 CONSTRAINT passages_in_one_session CHECK (passages <= 67108864);
  CREATE TABLE passages (
    id bigint PRIMARY KEY,
    tenant text COLLATE "C" NOT NULL,
    holding bigint NOT NULL,
    said integer NOT NULL,
    start integer NOT NULL,
    length integer NOT NULL,
    shape integer NOT NULL
  );
  CREATE TABLE passage_search (
    rowid bigint PRIMARY KEY,
    terms text[] COLLATE "C" NOT NULL
  );
  CREATE INDEX passage_search_by_term ON passage_search USING gin (terms) WITH (gin_pending_list_limit = 512);
  ALTER TABLE sessions ADD controls text;
  ALTER TABLE records ADD observed text, ADD pinged_at bigint;
  ALTER TABLE bills ADD ping integer;
  ALTER TABLE views ADD turn_key text COLLATE "C";
  CREATE INDEX views_by_turn ON views (tenant, turn_key) WHERE turn_key IS NOT NULL;
  CREATE TABLE compaction_points (
    tenant text COLLATE "C" NOT NULL,
    key text COLLATE "C" NOT NULL,
    about text NOT NULL,
    tokens bigint NOT NULL,
    PRIMARY KEY (tenant, key)
  );
  CREATE TABLE to_index (id bigint PRIMARY KEY);
  ALTER TABLE sessions ALTER name TYPE text COLLATE "C";
  CREATE INDEX cuts_by_base ON cuts (extends, tenant) WHERE extends IS NOT NULL;
  CREATE INDEX sessions_by_name ON sessions (tenant, substr(name, 1, 200));
  CREATE INDEX renamed_sessions_by_head ON sessions (head, tenant) WHERE renamed = 1;
  `,
  `
  ALTER TABLE sessions ADD label text COLLATE "C", ADD end_user text COLLATE "C" NOT NULL DEFAULT '',
    ADD credential text, ADD parent text COLLATE "C";
  ALTER TABLE session_originals ADD standing text;
  CREATE TABLE trails (
    session bigint PRIMARY KEY,
    tenant text COLLATE "C" NOT NULL,
    scope text COLLATE "C",
    tip text COLLATE "C" NOT NULL,
    node text COLLATE "C" NOT NULL,
    length bigint NOT NULL,
    own text COLLATE "C",
    kin text NOT NULL,
    ending text NOT NULL
  );
  CREATE TABLE sketches (
    session bigint NOT NULL,
    start bigint NOT NULL,
    body text NOT NULL,
    PRIMARY KEY (session, start)
  );
  -- Until now the shape of an id told an unlabelled session, and a sub-agent of Claude Code.
  UPDATE sessions SET label = key WHERE name !~ '^"s_[0-9a-f]{12}"$';
  UPDATE sessions SET parent = (
    SELECT key FROM sessions above WHERE above.tenant = sessions.tenant
      AND substr(above.name, 1, 200) = substr(sessions.name, 1, 37) || '"')
  WHERE name ~ '^"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}/';
  CREATE INDEX trails_by_tip ON trails (tenant, scope, tip, length, session) WHERE scope IS NOT NULL;
  CREATE INDEX sessions_by_label ON sessions (tenant, label, end_user) WHERE label IS NOT NULL;
  CREATE INDEX sessions_by_parent ON sessions (parent, tenant) WHERE parent IS NOT NULL;
  CREATE INDEX sessions_by_user ON sessions (end_user, tenant) WHERE end_user <> '';
  DROP INDEX sessions_by_name;
  -- Format 1 indexed whole originals. Those that still await an index by passage join the list of all that do.
  INSERT INTO to_index (id) SELECT rowid FROM search WHERE true ON CONFLICT DO NOTHING;
  DROP TABLE search;
  -- Format 2 read a terminal's codes as words, so texts that have any are indexed anew.
  WITH coloured AS (
    DELETE FROM passages WHERE holding IN (SELECT held.id FROM session_originals held JOIN originals ON originals.id = held.original
      WHERE strpos(text, 'u001b[') > 0) RETURNING id, holding
  ), erased AS (DELETE FROM passage_search WHERE rowid IN (SELECT id FROM coloured))
  INSERT INTO to_index (id) SELECT DISTINCT holding FROM coloured ON CONFLICT DO NOTHING;
  ALTER TABLE to_index ADD first_passage bigint;
  ALTER TABLE to_index ADD indexed bigint NOT NULL DEFAULT 0;
  ALTER TABLE session_nodes ADD items_before bigint NOT NULL DEFAULT 0;
  ALTER TABLE session_nodes ADD items_through bigint NOT NULL DEFAULT 0;
  CREATE INDEX nodes_by_parent ON nodes (parent, tenant);
  WITH RECURSIVE placed (id, tenant, hash, earlier, through) AS (
    SELECT id, tenant, hash, 0, json_array_length(body::json) FROM nodes WHERE parent IS NULL
    UNION ALL
    SELECT nodes.id, nodes.tenant, nodes.hash, through, through + json_array_length(body::json)
    FROM placed CROSS JOIN nodes WHERE nodes.parent = placed.hash AND nodes.tenant = placed.tenant
  ) UPDATE session_nodes SET items_before = earlier, items_through = through FROM placed WHERE node = placed.id;
  DROP INDEX nodes_by_parent;
  CREATE INDEX session_nodes_by_place ON session_nodes (session, items_before);
  ALTER TABLE bills ADD long_write bigint;
  ALTER TABLE bills ADD tier text;
  CREATE INDEX sessions_handed_to ON sessions (end_user, tenant) WHERE controls LIKE '%"handover":%';
  `,
];

// A replica that freezes in the middle loses its turn, and the others say that they wait for it.
const PATIENCE = "SET LOCAL lock_timeout = '10s'; SET LOCAL idle_in_transaction_session_timeout = '30s'";

/** Brings a store up to date, in one transaction. Replicas that start together take turns, so one does the work. */
export async function migrate(client: ClientBase, migrations = MIGRATIONS): Promise<void> {
  const has = async (query: string) => Boolean((await client.query(query, [SCHEMA])).rowCount);
  const readVersion = async () => {
    if (!(await has("SELECT FROM pg_tables WHERE schemaname = $1 AND tablename = 'migrations'"))) return undefined;
    return (await client.query(`SELECT FROM ${SCHEMA}.migrations`)).rowCount ?? 0;
  };
  if ((await readVersion()) === migrations.length) return;

  await client.query(`BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL search_path = ${SCHEMA}; ${PATIENCE}`);
  await client.query("SELECT pg_advisory_xact_lock($1, 0)", [MIGRATION_LOCK]);
  // An administrator may have made the schema, for a role that is not allowed to.
  if (!(await has("SELECT FROM pg_namespace WHERE nspname = $1"))) await client.query(`CREATE SCHEMA ${SCHEMA}`);
  if ((await readVersion()) === undefined)
    await client.query("CREATE TABLE migrations (version integer PRIMARY KEY, at timestamptz NOT NULL DEFAULT now())");

  const version = (await readVersion()) ?? 0;
  if (version > migrations.length)
    throw unavailable(`the store has schema version ${version}; upgrade leantail to open it`);
  for (const [index, migration] of migrations.entries()) {
    if (index < version) continue;
    await client.query(migration);
    await client.query("INSERT INTO migrations (version) VALUES ($1)", [index + 1]);
  }
  await client.query("COMMIT");
}
