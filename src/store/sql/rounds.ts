import { parseExact, stringifyExact } from "../../util/exact-json.ts";
import type { HiddenRounds } from "../rows.ts";
import { type Statement, sql } from "./database.ts";
import { toKey } from "./tenant.ts";

/** A node's hash is its own key, which spares a long history thousands of hashes on every request. */
export const toParentKey = (parent: string): string => (/^[0-9a-f]{32}$/.test(parent) ? parent : toKey(parent));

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
