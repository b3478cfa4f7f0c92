import { LRUCache } from "lru-cache";
import type { Ancestor } from "../policy/record.ts";
import { isUnavailable } from "../util/errors.ts";
import { groupBy } from "../util/lists.ts";
import type { HiddenRounds, Store } from "./store.ts";

const CONVERSATIONS = 256;
const ROUND_CHARACTERS = 16_000_000;

/**
 * Keeps each live conversation's last cut and hidden rounds in memory, for when the store cannot be read. Without it the whole history
 * would go out, and a model that binds thinking would refuse it.
 */
export function rememberCuts(store: Store): Store {
  const recent = new LRUCache<string, Omit<Ancestor, "index">>({ max: CONVERSATIONS });
  const rounds = new LRUCache<string, HiddenRounds[]>({
    maxSize: ROUND_CHARACTERS,
    sizeCalculation: (all) => JSON.stringify(all).length,
  });
  /** Parents whose rounds the store did not take. */
  const unsaved = new Set<string>();
  const remembered = (nodes: string[], error: unknown): Ancestor => {
    const index = nodes.findLastIndex((node) => recent.has(node));
    const known = recent.get(nodes[index] ?? "");
    if (!known || !isUnavailable(error)) throw error;
    return { ...known, index };
  };
  return {
    ...store,
    async findPast(options) {
      try {
        const past = await store.findPast(options);
        const node = past.ancestor && options.nodes[past.ancestor.index];
        if (node) recent.set(node, past.ancestor);
        return past;
      } catch (error) {
        return { ancestor: remembered(options.nodes, error), held: 0 };
      }
    },
    findRecord: (nodes) => store.findRecord(nodes).catch((error: unknown) => remembered(nodes, error).record),
    async findRounds(parents) {
      const inMemory = (some: string[]) => some.flatMap((parent) => rounds.get(parent) ?? []);
      try {
        const found = await store.findRounds(parents);
        for (const [parent, all] of groupBy(found, (one) => one.parent))
          if (!rounds.has(parent)) rounds.set(parent, all);
        return [...inMemory(parents.filter((parent) => unsaved.has(parent))), ...found];
      } catch (error) {
        if (!isUnavailable(error)) throw error;
        return inMemory(parents);
      }
    },
    async saveRounds(hidden, sessionId) {
      rounds.set(hidden.parent, [hidden, ...(rounds.get(hidden.parent) ?? [])]);
      unsaved.add(hidden.parent);
      await store.saveRounds(hidden, sessionId);
      unsaved.delete(hidden.parent);
    },
    async commit(commit) {
      if (!(await store.commit(commit))) return false;
      const { record, replaces, lastNode, ancestorNode } = commit;
      const cut = commit.cut ?? recent.get(ancestorNode ?? "")?.cut;
      recent.delete(ancestorNode ?? "");
      recent.set(lastNode, { record, cut, contested: Boolean(replaces && replaces.cut !== record.cut) });
      return true;
    },
  };
}
