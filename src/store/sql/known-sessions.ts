import type { TrailEnd } from "../rows.ts";
import type { Holders, KnownSession } from "../store.ts";
import { type Dialect, type Statement, sql } from "./database.ts";
import { type Tenant, THE_SESSION, toKey, toText, toUserKey } from "./tenant.ts";
import { joinSketches, selectSketches, toScope } from "./trails.ts";

// How a request finds the sessions that it may belong to, and what each may reach.

const MOST_CANDIDATES = 6;
/** Only this many of a text's holders are read, the newest. Where others' sessions hide the user's, it counts as common. */
const MOST_HOLDERS = 12;
const MOST_IN_A_FAMILY = 10_000;
/** A search asks the index once for each session. */
const MOST_IN_A_FOLDER = 200;

export interface KnownRow {
  name: string;
  about: string;
  head: string;
  controls: string | null;
  label: string | null;
  credential: string | null;
  parent: string | null;
  trail: string | null;
}

export const KNOWN_COLUMNS = `name, about, head, controls, label, credential, parent,
  (SELECT ending FROM trails WHERE session = sessions.id) AS trail`;

/** That no other session holds the text which was this one's alone. */
export const HAS_OWN_TEXT = `(SELECT 1 FROM trails WHERE session = sessions.id AND own IS NOT NULL AND (
  SELECT 1 FROM session_originals other WHERE other.session <> sessions.id
    AND original = (SELECT id FROM originals WHERE tenant = @tenant AND hash = trails.own) LIMIT 1) IS NULL)`;

export function toKnownSession({
  name,
  about,
  head,
  controls,
  label,
  credential,
  parent,
  trail,
}: KnownRow): KnownSession {
  const [id, described] = [JSON.parse(name), JSON.parse(about)];
  return {
    id,
    head,
    user: described.user,
    compared: described.compared,
    agent: described.agent,
    folder: described.folder,
    answerTokens: described.answerTokens,
    label: label === null ? undefined : (described.label ?? id),
    credential: credential ?? undefined,
    ...(parent !== null && { isSubAgent: true }),
    controls: JSON.parse(controls ?? "null") ?? undefined,
    trail: (JSON.parse(trail ?? "null") as TrailEnd | null) ?? undefined,
  };
}

const selectKnown = (where: string, values: Statement["values"]) =>
  sql<KnownRow>(`SELECT ${KNOWN_COLUMNS} FROM sessions WHERE ${where}`, values);
const among = (dialect: Dialect, list: string) => dialect.among(`SELECT given.value FROM ${dialect.list(list).table}`);
const UNDER_THE_LABEL = "tenant = @tenant AND label = @label AND end_user = @user";

type HolderRow = Record<"label" | "kin" | "ends", string | null> & { name: string; end_user: string; renamed: number };

export interface SessionQuery {
  user?: string;
  label?: string;
  credential: string;
  /** The texts whose holders are wanted. */
  hashes: string[];
  /** Without a label: the request's system prompt, and the places on its path at which a session may have ended. */
  at: { system: string; tips: string[] };
}

export async function findSessions(tenant: Tenant, { user, label, credential, hashes, at }: SessionQuery) {
  const candidates =
    label === undefined
      ? selectKnown(
          `id ${tenant.dialect.among(`SELECT session FROM trails WHERE tenant = @tenant AND scope = @scope
             AND tip ${among(tenant.dialect, "@tips")} ORDER BY length DESC, session DESC LIMIT ${MOST_CANDIDATES}`)}
           ORDER BY id DESC`,
          { scope: toScope(user, at.system), tips: toText(at.tips) },
        )
      : selectKnown(
          `${UNDER_THE_LABEL} ORDER BY CASE WHEN credential = @credential THEN 0 ELSE 1 END, id LIMIT ${MOST_CANDIDATES}`,
          { label: toKey(label), user: toUserKey(user), credential },
        );
  const holdersOf = (hash: string) =>
    sql<HolderRow>(
      `SELECT name, label, end_user, renamed, (SELECT kin FROM trails WHERE session = sessions.id) AS kin,
         (SELECT node FROM trails WHERE session = sessions.id) AS ends FROM sessions
       WHERE id ${tenant.dialect.among(`SELECT session FROM session_originals
         WHERE original = (SELECT id FROM originals WHERE tenant = @tenant AND hash = @hash)
         ORDER BY session DESC LIMIT ${MOST_HOLDERS}`)} ORDER BY id DESC`,
      { hash },
    );
  const [sessions, ...found] = await tenant.read([candidates, ...hashes.map(holdersOf)]);
  const holders: Holders = new Map();
  for (const [index, rows] of found.entries()) {
    const ofUser = rows.filter((row) => row.end_user === toUserKey(user) && !row.renamed);
    const own = rows.length < MOST_HOLDERS || ofUser.length === rows.length ? ofUser : [];
    holders.set(
      hashes[index] ?? "",
      own.map((row) => ({
        id: JSON.parse(row.name),
        end: row.ends ?? undefined,
        isLabelled: row.label !== null,
        kin: JSON.parse(row.kin ?? "null") ?? undefined,
      })),
    );
  }
  return { sessions: sessions.map(toKnownSession), holders };
}

