import { setImmediate as breathe } from "node:timers/promises";
import { LRUCache } from "lru-cache";
import type { Config } from "../../base/config/schema.ts";
import { sum } from "../../base/lists.ts";
import { oncePerObject } from "../../base/once-per-value.ts";
import type { ViewFigures } from "../../core/policy/view-figures.ts";
import { hashText } from "../../core/transcript/hash.ts";
import type { Session, Store } from "../../store/store.ts";
import { addStats } from "./add-stats.ts";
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

/** Stands for the bills that belong to no session, such as those of side requests. No session has this id. */
export const STRAYS = "";

/** A session's figures, and those of its last view. */
type Tallied = { stats: Stats; last?: ViewFigures };
type Context = { store: Store; config: Config };

/** The figures of each session, by its id. */
export async function tallySessions(options: Context & { sessions: Wanted[]; since?: number }) {
  const { store, sessions, config, since } = options;
  const all = new Map<string, Tallied>();
  for (const part of splitIntoParts(sessions)) {
    for (const [sessionId, own] of await store.ledgers(part)) {
      const ledger = sessionId === STRAYS ? await store.ledger(undefined) : own;
      all.set(sessionId, { stats: tally({ sessionId, ledger, config, since }), last: ledger.views.at(-1)?.entry });
      // Replies stream between one session and the next.
      await breathe();
    }
  }
  return all;
}

/** The same as a list, with the `most` latest remembered. Each is counted again only when its `version`, or the settings, have changed. */
export function rememberTallies(most: number) {
  const memoryOf = oncePerObject((_: Store) => new LRUCache<string, Tallied & { stamp: string }>({ maxSize: most }));
  return async <const Asked extends (Wanted & { version?: string })[]>({ store, config }: Context, sessions: Asked) => {
    const [memory, settings] = [memoryOf(store), hashText(JSON.stringify(config))];
    const asked = sessions.map((one) => ({ ...one, stamp: `${one.version} ${settings}`, known: memory.get(one.id) }));
    const changed = asked.filter(({ known, stamp }) => known?.stamp !== stamp);
    const recounted = await tallySessions({ store, config, sessions: changed });
    return asked.map(({ id, stamp, known }): Tallied => {
      const tallied = recounted.get(id) ?? known ?? { stats: addStats([]) };
      memory.set(id, { ...tallied, stamp }, { size: 1 });
      return tallied;
    }) as { [Index in keyof Asked]: Tallied };
  };
}
