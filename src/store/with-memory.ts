import { LRUCache } from "lru-cache";
import { isUnavailable } from "../base/errors.ts";
import { flatMap, lastOfEach, sum } from "../base/lists.ts";
import type { Cut } from "../core/policy/cut.ts";
import type { Ancestor } from "../core/policy/record.ts";
import { type HiddenRounds, idOfRounds } from "./rows.ts";
import type { Commit, KnownSession, RoundsOf, Store, StoredState, StoredStateQuery } from "./store.ts";

const NODES = 512;
/** To skip fewer nodes than this in a look-up saves too little to be worth the risk of a second one. */
const LEAST_SKIPPED = 50;
/** For each tenant. A string takes up to two bytes for each character. */
const MOST_BYTES = { cuts: 64 * 2 ** 20, rounds: 32 * 2 ** 20 };
/** Many chats can open alike. */
const MOST_UNDER_A_PARENT = 16;
const RECORD_BYTES = 1000;
const EDIT_BYTES = 200;

const sizeOfText = ({ text }: { text: string }) => 2 * text.length + EDIT_BYTES;
const sizeInBytes = (cut?: Cut) =>
  2 * ((cut?.compaction?.summary.length ?? 0) + (cut?.pinned?.length ?? 0)) +
  sum(cut?.edits ?? [], sizeOfText) +
  sum(cut?.reminders ?? [], sizeOfText);

export interface StoreWithMemory extends Store {
  /** The hidden rounds that this process has met, which are most likely all that `findStoredState` will give. */
  recentRounds(parents: string[], of: RoundsOf): HiddenRounds[];
  /** The id of the unlabelled session that this process last saw furthest along this path. */
  recentSession(user: string | undefined, path: { tip: string }[]): string | undefined;
  clearMemory(): void;
}

/** Two end users may send one history. */
const keyFor = (user: string | undefined, hash = "") => (user === undefined ? hash : `${hash} ${user}`);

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
  const rounds = new LRUCache<string, { sessionId: string; hidden: HiddenRounds }[]>({
    maxSize: MOST_BYTES.rounds,
    sizeCalculation: (all) => 2 * JSON.stringify(all).length,
  });
  const sessions = new LRUCache<string, KnownSession>({ max: NODES });
  const tips = new LRUCache<string, string>({ max: NODES });

  function recentRounds(parents: string[], of: RoundsOf): HiddenRounds[] {
    if (!rounds.size) return [];
    const all = flatMap(parents, (parent) => rounds.get(parent) ?? []);
    const own = all.filter(({ sessionId }) => of === "any" || of.includes(sessionId)).map(({ hidden }) => hidden);
    return lastOfEach(own, idOfRounds);
  }
  function remember(hidden: HiddenRounds, sessionId: string) {
    const all = lastOfEach(
      [...(rounds.get(hidden.parent) ?? []), { sessionId, hidden }],
      (one) => `${one.hidden.key} ${one.sessionId}`,
    );
    rounds.set(hidden.parent, all.slice(-MOST_UNDER_A_PARENT));
  }
  function rememberSession({ session, step, caller }: Commit) {
    if (!step.trail) return;
    const { id, label, user, head, compared } = session;
    const { sketches, ...trail } = step.trail;
    const before = sessions.get(step.formerId ?? id);
    sessions.delete(step.formerId ?? id);
    sessions.set(id, { ...before, id, label, user, head, compared, trail, credential: caller.credential });
    if (label !== undefined) return;
    if (before?.trail) tips.delete(keyFor(user, before.trail.tip));
    tips.set(keyFor(user, trail.tip), id);
  }

  return {
    ...store,
    recentRounds,
    recentSession: (user, path) =>
      tips.size ? tips.get(keyFor(user, path.findLast(({ tip }) => tips.has(keyFor(user, tip)))?.tip)) : undefined,
    clearMemory() {
      for (const cache of [recent, rounds, sessions, tips]) cache.clear();
    },
    async findStoredState(query) {
      const { sessionId, user, nodes, roundsOf = [sessionId] } = query;
      const index = nodes.findLastIndex((node) => recent.has(keyFor(user, node)));
      const known = recent.get(keyFor(user, nodes[index]));
      const lastSeen = sessions.get(sessionId);
      const { stored, parents } = await findFrom(store, { ...query, known: known?.cut }, index).catch(
        (error: unknown) => {
          if (!known || !isUnavailable(error)) throw error;
          return { stored: { session: lastSeen, held: 0, rounds: [] } as StoredState, parents: query.parents ?? [] };
        },
      );
      if (stored.session) sessions.set(sessionId, stored.session);
      const session = stored.session ?? (lastSeen && { ...lastSeen, hasOwnText: false, isLost: true });
      const inMemory = recentRounds(parents, roundsOf);
      const [inStore, remembered] = [new Set(stored.rounds.map(idOfRounds)), new Set(inMemory.map(idOfRounds))];
      for (const one of stored.rounds) if (!remembered.has(idOfRounds(one))) remember(one, sessionId);
      const lost = inMemory.filter((one) => !inStore.has(idOfRounds(one)));
      const unstored = { rounds: [...(stored.unstored?.rounds ?? []), ...lost] };
      const older = recentRounds(query.parents?.slice(0, query.parents.length - parents.length) ?? [], roundsOf);
      const whole = { ...stored, session, rounds: [...older, ...stored.rounds, ...lost], unstored };

      if (known && index > (stored.ancestor?.index ?? -1))
        return { ...whole, ancestor: { ...known, index }, unstored: { ...unstored, cut: known.cut } };
      const { ancestor } = stored;
      const node = ancestor && keyFor(user, nodes[ancestor.index]);
      if (ancestor && node) recent.set(node, { ...ancestor, nodes: recent.get(node)?.nodes ?? [node] });
      return whole;
    },
    saveRounds(all, sessionId) {
      for (const one of all) remember(one, sessionId);
      return store.saveRounds(all, sessionId);
    },
    withdrawRounds(...what) {
      rounds.clear();
      return store.withdrawRounds(...what);
    },
    async commit(commit) {
      const { user } = commit.session;
      const inherited = recent.get(keyFor(user, commit.ancestorNode));
      if (!(await store.commit(commit))) return false;
      rememberSession(commit);
      if (commit.textOnly) return true;
      const { record, assumes, view } = commit;
      const cut = [commit.cut, inherited?.cut].find((one) => one?.id === record.cut);
      const contested = Boolean(assumes.record && assumes.record.cut !== record.cut);
      const nodes = [view.lastReplyNode ?? view.lastNode, view.lastNode].map((node) => keyFor(user, node));
      for (const node of inherited?.nodes ?? []) recent.delete(node);
      // Without its base, or each cut would keep all those before it alive.
      const own = cut && { ...cut, extends: undefined };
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
