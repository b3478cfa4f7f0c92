import { lastOfEach } from "../../base/lists.ts";
import { idOfRounds } from "../rows.ts";
import type { StoredState, StoredStateQuery } from "../store.ts";
import { selectPoint } from "./compaction-points.ts";
import { type CutRow, chainFrom, joinChain } from "./cuts.ts";
import { sql } from "./database.ts";
import { HAS_OWN_TEXT, KNOWN_COLUMNS, type KnownRow, toKnownSession } from "./known-sessions.ts";
import { RECORD_COLUMNS, type RecordRow, toStoredRecord } from "./records.ts";
import { parseRounds, selectRounds } from "./rounds.ts";
import { SESSION_ID, type Tenant, THE_SESSION, toKey, toText, toUserKey } from "./tenant.ts";

/** That the session `@session` holds the node with this hash. */
export const holding = (hash: string): string => `
  SELECT 1 FROM session_nodes WHERE session = ${SESSION_ID}
    AND node = (SELECT id FROM nodes WHERE tenant = @tenant AND hash = ${hash})`;

/** One batch. The nodes are tried from the newest back, so a long history costs no more look-ups than a short one. */
export async function findStoredState(
  tenant: Tenant,
  { sessionId, user, nodes, parents = [], roundsOf = [sessionId], known, point }: StoredStateQuery,
): Promise<StoredState> {
  const values = {
    session: toKey(sessionId),
    user: toUserKey(user),
    nodes: toText(nodes.toReversed()),
    known: known?.id ?? "",
  };
  const { table, inOrder } = tenant.dialect.list("@nodes");
  const newest = (test: string) => `(SELECT given.value FROM ${table} WHERE (${test}) = 1 ${inOrder} LIMIT 1)`;
  const ofAncestor = `FROM records WHERE tenant = @tenant || @user
    AND node = ${newest("SELECT 1 FROM records WHERE tenant = @tenant || @user AND node = given.value")}`;

  const [[session], [found], cuts, copies, learnt] = await tenant.read([
    sql<
      KnownRow & {
        frame: string;
        compress: string | null;
        held: string | null;
        has_own: number | null;
        version: string;
      }
    >(
      `SELECT ${KNOWN_COLUMNS}, frame, compress, created_at || ' ' || revision AS version,
         ${HAS_OWN_TEXT} AS has_own, ${newest(holding("given.value"))} AS held
       FROM sessions WHERE ${THE_SESSION}`,
      values,
    ),
    sql<RecordRow>(`SELECT ${RECORD_COLUMNS} ${ofAncestor}`, values),
    sql<CutRow>(chainFrom(`SELECT cut ${ofAncestor}`), values),
    selectRounds(tenant.dialect, { parents, roundsOf, user }),
    ...(point ? [selectPoint(point)] : []),
  ]);
  const stored = found && toStoredRecord(found);
  const all = copies.map((copy) => ({ ...copy, rounds: parseRounds(copy) }));
  const rounds = lastOfEach(
    all.map((copy) => copy.rounds),
    idOfRounds,
  );
  const own = new Set(all.filter((copy) => copy.session === values.session).map((copy) => idOfRounds(copy.rounds)));
  const about = session && { ...toKnownSession(session), hasOwnText: Boolean(session.has_own) };
  return {
    session: about,
    ancestor: stored && {
      index: nodes.lastIndexOf(stored.node),
      record: stored.record,
      contested: stored.contested,
      cut: stored.record.cut ? joinChain(stored.record.cut, cuts, known) : undefined,
    },
    held: session?.held ? nodes.lastIndexOf(session.held) + 1 : 0,
    sessionHead: session?.head,
    sessionFrame: session?.frame,
    ledgerVersion: session?.version,
    compress: session?.compress ? JSON.parse(session.compress) : undefined,
    controls: about?.controls,
    rounds,
    learntPoint: learnt?.[0]?.tokens,
    unstored: { rounds: rounds.filter((one) => !own.has(idOfRounds(one))) },
  };
}
