import { parseExact, stringifyExact } from "../../util/exact-json.ts";
import type { HiddenRounds } from "../store.ts";
import type { Connection } from "./connection.ts";
import { sessionRow } from "./sessions.ts";

export function writeRounds(db: Connection, rounds: HiddenRounds, sessionId: string | undefined): void {
  db.run(
    "INSERT OR REPLACE INTO rounds (tenant, parent, key, session, body) VALUES (@tenant, @parent, @key, @session, @body)",
    {
      parent: rounds.parent,
      key: rounds.key,
      session: sessionRow(db, sessionId ?? "")?.id,
      body: stringifyExact(rounds),
    },
  );
}

export function readRounds(db: Connection, parents: string[]): HiddenRounds[] {
  const rows = db.all<{ body: string }>(
    "SELECT body FROM json_each(@parents) given CROSS JOIN rounds ON tenant = @tenant AND rounds.parent = given.value",
    { parents: JSON.stringify(parents) },
  );
  return rows.map(({ body }) => parseExact(body) as HiddenRounds);
}
