import { LRUCache } from "lru-cache";
import { notFound } from "../../base/errors.ts";
import { oncePerObject } from "../../base/once-per-value.ts";
import type { Original, TranscriptMessage } from "../../core/transcript/transcript.ts";
import { type PlacedNode, placeNodes, readMessages, walk } from "../../engine/recall/stored-conversation.ts";
import type { SentView } from "../../store/rows.ts";
import type { Outline, Store } from "../../store/store.ts";
import { createFormFinder, type FormFinder } from "./find-form.ts";

/** How many messages before a branch are read with it, as they may hold the calls whose results open it. */
const LEAD_IN = 8;
const KEPT = { max: 4, ttl: 60_000, ttlAutopurge: true };

/** A message, and where it stands in its session. */
export interface Place {
  node: string;
  parent?: Place;
  /** Its index in the transcript of any request that holds it. */
  index: number;
  at: number;
  message: TranscriptMessage;
}

export interface Occurrence {
  place: Place;
  original: Original;
}

/** Every message of a session, on all its branches, and every view of them. */
export interface SessionTree {
  /** By node, each after its parent. */
  places: Map<string, Place>;
  occurrences: Occurrence[];
  views: SentView[];
  formsUnder(cut: string | undefined): Promise<FormFinder>;
}

/** One page asks several things of a session, and each would read all of it. */
const recentIn = oncePerObject((_: Store) => new LRUCache<string, Promise<SessionTree>>(KEPT));

export async function readSessionTree(store: Store, sessionId: string): Promise<SessionTree> {
  const [outline, { views }] = await Promise.all([store.outline({ sessionId }), store.ledger(sessionId)]);
  if (!outline) throw notFound("there is no such session; it may have been forgotten");
  const trees = recentIn(store);
  const key = JSON.stringify([sessionId, outline.session.createdAt, outline.nodes.length, views.length]);
  const tree = trees.get(key) ?? buildTree(store, outline, views);
  trees.set(key, tree);
  tree.catch(() => trees.delete(key));
  return tree;
}

async function buildTree(store: Store, outline: Outline, views: SentView[]): Promise<SessionTree> {
  const nodes = placeNodes(outline);
  const messages = new Map<PlacedNode, TranscriptMessage | undefined>();
  for (const first of nodes.filter((one) => one.parent?.next !== one)) {
    const branch = walk(first, "next", Infinity);
    const read = await readMessages(store, outline, [...walk(first.parent, "parent", LEAD_IN), ...branch]);
    const byNumber = new Map(read.map((message) => [message.number, message]));
    for (const one of branch) messages.set(one, byNumber.get(one.number));
  }
  const places = new Map<string, Place>();
  for (const one of nodes) {
    const [message, parent] = [messages.get(one), places.get(one.node.parent ?? "")];
    const { hash: node, at } = one.node;
    if (message) places.set(node, { node, parent, index: parent ? parent.index + 1 : 0, at, message });
  }
  const finders = new Map<string | undefined, FormFinder>();
  return {
    places,
    occurrences: [...places.values()].flatMap((place) =>
      place.message.originals.map((original) => ({ place, original })),
    ),
    views,
    async formsUnder(cut) {
      const finder = finders.get(cut) ?? createFormFinder(cut ? await store.readCut(cut) : undefined);
      finders.set(cut, finder);
      return finder;
    },
  };
}

/** A message and all those before it. */
export function branchOf(last: Place | undefined): Set<Place> {
  const branch = new Set<Place>();
  for (let place = last; place; place = place.parent) branch.add(place);
  return branch;
}

/** For each message that was sent, the first turn whose history held it. */
export function findFirstTurns({ places, views }: SessionTree): Map<Place, number> {
  const turns = new Map<Place, number>();
  for (const [index, { lastNode }] of views.entries())
    for (let place = places.get(lastNode); place && !turns.has(place); place = place.parent)
      turns.set(place, index + 1);
  return turns;
}
