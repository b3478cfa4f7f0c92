import type { StoredCut } from "../rows.ts";
import type { Commit } from "../store.ts";
import { insertCut } from "./cuts.ts";
import { forbid, type Statement, sql } from "./database.ts";
import { holding } from "./find-stored-state.ts";
import { insertView } from "./ledger.ts";
import { writeNodes } from "./nodes.ts";
import { writeOriginals } from "./originals.ts";
import { writeRecord } from "./records.ts";
import { writeRounds } from "./rounds.ts";
import { joinRun, setCompress, writeSession } from "./sessions.ts";
import { SESSION_ID, type Tenant, toKey } from "./tenant.ts";

/** One batch, so a request costs one round trip to write, however much it brings. */
export function commitRequest(tenant: Tenant, commit: Commit): Promise<boolean> {
  const { view, record, run, formerId, cut } = commit;
  const session = toKey(commit.session.id);
  const recorded = new Set([view.lastReplyNode ?? view.lastNode, view.lastNode]);
  const batch = [
    ...checkAssumptions(commit, session),
    ...writeSession(commit.session),
    ...(formerId ? takeOver(toKey(formerId), session) : []),
    ...(commit.compressed ? [setCompress(session, undefined)] : []),
    ...(run ? [joinRun(toKey(run), session)] : []),
    ...writeOriginals(tenant.dialect, commit.originals, session, commit.indexLater),
    ...writeNodes(tenant.dialect, commit.nodes, session),
    ...commit.rounds.map((rounds) => writeRounds(rounds, session)),
    ...commit.contests.map((node) =>
      sql("UPDATE records SET contested = 1 WHERE tenant = @tenant AND node = @node", { node }),
    ),
    ...(cut ? [insertCut(withoutInheritedEdits(cut))] : []),
    ...[...recorded].map((node) => writeRecord({ node, record, contested: false }, "replace")),
    insertView(view, session),
  ];
  return tenant.write(batch, [session, view.lastNode]);
}

function checkAssumptions({ assumes: { record, node, cut }, view }: Commit, session: string): Statement[] {
  const standing = "SELECT 1 FROM records WHERE tenant = @tenant AND node = @node";
  const missing = (query: string) => `SELECT 1 WHERE NOT EXISTS (${query})`;
  return [
    forbid(record ? `${standing} AND cut IS DISTINCT FROM @cut` : standing, { node: view.lastNode, cut: record?.cut }),
    ...(node ? [forbid(missing(holding("@node")), { session, node })] : []),
    ...(cut ? [forbid(missing("SELECT 1 FROM cuts WHERE tenant = @tenant AND id = @cut"), { cut })] : []),
  ];
}

function withoutInheritedEdits({
  id,
  compaction,
  edits,
  pinned,
  extends: base,
}: NonNullable<Commit["cut"]>): StoredCut {
  return base ? { id, extends: base.id, edits: edits.slice(base.edits.length) } : { id, compaction, edits, pinned };
}

/** The name that a session had before its first reply still works, but is not listed, and its first call moves over. */
function takeOver(former: string, session: string): Statement[] {
  const formerId = "(SELECT id FROM sessions WHERE tenant = @tenant AND key = @former)";
  return [
    `UPDATE sessions SET renamed = 1 WHERE id = ${formerId}`,
    `UPDATE sessions SET controls = (SELECT controls FROM sessions WHERE id = ${formerId}) WHERE id = ${SESSION_ID}`,
    `UPDATE views SET session = ${SESSION_ID} WHERE session = ${formerId}`,
    "UPDATE bills SET session = @session WHERE tenant = @tenant AND session = @former",
  ].map((text) => sql(text, { former, session }));
}
