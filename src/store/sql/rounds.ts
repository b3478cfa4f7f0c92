import { parseExact, stringifyExact } from "../../util/exact-json.ts";
import type { HiddenRounds } from "../rows.ts";
import { type Statement, sql } from "./database.ts";
import { keyOf } from "./tenant.ts";

/** A node's hash is its own key, which spares a long history thousands of hashes on every request. */
export const parentKeyOf = (parent: string): string => (/^[0-9a-f]{32}$/.test(parent) ? parent : keyOf(parent));

export const roundsOf = ({ body }: { body: string }): HiddenRounds => parseExact(body) as HiddenRounds;

/** Each session that uses them has a copy, so that they outlive the one that made them. */
export function writeRounds(rounds: HiddenRounds, session: string): Statement {
  return sql(
    `INSERT INTO rounds (tenant, parent, key, session, at, body) VALUES (@tenant, @parent, @key, @session, @at, @body)
     ON CONFLICT (tenant, parent, key, session) DO UPDATE SET at = excluded.at, body = excluded.body`,
    {
      parent: parentKeyOf(rounds.parent),
      key: keyOf(rounds.key),
      session,
      at: Date.now(),
      body: stringifyExact(rounds),
    },
  );
}
