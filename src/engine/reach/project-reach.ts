import { maySearchProject } from "../../base/config/projects.ts";
import type { Config } from "../../base/config/schema.ts";
import type { Store } from "../../store/store.ts";
import { modelsReach, type Reach } from "./reach.ts";

export interface ProjectReach extends Reach {
  /** The sessions that it adds to the asker's own, each with its agent. */
  others: Map<string, { agent?: string }>;
}

/**
 * A model's reach with the other sessions of its folder and end user. Undefined where the settings do not allow that, or no
 * folder is known. Only a model's own search or recall may take it, and never a view or a reminder.
 */
export async function widenToProject(store: Store, config: Config, own: Reach): Promise<ProjectReach | undefined> {
  const { asker, sessionIds } = own;
  if (!asker?.folder || !sessionIds?.includes(asker.id) || !maySearchProject(config, asker.folder)) return undefined;
  const found = await store.findInFolder({ user: asker.user, folder: asker.folder });
  // Without a label, what a rewind took back is in the session that the asker has branched from.
  const kin = asker.label === undefined ? asker.trail?.kin : undefined;
  const others = found.filter(({ id, trail }) => id !== asker.id && (kin === undefined || trail?.kin !== kin));
  const ids = new Set(others.map(({ id }) => id));
  // Each is open no further than to its own model.
  const theirs = await modelsReach(store, [...ids]);
  return {
    ...own,
    sessionIds: [...new Set([...sessionIds, ...ids])],
    others: new Map(others.flatMap((one) => (sessionIds.includes(one.id) ? [] : [[one.id, one]]))),
    admits: (original) =>
      (sessionIds.includes(original.sessionId) && own.admits(original)) ||
      (ids.has(original.sessionId) && original.kind !== "system" && theirs.admits(original)),
  };
}
