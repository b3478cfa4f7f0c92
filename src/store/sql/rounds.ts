import { parseExact, stringifyExact } from "../../base/exact-json.ts";
import type { HiddenRounds } from "../rows.ts";
import type { RoundsOf } from "../store.ts";
import { type Dialect, type Statement, sql } from "./database.ts";
import { IS_OLDER_UNLABELLED } from "./known-sessions.ts";
import { inTheSession, ORIGINAL_IDS, type Tenant, toKey, toText, toUserKey } from "./tenant.ts";

/** A node's hash is its own key, which spares a long history thousands of hashes on every request. */
const toParentKey = (parent: string): string => (/^[0-9a-f]{32}$/.test(parent) ? parent : toKey(parent));

export const parseRounds = ({ body }: { body: string }): HiddenRounds => parseExact(body) as HiddenRounds;

/** Each session that uses them has a copy, so that they outlive the one that made them. */
export function writeRounds(rounds: HiddenRounds, session: string): Statement {
  return sql(
    `INSERT INTO rounds (tenant, parent, key, session, at, body) VALUES (@tenant, @parent, @key, @session, @at, @body)
     ON CONFLICT (tenant, parent, key, session) DO UPDATE SET at = excluded.at, body = excluded.body`,
    {
      parent: toParentKey(rounds.parent),
      key: toKey(rounds.key),
      session,
      at: Date.now(),
      body: stringifyExact(rounds),
    },
  );
}

type RoundsRow = { body: string; session: string };

const underParents = (dialect: Dialect, test: string) => `SELECT body, session FROM rounds
  WHERE tenant = @tenant AND parent IN (SELECT given.value FROM ${dialect.list("@parents").table}) AND ${test} ORDER BY at`;
const ofSessionThat = (test: string) =>
  `(SELECT 1 FROM sessions WHERE sessions.tenant = @tenant AND sessions.key = rounds.session AND ${test}) = 1`;

export function selectRounds(
  dialect: Dialect,
  { parents, roundsOf, user }: { parents: string[]; roundsOf: RoundsOf; user?: string },
): Statement<RoundsRow> {
  const isAny = roundsOf === "any";
  const test = isAny
    ? ofSessionThat("end_user = @user")
    : `session IN (SELECT given.value FROM ${dialect.list("@sessions").table})`;
  return sql(underParents(dialect, test), {
    parents: toText(parents.map(toParentKey)),
    sessions: toText(isAny ? [] : roundsOf.map(toKey)),
    user: toUserKey(user),
  });
}

export async function findOlderRounds(tenant: Tenant, parents: string[]): Promise<HiddenRounds[]> {
  const query = underParents(tenant.dialect, ofSessionThat(IS_OLDER_UNLABELLED));
  return (await tenant.all(sql<RoundsRow>(query, { parents: toText(parents.map(toParentKey)) }))).map(parseRounds);
}

export const selectOwnRounds = (session: string): Statement<{ body: string }> =>
  sql("SELECT body FROM rounds WHERE tenant = @tenant AND session = @session ORDER BY parent, key", { session });

export const readRounds = async (tenant: Tenant, sessionId: string): Promise<HiddenRounds[]> =>
  (await tenant.all(selectOwnRounds(toKey(sessionId)))).map(parseRounds);

export async function withdrawRounds(tenant: Tenant, sessionId: string, all: HiddenRounds[], hashes: string[]) {
  const session = toKey(sessionId);
  const batch = [
    ...all.map(({ parent, key }) =>
      sql("DELETE FROM rounds WHERE tenant = @tenant AND parent = @parent AND key = @key AND session = @session", {
        parent: toParentKey(parent),
        key: toKey(key),
        session,
      }),
    ),
    // A round's last words are the client's own reply too, so only what the recall tools gave is marked.
    sql(
      `UPDATE session_originals SET standing = 'foreign' WHERE id ${inTheSession(ORIGINAL_IDS)} AND kind IN ('result', 'media')
         AND (SELECT hash FROM originals WHERE id = original) IN (SELECT given.value FROM ${tenant.dialect.list("@hashes").table})`,
      { session, hashes: toText(hashes) },
    ),
  ];
  await tenant.write(batch, [session]);
}
