import { asArray, asObject } from "../../base/json.ts";
import { buildTranscript } from "../../core/transcript/build-transcript.ts";
import type { Conventions } from "../../core/transcript/conventions.ts";
import type { TranscriptMessage } from "../../core/transcript/transcript.ts";
import { joinEnvelope } from "../../formats/envelope.ts";
import { codecFor, readRequest } from "../../formats/index.ts";
import type { StoredNode } from "../../store/rows.ts";
import type { Outline, Store } from "../../store/store.ts";

/** A stored message, with its place in the tree. */
export interface PlacedNode {
  node: StoredNode;
  /** The number of its message. */
  number: number;
  parent?: PlacedNode;
  /** The message that follows this one. Where the conversation branches, it is the newest of them. */
  next?: PlacedNode;
}

/** Numbers a session's messages as the client's list did, without reading their payloads. */
export function placeNodes({ session, nodes }: Outline): PlacedNode[] {
  const [frame] = asArray(JSON.parse(nodes.find(({ hash }) => hash === session.frame)?.body ?? "[]"));
  const leading = asArray(asObject(frame)[codecFor(session.format).historyKey]).length;
  const parents = new Set(nodes.map(({ parent }) => parent));
  const placed = new Map<string | undefined, PlacedNode>();
  for (const node of nodes) {
    // Skip the nodes that hold a request's system prompt and tools, not a message. They have no parent and no children.
    if (!node.parent && !parents.has(node.hash) && node.hash !== session.head) continue;
    const parent = node.parent ? placed.get(node.parent) : undefined;
    const one: PlacedNode = { node, parent, number: leading + node.items };
    if (parent) parent.next = one;
    placed.set(node.hash, one);
  }
  return [...placed.values()];
}

/** Up to `count` consecutive messages, oldest first. They start at `from` for "next", and end at it for "parent". */
export function walk(from: PlacedNode | undefined, way: "parent" | "next", count: number): PlacedNode[] {
  const row: PlacedNode[] = [];
  for (let one = from; one && row.length < count; one = one[way]) row.push(one);
  return way === "parent" ? row.reverse() : row;
}

/**
 * Loads consecutive stored messages, pairs their calls with their results, and numbers them as in the whole session.
 */
export async function readMessages(
  store: Store,
  { session }: Outline,
  row: PlacedNode[],
  conventions?: Conventions,
): Promise<TranscriptMessage[]> {
  const items = (await store.unpack(row.map(({ node }) => node))).flat();
  const { messages } = buildTranscript(
    readRequest(session.format, joinEnvelope(session.format, {}, items), conventions),
  );
  const before = (row.at(-1)?.number ?? 0) - items.length;
  for (const message of messages) message.number += before;
  return messages;
}
