import type { Commit } from "../store.ts";
import { insertCut, splitIntoRows } from "./cuts.ts";
import { forbid, type Statement, sql } from "./database.ts";
import { holding } from "./find-stored-state.ts";
import { insertView } from "./ledger.ts";
import { writeNodes } from "./nodes.ts";
import { writeOriginals } from "./originals.ts";
import { writeRecord } from "./records.ts";
import { writeRounds } from "./rounds.ts";
import { joinRun, setCompress, writeSession } from "./sessions.ts";
import { changeId, checkStep, writeStep } from "./steps.ts";
import { RECORDS_TENANT, type Tenant, toKey, toUserKey } from "./tenant.ts";

/** One batch, so a request costs one round trip to write, however much it brings. */
export function commitRequest(tenant: Tenant, commit: Commit): Promise<boolean> {
  const { view, step } = commit;
  const { run } = commit.caller;
  const [session, former] = [toKey(commit.session.id), toKey(step.formerId ?? commit.session.id)];
  const batch = [
    ...checkStep(step, former),
    ...checkAssumptions(commit, former),
    ...(step.formerId ? changeId(step.formerId, commit.session.id) : []),
    ...writeSession(commit.session),
    ...writeOriginals(tenant.dialect, commit.originals, session, commit.indexLater),
    ...writeStep(tenant.dialect, commit),
    ...(run ? [joinRun(toKey(run), session)] : []),
    ...writeNodes(tenant.dialect, commit.nodes, session),
    ...(commit.textOnly ? [] : writeDecision(commit, session)),
  ];
  return tenant.write(batch, [...new Set([session, former, view.lastNode])]);
}

function writeDecision(commit: Commit, session: string): Statement[] {
  const { view, record, cut } = commit;
  const recorded = new Set([view.lastReplyNode ?? view.lastNode, view.lastNode]);
  return [
    ...(commit.compressed ? [setCompress(session, undefined)] : []),
    ...commit.rounds.map((rounds) => writeRounds(rounds, session)),
    ...commit.nodesBeforeRound.map((node) =>
      sql(`UPDATE records SET contested = 1 WHERE tenant = ${RECORDS_TENANT} AND node = @node`, { session, node }),
    ),
    ...(cut ? splitIntoRows(cut, cut.extends).map(insertCut) : []),
    ...[...recorded].map((node) => writeRecord({ node, record, contested: false }, session, "replace")),
    insertView(view, session),
  ];
}

function checkAssumptions(commit: Commit, session: string): Statement[] {
  const { record, node, cut } = commit.assumes;
  const last = { node: commit.view.lastNode, cut: record?.cut, user: toUserKey(commit.session.user) };
  const standing = "SELECT 1 FROM records WHERE tenant = @tenant || @user AND node = @node";
  const missing = (query: string) => `SELECT 1 WHERE NOT EXISTS (${query})`;
  return [
    forbid(record ? `${standing} AND cut IS DISTINCT FROM @cut` : standing, last),
    ...(node ? [forbid(missing(holding("@node")), { session, node })] : []),
    ...(cut ? [forbid(missing("SELECT 1 FROM cuts WHERE tenant = @tenant AND id = @cut"), { cut })] : []),
  ];
}