export async function readTrails(tenant: Tenant, sessionIds: string[]) {
  const keys = sessionIds.map(toKey);
  const found = await tenant.read([
    ...keys.map((session) => selectKnown(THE_SESSION, { session })),
    ...keys.map(selectSketches),
  ]);
  const sessions = found.slice(0, keys.length) as KnownRow[][];
  const sketches = found.slice(keys.length) as { body: string }[][];
  return sessions.flatMap(([row], index) => {
    const session = row && toKnownSession(row);
    return session?.trail
      ? [{ ...session, trail: { ...session.trail, sketches: joinSketches(sketches[index] ?? []) } }]
      : [];
  });
}

export async function findNamed(tenant: Tenant, { user, name }: { user?: string; name: string }) {
  const values = { label: toKey(name), session: toKey(name), user: toUserKey(user) };
  const [labelled, named] = await tenant.read([
    selectKnown(`${UNDER_THE_LABEL} ORDER BY id`, values),
    selectKnown(THE_SESSION, values),
  ]);
  return [...labelled, ...named.filter(({ name }) => !labelled.some((one) => one.name === name))].map(toKnownSession);
}

/** The sessions that began with a hand-over, which is never an end user's. An index holds these alone. */
export async function findHandedTo(tenant: Tenant): Promise<KnownSession[]> {
  const rows = await tenant.all(
    selectKnown(`tenant = @tenant AND end_user = '' AND controls LIKE '%"handover":%' ORDER BY id`, {}),
  );
  return rows.map(toKnownSession);
}

/** With `fromRoots`, it starts from the agents that started these sessions. */
export async function readDescendants(tenant: Tenant, sessionIds: string[], fromRoots = false) {
  const given = `SELECT key, parent FROM sessions WHERE tenant = @tenant AND key ${among(tenant.dialect, "@keys")}`;
  const above =
    "UNION SELECT s.key, s.parent FROM start CROSS JOIN sessions s WHERE s.tenant = @tenant AND s.key = start.parent";
  const rows = await tenant.all(
    sql<KnownRow>(
      `WITH RECURSIVE start (key, parent) AS (${given} ${fromRoots ? above : ""}), family (key) AS (
         SELECT key FROM start
         UNION SELECT s.key FROM family CROSS JOIN sessions s WHERE s.tenant = @tenant AND s.parent = family.key
       ) SELECT ${KNOWN_COLUMNS} FROM sessions
       WHERE tenant = @tenant AND key ${tenant.dialect.among(`SELECT key FROM family LIMIT ${MOST_IN_A_FAMILY}`)} ORDER BY id`,
      { keys: toText(sessionIds.map(toKey)) },
    ),
  );
  return rows.map(toKnownSession);
}

/** The user's latest sessions that were last seen in exactly this folder. */
export async function findInFolder(tenant: Tenant, { user, folder }: { user?: string; folder: string }) {
  const where = `tenant = @tenant AND end_user = @user AND renamed = 0 AND replace(about, @field, '') <> about
    ORDER BY updated_at DESC, id DESC LIMIT ${MOST_IN_A_FOLDER}`;
  const rows = await tenant.all(selectKnown(where, { user: toUserKey(user), field: `"folder":${toText(folder)}` }));
  return rows.map(toKnownSession).filter((session) => session.folder === folder && session.user === user);
}

/** That the row of `sessions` was stored with no label by an older format, and has had no request since. */
export const IS_OLDER_UNLABELLED = "label IS NULL AND (SELECT 1 FROM trails WHERE session = sessions.id) IS NULL";

export async function findOlderSessions(tenant: Tenant, node: string): Promise<KnownSession[]> {
  const holding = `SELECT session FROM session_nodes
    WHERE node = (SELECT id FROM nodes WHERE tenant = @tenant AND hash = @node) LIMIT ${MOST_HOLDERS}`;
  const where = `id ${tenant.dialect.among(holding)} AND renamed = 0 AND ${IS_OLDER_UNLABELLED}`;
  return (await tenant.all(selectKnown(where, { node }))).map(toKnownSession);
}
