import { kindOf } from "../store/new-rows.ts";
import type { OriginalKind } from "../store/rows.ts";
import type { FoundOriginal, Store } from "../store/store.ts";
import { handleOf } from "../transcript/hash.ts";
import { type Original, originalsOf, type TranscriptMessage } from "../transcript/transcript.ts";
import { placeNodes, readMessages, walk } from "./stored-conversation.ts";

/** A result is in the next message, unless there were parallel calls and each has a message of its own. */
const REACHES = [1, 8, 128];
const MOST_OF_ONE_MESSAGE = 3;
/** Branches of a session that are looked at for the message. */
const MOST_BRANCHES = 8;

export interface Neighbour {
  /** It is the original's call or result, or stands in the same message, the one before or the one after. */
  relation: "call" | "result" | "same" | "before" | "after";
  handle: string;
  kind: OriginalKind;
  tool?: string;
  message: number;
}

/** What stands around an original, in the place where its session first met it. */
export async function neighboursOf(store: Store, { hash, sessionId, message }: FoundOriginal): Promise<Neighbour[]> {
  const outline = message ? await store.outline({ sessionId }) : undefined;
  if (!outline) return [];
  const places = placeNodes(outline).filter(({ number }) => number === message);
  for (const place of places.slice(0, MOST_BRANCHES)) {
    for (const reach of REACHES) {
      const row = [...walk(place.parent, "parent", reach), ...walk(place, "next", reach + 1)];
      const messages = await readMessages(store, outline, row);
      const own = originalsOf(messages).find((one) => one.hash === hash && one.message.number === message);
      if (!own) break;
      const unpaired = own.call ? !own.call.results.length : own.part.kind === "result";
      if (!unpaired || reach === REACHES.at(-1)) return describeAround(own, messages);
    }
  }
  return [];
}

function describeAround(own: Original, messages: TranscriptMessage[]): Neighbour[] {
  const { call, message } = own;
  const partsOf = (one: TranscriptMessage | undefined) => one?.originals.filter(({ part }) => part.text) ?? [];
  const ofCall = partsOf(call?.message).filter((one) => one.call === call);
  const groups: [Neighbour["relation"], Original[]][] = [
    ["call", own.part.kind === "result" ? ofCall : []],
    ["result", own.part.kind === "result" ? [] : (call?.results ?? [])],
    ["same", [...ofCall, ...partsOf(message)]],
    ["before", partsOf(messages[message.index - 1])],
    ["after", partsOf(messages[message.index + 1])],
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
          handle: handleOf(one.hash),
          kind: kindOf(one),
          ...(tool && { tool }),
          message: one.message.number,
        };
      }),
  );
}
