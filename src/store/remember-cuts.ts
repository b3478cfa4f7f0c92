import { LRUCache } from "lru-cache";
import type { Ancestor } from "../policy/record.ts";
import { isUnavailable } from "../util/errors.ts";
import type { Store } from "./store.ts";

const CONVERSATIONS = 256;

/**
 * Keeps each live conversation's last cut in memory, for when the store cannot be read. Without it the whole history
 * would go out, and a model that binds thinking would refuse it.
 */
export function rememberCuts(store: Store): Store {
  const recent = new LRUCache<string, Omit<Ancestor, "index">>({ max: CONVERSATIONS });
  const deepest = (nodes: string[]) => nodes.findLastIndex((node) => recent.has(node));
  return {
    ...store,
    async findPast(options) {
      try {
        const past = await store.findPast(options);
        const node = past.ancestor && options.nodes[past.ancestor.index];
        if (node) recent.set(node, past.ancestor);
        return past;
      } catch (error) {
        const index = deepest(options.nodes);
        const known = recent.get(options.nodes[index] ?? "");
        if (!known || !isUnavailable(error)) throw error;
        return { ancestor: { ...known, index }, held: 0 };
      }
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
