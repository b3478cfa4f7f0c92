import { LRUCache } from "lru-cache";
import type { Cut } from "../policy/cut.ts";
import type { Ancestor } from "../policy/record.ts";
import { isUnavailable } from "../util/errors.ts";
import { flatMap, lastOfEach, sum } from "../util/lists.ts";
import { type HiddenRounds, idOfRounds } from "./rows.ts";
import type { Store, StoredState, StoredStateQuery } from "./store.ts";

const NODES = 512;
/** To skip fewer nodes than this in a look-up saves too little to be worth the risk of a second one. */
const LEAST_SKIPPED = 50;
/** For each tenant. A string takes up to two bytes for each character. */
const MOST_BYTES = { cuts: 64 * 2 ** 20, rounds: 32 * 2 ** 20 };
const RECORD_BYTES = 1000;
const EDIT_BYTES = 200;

const sizeInBytes = (cut?: Cut) =>
  2 * ((cut?.compaction?.summary.length ?? 0) + (cut?.pinned?.length ?? 0)) +
  sum(cut?.edits ?? [], ({ text }) => 2 * text.length + EDIT_BYTES);

export interface StoreWithMemory extends Store {
  /** The hidden rounds that this process has met, which are most likely all that `findStoredState` will give. */
  recentRounds(parents: string[]): HiddenRounds[];
  clearMemory(): void;
}

/**
 * Keeps each live conversation's last cut and hidden rounds in memory, for when the store cannot be read or has lost
 * them. Without that the whole history would go out, and a model that binds thinking would refuse it.
 */
export function withMemory(store: Store): StoreWithMemory {
  const recent = new LRUCache<string, Omit<Ancestor, "index"> & { nodes: string[] }>({
    max: NODES,
    maxSize: MOST_BYTES.cuts,
    sizeCalculation: ({ cut }) => RECORD_BYTES + sizeInBytes(cut),
  });
  const rounds = new LRUCache<string, HiddenRounds[]>({
    maxSize: MOST_BYTES.rounds,
    sizeCalculation: (all) => 2 * JSON.stringify(all).length,
  });
  const recentRounds = (parents: string[]) =>
    rounds.size ? flatMap(parents, (parent) => rounds.get(parent) ?? []) : [];
  const remember = (one: HiddenRounds) =>
    rounds.set(one.parent, lastOfEach([...recentRounds([one.parent]), one], idOfRounds));

  return {
    ...store,
    recentRounds,
    clearMemory() {
      recent.clear();
      rounds.clear();
    },
    async findStoredState(query) {
      const { nodes } = query;
      const index = nodes.findLastIndex((node) => recent.has(node));
      const known = recent.get(nodes[index] ?? "");
      const { stored, parents } = await findFrom(store, { ...query, known: known?.cut }, index).catch(
        (error: unknown) => {
          if (!known || !isUnavailable(error)) throw error;
          return { stored: { held: 0, rounds: [] } as StoredState, parents: query.parents ?? [] };
        },
      );
      const inMemory = recentRounds(parents);
      const [inStore, remembered] = [new Set(stored.rounds.map(idOfRounds)), new Set(inMemory.map(idOfRounds))];
      for (const one of stored.rounds) if (!remembered.has(idOfRounds(one))) remember(one);
      const lost = inMemory.filter((one) => !inStore.has(idOfRounds(one)));
      const unstored = { rounds: [...(stored.unstored?.rounds ?? []), ...lost] };
      const older = recentRounds(query.parents?.slice(0, query.parents.length - parents.length) ?? []);
      const whole = { ...stored, rounds: [...older, ...stored.rounds, ...lost], unstored };

      if (known && index > (stored.ancestor?.index ?? -1))
        return { ...whole, ancestor: { ...known, index }, unstored: { ...unstored, cut: known.cut } };
      const { ancestor } = stored;
      const node = nodes[ancestor?.index ?? -1];
      if (ancestor && node) recent.set(node, { ...ancestor, nodes: recent.get(node)?.nodes ?? [node] });
      return whole;
    },
    saveRounds(all, sessionId) {
      for (const one of all) remember(one);
      return store.saveRounds(all, sessionId);
    },
    async commit(commit) {
      const inherited = recent.get(commit.ancestorNode ?? "");
      if (!(await store.commit(commit))) return false;
      const { record, assumes, view } = commit;
      const cut = [commit.cut, inherited?.cut].find((one) => one?.id === record.cut);
      const contested = Boolean(assumes.record && assumes.record.cut !== record.cut);
      const nodes = [view.lastReplyNode ?? view.lastNode, view.lastNode];
      for (const node of inherited?.nodes ?? []) recent.delete(node);
      // Without its base, or each cut would keep all those before it alive.
      const own = cut && { id: cut.id, compaction: cut.compaction, edits: cut.edits, pinned: cut.pinned };
      for (const node of nodes) recent.set(node, { record, cut: own, contested, nodes });
      return true;
    },
  };
}

/**
 * Asks the store only about the nodes from `start` on, which is one that this process has seen committed. The hidden
 * rounds before it are then in the nodes already. Where the store does not bear that out, it is asked about everything.
 */
async function findFrom(
  store: Store,
  query: StoredStateQuery,
  start: number,
): Promise<{ stored: StoredState; parents: string[] }> {
  const { parents: allParents = [] } = query;
  if (start >= LEAST_SKIPPED) {
    const nodes = query.nodes.slice(start);
    // No more turns can follow that node than messages do.
    const parents = allParents.slice(-nodes.length);
    const { ancestor, held, ...rest } = await store.findStoredState({ ...query, nodes, parents });
    if (ancestor && held && nodes.includes(rest.sessionHead ?? ""))
      return {
        stored: { ...rest, ancestor: { ...ancestor, index: start + ancestor.index }, held: start + held },
        parents,
      };
  }
  return { stored: await store.findStoredState(query), parents: allParents };
}
