import { LRUCache } from "lru-cache";
import type { Cut } from "../policy/cut.ts";
import type { Ancestor } from "../policy/record.ts";
import { isUnavailable } from "../util/errors.ts";
import { lastOfEach, sum } from "../util/lists.ts";
import { type HiddenRounds, idOfRounds } from "./rows.ts";
import type { Past, Store } from "./store.ts";

const NODES = 512;
/** For each tenant. A string takes up to two bytes for each character. */
const MOST_BYTES = { cuts: 64 * 2 ** 20, rounds: 32 * 2 ** 20 };
const RECORD_BYTES = 1000;
const EDIT_BYTES = 200;

const sizeInBytes = (cut?: Cut) =>
  2 * (cut?.compaction?.summary.length ?? 0) + sum(cut?.edits ?? [], ({ text }) => 2 * text.length + EDIT_BYTES);

export interface StoreWithMemory extends Store {
  /** The hidden rounds that this process has met, which are most likely all that `findPast` will give. */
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
  const recentRounds = (parents: string[]) => parents.flatMap((parent) => rounds.get(parent) ?? []);
  const remember = (one: HiddenRounds) =>
    rounds.set(one.parent, lastOfEach([...recentRounds([one.parent]), one], idOfRounds));

  return {
    ...store,
    recentRounds,
    clearMemory() {
      recent.clear();
      rounds.clear();
    },
    async findPast(query) {
      const { nodes, parents = [] } = query;
      const index = nodes.findLastIndex((node) => recent.has(node));
      const known = recent.get(nodes[index] ?? "");
      const past = await store.findPast({ ...query, known: known?.cut }).catch((error: unknown): Past => {
        if (!known || !isUnavailable(error)) throw error;
        return { held: 0, rounds: [] };
      });
      const inMemory = recentRounds(parents);
      const [stored, remembered] = [new Set(past.rounds.map(idOfRounds)), new Set(inMemory.map(idOfRounds))];
      for (const one of past.rounds) if (!remembered.has(idOfRounds(one))) remember(one);
      const lost = inMemory.filter((one) => !stored.has(idOfRounds(one)));
      const unstored = { rounds: [...(past.unstored?.rounds ?? []), ...lost] };
      const whole = { ...past, rounds: [...past.rounds, ...lost], unstored };

      if (known && index > (past.ancestor?.index ?? -1))
        return { ...whole, ancestor: { ...known, index }, unstored: { ...unstored, cut: known.cut } };
      const { ancestor } = past;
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
      const own = cut && { id: cut.id, compaction: cut.compaction, edits: cut.edits };
      for (const node of nodes) recent.set(node, { record, cut: own, contested, nodes });
      return true;
    },
  };
}
