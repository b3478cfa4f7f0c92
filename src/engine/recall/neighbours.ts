import { toHandle } from "../../core/transcript/hash.ts";
import { type Original, originalsIn, type TranscriptMessage } from "../../core/transcript/transcript.ts";
import { classifyOriginal } from "../../store/new-rows.ts";
import type { OriginalKind } from "../../store/rows.ts";
import type { FoundOriginal, Store } from "../../store/store.ts";
import { placeNodes, readMessages, walk } from "./stored-conversation.ts";

/**
 * How many messages to read on each side when pairing a call with its result, tried in turn. One is usually enough, but
 * with parallel calls each result may have a message of its own.
 */
const SEARCH_DISTANCES = [1, 8, 128];
/** A message can be several items of the client's list, so this many are looked up for each message that is wanted. */
const ITEMS_FOR_A_MESSAGE = 16;
const MOST_OF_ONE_MESSAGE = 3;
/** The most branches of a session that are searched for the original's message. */
const MOST_BRANCHES = 8;

export interface Neighbour {
  /** Whether this is the original's call or result, or a part of the same message, the one before or the one after. */
  relation: "call" | "result" | "same" | "before" | "after";
  handle: string;
  kind: OriginalKind;
  tool?: string;
  message: number;
}

/** Finds the originals that surround this one, at the place where it first appeared in its session. */
export async function findNeighbours(store: Store, { hash, sessionId, message }: FoundOriginal): Promise<Neighbour[]> {
  for (const distance of message ? SEARCH_DISTANCES : []) {
    const outline = await store.outline({ sessionId, item: message, within: distance * ITEMS_FOR_A_MESSAGE });
    if (!outline) break;
    const places = placeNodes(outline).filter(({ number }) => number === message);
    for (const place of places.slice(0, MOST_BRANCHES)) {
      const row = [...walk(place.parent, "parent", distance), ...walk(place, "next", distance + 1)];
      const messages = await readMessages(store, outline, row);
      const own = originalsIn(messages).find((one) => one.hash === hash && one.message.number === message);
      if (!own) continue;
      const unpaired = own.call ? !own.call.results.length : own.part.kind === "result";
      // The outline lacks the message before, where this one is many items.
      const isAtEdge = Boolean(place.node.parent && !place.parent);
      if (!(unpaired || isAtEdge) || distance === SEARCH_DISTANCES.at(-1)) return describeAround(own, messages);
      break;
    }
  }
  return [];
}

function describeAround(own: Original, messages: TranscriptMessage[]): Neighbour[] {
  const { call, message } = own;
  const nonEmptyParts = (one: TranscriptMessage | undefined) => one?.originals.filter(({ part }) => part.text) ?? [];
  const ofCall = nonEmptyParts(call?.message).filter((one) => one.call === call);
  const groups: [Neighbour["relation"], Original[]][] = [
    ["call", own.part.kind === "result" ? ofCall : []],
    ["result", own.part.kind === "result" ? [] : (call?.results ?? [])],
    ["same", [...ofCall, ...nonEmptyParts(message)]],
    ["before", nonEmptyParts(messages[message.index - 1])],
    ["after", nonEmptyParts(messages[message.index + 1])],
  ];
  const listed = new Set([own]);
  return groups.flatMap(([relation, originals]) =>
    [...new Set(originals)]
      .filter((one) => !listed.has(one))
      .slice(0, MOST_OF_ONE_MESSAGE)
      .map((one) => {
        listed.add(one);
        const tool = one.call?.part.tool;
        return {
          relation,
          handle: toHandle(one.hash),
          kind: classifyOriginal(one),
          ...(tool && { tool }),
          message: one.message.number,
        };
      }),
  );
}
