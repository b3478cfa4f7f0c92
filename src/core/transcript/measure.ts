import { sum } from "../../base/lists.ts";
import type { Follower } from "../../base/recent-lists.ts";
import { hashText } from "./hash.ts";
import { mediaTokens } from "./media.ts";
import type { Conversation, Message, Part, Role } from "./message.ts";
import type { Notes } from "./notes.ts";
import { writeSketch } from "./sketch.ts";
import { estimateTokens } from "./tokens.ts";

const PART_OVERHEAD_TOKENS = 4;
const PART_OVERHEAD_BYTES = 400;
/** A string takes up to two bytes for each character. What someone said also keeps a summary's wordings of it in its notes. */
const bytesIn = ({ kind, text }: Part) => text.length * (kind === "text" ? 8 : 2) + PART_OVERHEAD_BYTES;

/** The hashes and sizes of one message. To find them takes a pass over all its text, so they are kept for the next request. */
export interface MeasuredMessage {
  role: Role;
  parts: Part[];
  /** One for each part. */
  hashes: string[];
  sizes: number[];
  partNotes: Notes[];
  notes: Notes;
  tokens: number;
  sketch: string;
  likeness: string;
  parent: string;
  node: string;
  tip: string;
  /** About what it takes in memory. */
  bytes: number;
}

/** Measures each message after those that are `given`, but for those that `recent` has met in the same place. */
export function measureMessages(
  conversation: Conversation,
  recent?: Pick<Follower<MeasuredMessage>, "find">,
  given: MeasuredMessage[] = [],
): MeasuredMessage[] {
  let last = given.at(-1) ?? { node: "", tip: "" };
  const rest = conversation.messages.slice(given.length).map((message, offset) => {
    const known = recent?.find(given.length + offset, (one) => isSameMessage(one, message));
    // The next request is likeliest to bring these very objects, which then need no comparing.
    if (known) known.parts = message.parts;
    const own = known?.parent === last.node ? known : withNode(known ?? measureParts(message, conversation), last);
    last = own;
    return own;
  });
  return given.concat(rest);
}

type MeasuredParts = Omit<MeasuredMessage, "parent" | "node" | "tip">;

function measureParts({ role, parts }: Message, { imageCost }: Conversation): MeasuredParts {
  const sizes = parts.map((part) => (part.kind === "media" ? mediaTokens(part, imageCost) : estimateTokens(part.text)));
  const hashes = parts.map(({ text }) => hashText(text));
  return {
    role,
    parts,
    hashes,
    ...writeSketch(role, parts, hashes),
    sizes,
    partNotes: parts.map(() => []),
    notes: [],
    tokens: sum(sizes, (size) => size + PART_OVERHEAD_TOKENS),
    bytes: PART_OVERHEAD_BYTES + sum(parts, bytesIn),
  };
}

function withNode(measured: MeasuredParts, parent: Pick<MeasuredMessage, "node" | "tip">): MeasuredMessage {
  const { role, parts, hashes, sizes, partNotes, notes, tokens, bytes, sketch, likeness } = measured;
  const [node, tip] = [chainNode(parent.node, measured), hashText(`${parent.tip} ${likeness}`)];
  // With a spread, V8 gives each of these a shape of its own, and every later pass over them takes several times as long.
  return {
    role,
    parts,
    hashes,
    sizes,
    partNotes,
    notes,
    tokens,
    bytes,
    sketch,
    likeness,
    parent: parent.node,
    node,
    tip,
  };
}

/** The node of a message that follows `parent`. Stored data is keyed by it, so it can never change. */
export function chainNode(
  parent: string,
  { role, parts, hashes }: Pick<MeasuredParts, "role" | "parts" | "hashes">,
): string {
  const identities = parts.map((part, index) => `\n${part.kind} ${hashes[index]}${describeIdentity(part)}`);
  return hashText(`${parent}\n${role}${identities.join("")}`);
}

/** What a node covers of a part, beside its kind and its text. */
function describeIdentity(part: Part): string {
  if (part.kind === "call") return ` ${part.id} ${part.tool}`;
  if (part.kind === "result") return ` ${part.id} ${part.isError}`;
  return part.kind === "argument" ? ` ${part.key}` : "";
}

function isSameMessage(known: MeasuredMessage, { role, parts }: Message): boolean {
  if (known.role !== role || known.parts.length !== parts.length) return false;
  return known.parts === parts || known.parts.every((part, index) => isSamePart(part, parts[index] as Part));
}

function isSamePart(one: Part, other: Part): boolean {
  if (one.kind !== other.kind || one.text !== other.text) return false;
  if (one.kind === "media" && other.kind === "media")
    return one.mediaType === other.mediaType && one.binary === other.binary;
  return describeIdentity(one) === describeIdentity(other);
}
