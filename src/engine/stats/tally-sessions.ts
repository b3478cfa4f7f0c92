import { setImmediate as breathe } from "node:timers/promises";
import type { Config } from "../../base/config/schema.ts";
import { sum } from "../../base/lists.ts";
import type { Session, Store } from "../../store/store.ts";
import type { Stats } from "./stats.ts";
import { tally } from "./tally.ts";

// The ledgers of a large store are read in parts, so that they are never all in memory. The number of parts has a
// limit, as each is a round trip.
const MOST_PARTS = 10;
const LEAST_ROWS_IN_A_PART = 20_000;

type Wanted = Pick<Session, "id"> & Partial<Pick<Session, "revision" | "messages">>;

/** Each view and bill raises the revision, except in an import, where the messages are the better guide. */
const estimateRows = ({ revision = 0, messages = 0 }: Wanted) => Math.max(1, revision, messages);

function splitIntoParts(sessions: Wanted[]): string[][] {
  const rowsInAPart = Math.max(LEAST_ROWS_IN_A_PART, sum(sessions, estimateRows) / MOST_PARTS);
  const parts: string[][] = [];
  let room = 0;
  for (const session of sessions) {
    if (room <= 0) {
      parts.push([]);
      room = rowsInAPart;
    }
    parts.at(-1)?.push(session.id);
    room -= estimateRows(session);
  }
  return parts;
}

/** The figures of each session, by its id. */
export async function tallySessions(options: {
  store: Store;
  sessions: Wanted[];
  config: Config;
  since?: number;
}): Promise<Map<string, Stats>> {
  const { store, sessions, config, since } = options;
  const all = new Map<string, Stats>();
  for (const part of splitIntoParts(sessions)) {
    for (const [sessionId, ledger] of await store.ledgers(part)) {
      all.set(sessionId, tally({ sessionId, ledger, config, since }));
      // Replies stream between one session and the next.
      await breathe();
    }
  }
  return all;
}
